#pragma once

#include "base/error.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

// Calls `attempt`, which plans on `table` and commits, until it returns that it met no conflict.
// A conflict has moved the table to its newest version, and means that a rival got its work done,
// so there is nothing to wait for.
template <typename Attempt>
void RetryOnConflict(const Table& table, Attempt attempt) {
  constexpr int kMostAttempts = 10;
  for (int i = 0; i < kMostAttempts; ++i) {
    if (attempt()) return;
  }
  throw NotYet("other writers changed {} during each of {} attempts; try again when it is quieter",
               table.name().ToString(), kMostAttempts);
}

}  // namespace mwhist::iceberg
