#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/runtime.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

// Unset values come from the table's `history.expire.*` properties. A branch's own beat both.
struct ExpiryOptions {
  // Expires snapshots that were replaced before this.
  std::optional<Timestamp> older_than;
  std::optional<std::int64_t> retain_last;
  // Expired whatever their age. If nothing else is set, only these are.
  std::vector<SnapshotId> snapshot_ids;
};

struct ExpiryPlan {
  std::string metadata_path;  // The version planned on.
  std::vector<std::string> refs;
  std::vector<SnapshotId> snapshots;
  // The files that these snapshots reach and no kept one does.
  std::vector<std::string> data_files;
  std::vector<std::string> delete_files;
  std::vector<std::string> manifests;
  std::vector<std::string> manifest_lists;
  std::vector<std::string> statistics_files;
  std::int64_t bytes = 0;  // Of the first three.
};

// Changes nothing. The plan holds only for the version that the table has now.
ExpiryPlan PlanExpiry(const Table& table, const ExpiryOptions& options, const Runtime& runtime);

// Commits, and only then deletes. After a conflict nothing has changed: plan again.
[[nodiscard]] CommitOutcome ExpireSnapshots(Table& table, const ExpiryPlan& plan,
                                            const Runtime& runtime);

}  // namespace mwhist::iceberg
