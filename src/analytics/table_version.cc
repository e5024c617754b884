#include "analytics/table_version.h"

#include "store/table/layout.h"

namespace mwhist::analytics {

TableVersion TableVersion::Open(const store::Workspace& workspace, std::optional<std::string> at) {
  store::HistoryTable table = store::HistoryTable::Open(workspace.catalog, workspace.table);
  const iceberg::TableMetadata& metadata = table.rows.metadata();
  const std::optional<iceberg::SnapshotId> snapshot =
      at ? metadata.ResolveSnapshot(*at).id : metadata.HeadId();
  return {std::move(table), snapshot, std::move(at)};
}

query::SqlOptions TableVersion::Reading(const store::Wikis& wikis, Period period) const {
  using iceberg::Predicate;
  query::SqlOptions options{.at = at, .prune = store::FilterFor(table.rows, wikis)};
  const iceberg::Field& time = *table.rows.metadata().schema().Find("event_timestamp");
  if (period.from > kLongAgo) {
    options.prune.push_back(Predicate::AtLeast(time, ToMicros(period.from)));
  }
  if (period.until < kFarAhead) {
    options.prune.push_back(Predicate::Less(time, ToMicros(period.until)));
  }
  return options;
}

}  // namespace mwhist::analytics
