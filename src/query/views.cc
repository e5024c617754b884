#include "query/views.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "query/metadata_query.h"
#include "query/text.h"
#include "store/table/layout.h"

namespace mwhist::query {
namespace {

// The state of the table to query.
struct Version {
  std::optional<iceberg::SnapshotId> snapshot;
  const iceberg::Schema* schema = nullptr;
};

// As in Spark, a branch has the current columns, and a past state those that it had then.
Version Resolve(const iceberg::TableMetadata& metadata, const std::optional<std::string>& at) {
  const bool is_now = !at || (at == "now" && !metadata.refs.contains(*at));
  if (is_now) return {metadata.HeadId(), &metadata.schema()};
  const iceberg::Snapshot& snapshot = metadata.ResolveSnapshot(*at);
  const auto ref = metadata.refs.find(*at);
  const bool is_branch = ref != metadata.refs.end() && !ref->second.is_tag;
  const bool current = is_branch || !snapshot.schema_id;
  return {snapshot.id, current ? &metadata.schema() : &metadata.schema(*snapshot.schema_id)};
}

}  // namespace

TableViews::TableViews(const iceberg::Table& table, const std::optional<std::string>& at)
    : table_(table) {
  const Version version = Resolve(table.metadata(), at);
  const auto of_history = store::AsHistorySchema(table.metadata(), *version.schema);
  snapshot_ = version.snapshot;
  schema_ = of_history.value_or(*version.schema);
  is_history_ = of_history.has_value();
}

std::string TableViews::Around(std::string_view rows, std::string_view library,
                               std::optional<std::string_view> script) const {
  // DuckDB keeps these names of databases for itself.
  constexpr auto kReserved = std::to_array<std::string_view>({"main", "memory", "system", "temp"});
  const bool has_full_name = !std::ranges::contains(kReserved, LowerCase(table_.name().database));
  const std::string database = SqlName(table_.name().database);
  const std::string full_name = database + "." + SqlName(table_.name().name);

  std::string sql =
      fmt::format("CREATE VIEW history AS {};\nATTACH ':memory:' AS history;\n{}", rows, library);
  if (has_full_name) {
    sql += fmt::format(
        "ATTACH IF NOT EXISTS ':memory:' AS {0};\n"
        "CREATE VIEW {1} AS FROM memory.main.history;\n"
        "CREATE SCHEMA IF NOT EXISTS {1};\n",
        database, full_name);
  }
  for (const std::string_view name : iceberg::kMetadataTableNames) {
    if (script && !MayMentionPart(*script, name)) continue;
    sql += fmt::format(
        "CREATE TABLE memory.main.iceberg_{0} AS {1};\n"
        "CREATE VIEW IF NOT EXISTS history.{0} AS FROM memory.main.iceberg_{0};\n",
        name, MetadataQuery(iceberg::Inspect(table_, name, snapshot_)));
    if (has_full_name) {
      sql += fmt::format("CREATE VIEW {1}.{0} AS FROM memory.main.iceberg_{0};\n", name, full_name);
    }
  }
  return sql;
}

}  // namespace mwhist::query
