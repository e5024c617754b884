#pragma once

#include <cstdint>
#include <functional>
#include <string_view>

#include "store/run/staged_run.h"

namespace mwhist::store {

// Receives what outlives a new baseline. Called by one thread at a time; text is valid only then.
struct Survivors {
  std::function<void(std::string_view wiki, const model::CandidateRow&)> candidate;
  std::function<void(std::string_view wiki, const model::LogEntry&)> entry;
};

struct RemovedRows {
  std::int64_t snapshot_rows = 0;
  std::int64_t events_rows = 0;  // Without those that survive.
  Extents events_rows_by_month;
};

// Takes all rows and log entries of some wikis out of the run's pending snapshots, to make way for
// a baseline that ends at `end`. Events rows and patches that would count under that baseline are
// handed over, to be applied to it like new ones. The index is read but not changed.
RemovedRows RemoveWikis(StagedRun& staged, const Wikis& wikis, Timestamp end,
                        const Survivors& survivors);

}  // namespace mwhist::store
