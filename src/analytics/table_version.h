#pragma once

#include <optional>
#include <string>

#include "query/sql.h"
#include "store/table/history_table.h"
#include "store/table/workspace.h"

namespace mwhist::analytics {

// A history table as of the one snapshot that an answer comes from.
struct TableVersion {
  store::HistoryTable table;                    // With the ledger of that snapshot.
  std::optional<iceberg::SnapshotId> snapshot;  // Unset before the first run.
  std::optional<std::string> at;                // As the user named it. Unset for the present.

  // `at` is a snapshot id, tag, branch or time. Throws a usage error if it names no snapshot.
  static TableVersion Open(const store::Workspace& workspace, std::optional<std::string> at);

  // For SQL on this version that needs only those wikis, and of `history` only that period.
  query::SqlOptions Reading(const store::Wikis& wikis, Period period = {}) const;
};

}  // namespace mwhist::analytics
