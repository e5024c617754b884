#pragma once

#include <cstdint>
#include <mutex>
#include <span>
#include <string_view>
#include <vector>

#include "iceberg/parquet/projection.h"
#include "store/run/file_plan.h"
#include "store/run/patch_queue.h"
#include "store/run/staged_run.h"
#include "store/state/update.h"
#include "store/table/companion.h"
#include "store/table/memory_shares.h"

namespace mwhist::store {

// As much of a run as fits in memory at once: it is filled, and then written.
class Step {
 public:
  // The wikis ascend. A patch's wiki is its index among them.
  Step(StagedRun& staged, std::span<const std::string_view> wikis);

  // Runs the rules over a source for each wiki. Their patches to stored rows join `patches`.
  void Plan(std::span<const WikiSource> sources, PatchQueue& patches);
  // Takes as many as there is room for, and in an empty step at least one.
  void TakePatches(PatchQueue& patches);
  // Fetches the stored rows, and writes the new ones, the patch log, the index and the state. Call
  // it last.
  void Write();

 private:
  void Keep(std::size_t wiki, model::Plan plan);
  void ReleaseIfLarge() const;
  void ReviseStoredRows();
  void WriteFiles(IndexUpdate& index);
  void WriteLog(std::span<const WikiLogEntries> log);
  void WriteFile(PlannedFile& file, IndexUpdate& index);
  std::vector<PendingRow> ReadAbsorbed(const PlannedFile& file, Arena& text) const;
  model::Row Finish(const PendingRow& pending);

  StagedRun& staged_;
  const Runtime& runtime_;
  MemoryShares shares_;
  std::span<const std::string_view> wikis_;
  iceberg::Projection all_columns_;
  std::int64_t bytes_ = 0;  // Of `shares_.step`.
  // One of each for each wiki.
  std::vector<Arena> batch_texts_;
  std::vector<model::Plan> plans_;
  std::vector<std::vector<PendingRow>> pending_;
  Arena patch_text_;
  StateUpdate state_;
  std::mutex mutex_;
};

}  // namespace mwhist::store
