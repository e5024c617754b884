#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "store/run/staged_run.h"
#include "store/table/workspace.h"

namespace mwhist::store {

struct RunRequest {
  std::string period;  // The day or month, if the run has one.
  // Makes the run's changes. It is called again, on a fresh StagedRun, whenever another engine has
  // committed first.
  std::function<void(StagedRun&)> build;
  // Files written beforehand, with unique keys, that `build` adds to each attempt; and their owner.
  std::span<const iceberg::DataFilePtr> prepared;
  io::UncommittedFiles* prepared_owner = nullptr;
  // The owners of such files of the state tables.
  PerState<io::UncommittedFiles*> state_owners = {};
};

struct RunOutcome {
  std::optional<iceberg::SnapshotId> snapshot;  // Unset if the run changed nothing.
  Timestamp stamp;
  RowCounts counts;
};

// Holds a table's writer slot, and takes runs through write, audit and publish.
class Writer {
 public:
  // Creates nothing yet. The workspace must outlive the writer. `job` names the runs in the ledger.
  // An earlier writer's `table` saves opening it again, and keeps the manifests that it has read.
  Writer(const Workspace& workspace, std::string job, std::optional<HistoryTable> table = {});

  // Unset until a run has created the table.
  const std::optional<HistoryTable>& table() const { return table_; }

  // Readers see all of the run or none of it.
  RunOutcome Run(const RunRequest& request);

 private:
  void Prepare();
  // Nothing if another engine committed first.
  std::optional<RunOutcome> Attempt(const RunRequest& request, bool trust_index);
  bool MainHasMoved();

  const Workspace& workspace_;
  const Runtime& runtime_;
  std::string job_;
  std::unique_ptr<iceberg::WriterSlot> slot_;
  std::optional<HistoryTable> table_;
};

}  // namespace mwhist::store
