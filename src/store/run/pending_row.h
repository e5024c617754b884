#pragma once

#include <string_view>
#include <tuple>

#include "model/plan.h"

namespace mwhist::store {

// A row to be written, in a tenth of the space that a model::Row takes.
struct PendingRow {
  std::string_view wiki;
  model::Place place;
  // Orders the rows of one place: mostly a revision id.
  std::int64_t sequence = 0;
  // Null for a row that only moves to another file.
  const model::Change* change = nullptr;
  // The row as it will be written, or empty if it is still to be made from its candidate.
  std::string_view encoded;

  // The table's sort order, with a repeatable order for ties.
  friend bool operator<(const PendingRow& a, const PendingRow& b) {
    if (a.wiki.data() != b.wiki.data() && a.wiki != b.wiki) return a.wiki < b.wiki;
    const auto order = std::tie(a.place, a.sequence) <=> std::tie(b.place, b.sequence);
    if (order != 0) return order < 0;
    return b.change != nullptr && (a.change == nullptr || a.change->key < b.change->key);
  }
};

}  // namespace mwhist::store
