#pragma once

#include <optional>
#include <string_view>

#include "store/table/workspace.h"

namespace mwhist::admin {

struct RollbackReport {
  std::optional<iceberg::SnapshotId> from;
  iceberg::SnapshotId to = 0;
};

// Makes a snapshot, named by id, tag or time, the table's current one. A history table's ledger and
// patch log go with it, and its index follows at the next run. Deletes nothing.
RollbackReport Rollback(const store::Workspace& workspace, std::string_view target);

}  // namespace mwhist::admin
