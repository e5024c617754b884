#pragma once

// What keeps a table that gets a commit each minute from growing in anything but rows.

#include "store/run/staged_run.h"

namespace mwhist::load {

inline constexpr std::string_view kFollowJob = "follow";

// Merges the patch log's small files, once there are many.
void FoldPatchLog(store::StagedRun& staged);

// Expires all but the last `kept` of follow's own snapshots, in the table and its companion. Other
// snapshots, and tagged ones, stay. Requires the writer slot.
void ExpireBatches(store::HistoryTable& table, int kept, const Runtime& runtime);

}  // namespace mwhist::load
