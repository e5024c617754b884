#include "store/table/state_tables.h"

#include <algorithm>
#include <set>

#include "iceberg/parquet/writer_options.h"
#include "store/table/column_types.h"
#include "store/table/companion.h"
#include "store/table/file_difference.h"

namespace mwhist::store {
namespace {

constexpr PerState<std::string_view> kStateNouns = {"pages", "users"};
constexpr std::string_view kStatePinPrefix = "published-";
// Two snapshots that have the same rows, which their ancestry ceases to show as snapshots expire.
constexpr std::string_view kCompactedProperty = "mwhist.compacted-snapshot-id";
constexpr std::string_view kCompactedFromProperty = "mwhist.compacted-from-snapshot-id";

std::string SummaryKey(StateKind kind) {
  return fmt::format("mwhist.{}-snapshot-id", kStateNouns[kind]);
}

std::string PinName(iceberg::SnapshotId snapshot) {
  return fmt::format("{}{}", kStatePinPrefix, snapshot);
}

std::optional<iceberg::SnapshotId> NamedBy(const iceberg::Snapshot& of_companion, StateKind kind) {
  const std::string key = SummaryKey(kind);
  if (!of_companion.summary.contains(key)) return std::nullopt;
  return iceberg::NumberProperty(of_companion.summary, key, 0);
}

template <typename Record>
iceberg::Schema SchemaOfRecord() {
  std::vector<iceberg::Field> fields;
  Record::ForEachColumn(
      [&]<typename T>(const char* name, std::optional<T> Record::*, const char* comment) {
        fields.push_back({.name = name, .type = TypeOf<T>(), .doc = comment});
      });
  return iceberg::WithFreshIds(std::move(fields));
}

iceberg::TableDefinition StateDefinition(const iceberg::TableName& history, StateKind kind) {
  const iceberg::Schema& schema = StateSchema(kind);
  iceberg::TableDefinition table{
      .schema = schema,
      .sort_order = {.id = 1, .fields = {{schema.fields[0].id}, {schema.fields[1].id}}},
      .properties = iceberg::PointFetchProperties(schema.fields[1].name)};
  table.properties["comment"] =
      fmt::format("The {} of an mwhist table, as they are now. Do not edit.", kStateNouns[kind]);
  table.properties[std::string(kOwnerProperty)] = history.ToString();
  table.properties["write.metadata.metrics.column.wiki_id"] = "full";
  // With no partitions, small files and row groups are what lets a reader pass over other wikis.
  table.properties["write.target-file-size-bytes"] = std::to_string(16 << 20);
  table.properties["write.parquet.row-group-size-bytes"] = std::to_string(8 << 20);
  return table;
}

}  // namespace

iceberg::TableName StateName(const iceberg::TableName& history, StateKind kind) {
  return {history.database, fmt::format("{}_{}", history.name, kStateNouns[kind])};
}

const iceberg::Schema& StateSchema(StateKind kind) {
  static const PerState<iceberg::Schema> schemas = {SchemaOfRecord<model::PageRow>(),
                                                    SchemaOfRecord<model::UserRow>()};
  return schemas[kind];
}

iceberg::Table OpenOrCreateState(const iceberg::Table& history, StateKind kind,
                                 const Runtime& runtime) {
  iceberg::Table table =
      iceberg::Table::OpenOrCreate(history.catalog(), StateName(history.name(), kind),
                                   StateDefinition(history.name(), kind), runtime);
  const iceberg::TableMetadata& metadata = table.metadata();
  const auto column = [](const iceberg::Field& field) {
    return std::tuple(field.id, field.name, ToString(field.type));
  };
  if (!metadata.properties.contains(kOwnerProperty) || !metadata.spec().fields.empty() ||
      !std::ranges::equal(metadata.schema().fields, StateSchema(kind).fields, {}, column, column)) {
    throw Failure(
        "{} should hold the {} of {}, but has another schema, partitioning or owner; undo that "
        "change, or rename it if it is another table",
        table.name().ToString(), kStateNouns[kind], history.name().ToString());
  }
  return table;
}

std::optional<iceberg::Table> LoadState(const iceberg::Table& history, StateKind kind) {
  auto table = iceberg::Table::Load(history.catalog(), StateName(history.name(), kind));
  return table && table->metadata().properties.contains(kOwnerProperty) ? table : std::nullopt;
}

std::optional<iceberg::SnapshotId> NamedState(const std::optional<iceberg::Table>& companion,
                                              std::optional<iceberg::SnapshotId> snapshot,
                                              StateKind kind) {
  const iceberg::Snapshot* found =
      companion && snapshot ? companion->metadata().FindSnapshot(*snapshot) : nullptr;
  return found != nullptr ? NamedBy(*found, kind) : std::nullopt;
}

void NameState(iceberg::Properties& companion_summary, StateKind kind, iceberg::SnapshotId state) {
  companion_summary[SummaryKey(kind)] = std::to_string(state);
}

std::optional<iceberg::SnapshotId> BestOf(const iceberg::Table& state,
                                          std::optional<iceberg::SnapshotId> named) {
  const iceberg::TableMetadata& metadata = state.metadata();
  if (HasSameRows(metadata, named, metadata.HeadId())) return metadata.HeadId();
  const auto recorded = iceberg::NumberProperty(metadata.properties, kCompactedProperty, 0);
  if (named && named == iceberg::NumberProperty(metadata.properties, kCompactedFromProperty, 0) &&
      HasSameRows(metadata, recorded, metadata.HeadId())) {
    return metadata.HeadId();
  }
  return named && metadata.FindSnapshot(*named) != nullptr ? named : std::nullopt;
}

void PinState(iceberg::Transaction& state, iceberg::SnapshotId snapshot) {
  state.SetTag(PinName(snapshot), snapshot);
}

int ReleaseStatePins(iceberg::Transaction& state, StateKind kind,
                     const iceberg::TableMetadata& companion) {
  std::set<std::string> unneeded;
  for (const auto& [name, ref] : state.metadata().refs) {
    if (ref.is_tag && name == PinName(ref.snapshot_id)) unneeded.insert(name);
  }
  for (const iceberg::Snapshot& snapshot : companion.snapshots) {
    if (const auto named = NamedBy(snapshot, kind)) unneeded.erase(PinName(*named));
  }
  for (const std::string& name : unneeded) state.RemoveRef(name);
  return static_cast<int>(unneeded.size());
}

void AlignState(iceberg::Table& state, std::optional<iceberg::SnapshotId> named,
                const Runtime& runtime) {
  RetryOnConflict(state, [&] {
    const std::optional<iceberg::SnapshotId> wanted = BestOf(state, named);
    const bool is_unrecorded =
        wanted && named && wanted != named &&
        wanted != iceberg::NumberProperty(state.metadata().properties, kCompactedProperty, 0);
    if (wanted == state.metadata().HeadId() && !is_unrecorded) return true;
    iceberg::Transaction transaction(state, runtime);
    if (is_unrecorded) {
      transaction.SetProperty(kCompactedProperty, std::to_string(*wanted));
      transaction.SetProperty(kCompactedFromProperty, std::to_string(*named));
    } else if (wanted) {
      transaction.SetBranch(iceberg::kMainBranch, *wanted);
    } else {
      transaction.RemoveRef(iceberg::kMainBranch);
    }
    return transaction.Commit() == iceberg::CommitOutcome::kDone;
  });
}

}  // namespace mwhist::store
