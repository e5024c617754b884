#include "analytics/table_version.h"

#include "analytics/selection.h"

namespace mwhist::analytics {

TableVersion TableVersion::Open(const store::Workspace& workspace, std::optional<std::string> at) {
  store::HistoryTable table = store::HistoryTable::Open(workspace.catalog, workspace.table);
  const iceberg::TableMetadata& metadata = table.rows.metadata();
  const std::optional<iceberg::SnapshotId> snapshot =
      at ? metadata.ResolveSnapshot(*at).id : metadata.HeadId();
  if (at) table = table.At(*at);
  return {std::move(table), snapshot, std::move(at)};
}

query::SqlOptions TableVersion::Reading(const store::Wikis& wikis, Period period) const {
  return {.at = at, .prune = FilterFor(table.rows, wikis, period)};
}

}  // namespace mwhist::analytics
