#pragma once

#include <cstdint>
#include <optional>

#include "store/table/ledger.h"
#include "store/table/workspace.h"

namespace mwhist::load {

struct AdoptRequest {
  // The month of the snapshot rows. Unset to read it off their stamps.
  std::optional<Month> snapshot;
  // The last day that the earlier job completed. Unset to call no day of events complete.
  std::optional<Day> through;
  bool dry_run = false;
};

struct AdoptReport {
  store::Ledger ledger;
  std::int64_t snapshot_rows = 0;
  std::int64_t events_rows = 0;
  std::int64_t entries = 0;
  std::optional<iceberg::SnapshotId> snapshot;  // Unset in a dry run.
};

// Gives a history table that another engine filled a ledger, a patch log and a revision index. It
// reads every row and rewrites none. The other job must have stopped for good.
AdoptReport Adopt(const store::Workspace& workspace, const AdoptRequest& request);

}  // namespace mwhist::load
