#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "model/plan.h"

namespace mwhist::store {

// A row to be written, in a tenth of the space that a model::Row takes.
struct PendingRow {
  enum class Form : std::uint8_t {
    kMoved,     // It only moves to another file.
    kPatched,   // In nothing that the index holds.
    kRevised,   // The index must learn of it.
    kAddition,  // It is still to be made.
  };

  std::string_view wiki;
  model::Place place;
  // These order the rows of one place. The first is mostly a revision id.
  std::int64_t sequence = 0;
  std::int64_t key_high = -1;
  // As PackAddition or else EncodeRow gives it.
  std::string_view encoded;
  Form form = Form::kMoved;

  // The table's sort order, with a repeatable order for ties.
  friend bool operator<(const PendingRow& a, const PendingRow& b);
};

// Puts one wiki's rows in that order.
void SortPendingRows(std::vector<PendingRow>& rows);

}  // namespace mwhist::store
