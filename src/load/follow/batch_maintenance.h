#pragma once

// What keeps a table that gets a commit each minute from growing in anything but rows.

#include "store/run/staged_run.h"

namespace mwhist::load {

inline constexpr std::string_view kFollowJob = "follow";
inline constexpr std::string_view kApiJob = "sync";  // Whatever comes from a wiki's API.

// Merges the patch log's small files, once there are many.
void FoldPatchLog(store::StagedRun& staged);

// Now and then expires all but the last `kept` snapshots of those two jobs, in the table and its
// companion. Other snapshots, and tagged ones, stay.
class BatchExpiry {
 public:
  explicit BatchExpiry(int kept) : kept_(kept) {}

  // Requires the writer slot. The batch is published by now, so a failure is only a warning.
  void AfterBatch(store::HistoryTable& table, const Runtime& runtime);

 private:
  int kept_;
  int batches_to_go_ = 0;
};

}  // namespace mwhist::load
