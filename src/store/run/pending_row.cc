#include "store/run/pending_row.h"

#include <array>

#include "base/word_sort.h"

namespace mwhist::store {
namespace {

using OrderWords = std::array<std::int64_t, 5>;

OrderWords OrderOf(const PendingRow& row) {
  const auto& [page_id, time] = row.place;
  return {page_id ? 1 : 0, page_id.value_or(0), ToMicros(time), row.sequence, row.key_high};
}

}  // namespace

bool operator<(const PendingRow& a, const PendingRow& b) {
  return a.wiki != b.wiki ? a.wiki < b.wiki : OrderOf(a) < OrderOf(b);
}

void SortPendingRows(std::vector<PendingRow>& rows) {
  SortByWords(rows, OrderWords().size(),
              [](const PendingRow& row, std::size_t place) { return OrderOf(row)[place]; });
}

}  // namespace mwhist::store
