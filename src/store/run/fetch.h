#pragma once

#include <functional>
#include <span>
#include <string_view>

#include "model/plan.h"
#include "store/table/pending_snapshot.h"

namespace mwhist::store {

// A stored row that a change concerns.
struct WantedRow {
  std::string_view wiki;
  const model::Change* change = nullptr;
};

// Finds each wanted row by its month, the files' bounds and their page indexes, and shows it to
// `replaces(index in wanted, row)`, on several threads. Deletes those for which that is true.
// Throws IndexDamaged if one is not where the index said.
void FetchAndDelete(PendingSnapshot& snapshot, std::span<const WantedRow> wanted,
                    const std::function<bool(std::size_t, const model::Row&)>& replaces);

}  // namespace mwhist::store
