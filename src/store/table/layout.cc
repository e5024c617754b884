#include "store/table/layout.h"

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text.h"
#include "iceberg/parquet/writer_options.h"
#include "model/row.h"
#include "store/table/column_types.h"

namespace mwhist::store {
namespace {

using iceberg::Field;

constexpr std::string_view kColumnIdsProperty = "mwhist.column-ids";
constexpr int kFirstColumns = 48;
constexpr std::string_view kUndo = "undo that change with the engine that made it, then run again";

constexpr Month kEpochMonth = std::chrono::year(1970) / 1;
constexpr iceberg::Transform kByMonth = {iceberg::Transform::Kind::kMonth};

// By the ids of their declaration. A table gives its fields ids of its own.
const std::map<int, Field>& OwnFields() {
  static const std::map<int, Field> fields = [] {
    std::map<int, Field> all;
    model::ForEachColumn([&]<typename T>(const model::Column<T>& column) {
      all[column.id] = {0, std::string(column.name), TypeOf<T>(), false,
                        std::string(column.comment)};
    });
    return all;
  }();
  return fields;
}

// A table's field ids, by the ids of their declaration. A name does not do: whoever drops a column
// can add another of that name. 0 is no field's.
using FieldIds = std::map<int, int>;

FieldIds ByName(const iceberg::Schema& schema) {
  FieldIds ids;
  for (const auto& [id, own] : OwnFields()) {
    const Field* field = schema.Find(own.name);
    if (field != nullptr || id <= kFirstColumns) ids[id] = field != nullptr ? field->id : 0;
  }
  return ids;
}

// Of the columns that mwhist has given the table, or would take it over with.
FieldIds GivenColumns(const iceberg::TableMetadata& table) {
  if (const auto ids = iceberg::TextProperty(table.properties, kColumnIdsProperty)) {
    return nlohmann::json::parse(*ids);
  }
  if (!table.properties.contains(kFormatVersionProperty)) return ByName(table.schema());
  // Releases without that property wrote only to a schema of exactly their own columns.
  std::optional<int> written;
  for (const iceberg::Snapshot& snapshot : table.snapshots) {
    if (snapshot.summary.contains("mwhist.job")) written = std::max(written, snapshot.schema_id);
  }
  FieldIds ids = ByName(table.schema(written.value_or(table.current_schema_id)));
  ids.erase(ids.upper_bound(kFirstColumns), ids.end());
  return ids;
}

std::string OwnIds(const iceberg::Schema& schema) { return nlohmann::json(ByName(schema)).dump(); }

std::vector<iceberg::SortField> SortFields(const iceberg::Schema& schema) {
  return {{schema.Find("wiki_id")->id},
          {schema.Find("page_id")->id},
          {schema.Find("event_timestamp")->id}};
}

// Empty if there is none.
std::string SchemaDifference(const iceberg::TableMetadata& table) {
  FieldIds given = GivenColumns(table);
  for (const auto& [id, wanted] : OwnFields()) {
    const bool is_given = given.contains(id);
    const Field* field = table.schema().Find(given[id]);
    if (is_given && field == nullptr) {
      if (table.schema().Find(wanted.name) == nullptr) return "lacks the column " + wanted.name;
      return fmt::format("has lost the column {} to another of that name", wanted.name);
    }
    if (is_given && field->name != wanted.name) {
      return fmt::format("has its column {} renamed to {}", wanted.name, field->name);
    }
    if (is_given && ToString(field->type) != ToString(wanted.type)) {
      return fmt::format("has {} as {}, not {}", field->name, ToString(field->type),
                         ToString(wanted.type));
    }
    // SQL ignores the case of names.
    for (const Field& other : table.schema().fields) {
      if (&other == field || LowerCase(other.name) != wanted.name) continue;
      return fmt::format("has another engine's column {}, whose name mwhist needs", other.name);
    }
  }
  for (const Field& field : table.schema().fields) {
    if (field.required) return fmt::format("does not allow NULL in {}", field.name);
  }
  return {};
}

bool IsMonthly(const iceberg::TableMetadata& table, const iceberg::PartitionSpec& spec) {
  const Field* time = table.schema().Find("event_timestamp");
  return spec.fields.size() == 1 && spec.fields[0].transform == kByMonth && time != nullptr &&
         spec.fields[0].source_id == time->id;
}

std::string Describe(const iceberg::TableMetadata& table, const iceberg::PartitionSpec& spec) {
  std::string text;
  for (const iceberg::PartitionField& field : spec.fields) {
    const Field* source = table.FindField(field.source_id);
    text += fmt::format("{}{}({})", text.empty() ? "" : ", ", field.transform.ToString(),
                        source != nullptr ? source->name : field.name);
  }
  return text.empty() ? "nothing" : text;
}

constexpr int kLastFormatWithTinyPages = 2;
// What those were made with. Such pages cost every reader, and a fetch no longer needs them.
const std::multimap<std::string, std::string> kFormerLayout = {
    {"write.parquet.row-group-size-bytes", "67108864"}, {"write.parquet.page-size-bytes", "2048"},
    {"write.parquet.page-size-bytes", "4096"},          {"write.parquet.page-row-limit", "4096"},
    {"write.parquet.page-row-limit", "8192"},           {"write.parquet.dict-size-bytes", "8192"},
    {"write.parquet.dict-size-bytes", "16384"}};

bool HasFormerValue(const iceberg::TableMetadata& table, const std::string& key) {
  const auto now = iceberg::TextProperty(table.properties, key);
  return now &&
         std::ranges::contains(kFormerLayout, decltype(kFormerLayout)::value_type(key, *now));
}

bool AsksForTinyPages(const iceberg::TableMetadata& table) {
  const std::int64_t version =
      iceberg::NumberProperty(table.properties, kFormatVersionProperty, kFormatVersion);
  return version <= kLastFormatWithTinyPages &&
         HasFormerValue(table, "write.parquet.page-size-bytes");
}

}  // namespace

iceberg::TableDefinition HistoryDefinition() {
  iceberg::TableDefinition table{
      .schema = iceberg::WithFreshIds({std::from_range, OwnFields() | std::views::values}),
      .properties = iceberg::PointFetchProperties("page_id")};
  table.sort_order = {.id = 1, .fields = SortFields(table.schema)};
  table.spec.fields = {{.source_id = table.schema.Find("event_timestamp")->id,
                        .name = "event_timestamp_month",
                        .transform = kByMonth}};
  table.properties.emplace(kFormatVersionProperty, std::to_string(kFormatVersion));
  table.properties.emplace(kColumnIdsProperty, OwnIds(table.schema));
  table.properties["write.merge.mode"] = "merge-on-read";
  // Several manifests are parsed on several cores, and a commit rewrites only those it touches.
  table.properties["commit.manifest.target-size-bytes"] = "1048576";
  // Whole names, so that bounds tell which wikis a file holds.
  table.properties["write.metadata.metrics.column.wiki_id"] = "full";
  return table;
}

std::optional<iceberg::Schema> AsHistorySchema(const iceberg::TableMetadata& table,
                                               iceberg::Schema schema) {
  const bool is_past = schema.id != table.current_schema_id;
  FieldIds given = GivenColumns(table);
  for (const auto& [id, own] : OwnFields()) {
    const bool may_lack = !given.contains(id) || (id > kFirstColumns && is_past);
    std::erase_if(schema.fields, [&](const Field& other) {
      return other.id != given[id] && LowerCase(other.name) == own.name;
    });
    if (schema.Find(own.name) != nullptr) continue;
    if (!may_lack) return std::nullopt;
    schema.fields.emplace_back(own).id = table.last_column_id + id;  // No file has that id.
  }
  return schema;
}

iceberg::Schema RequireHistorySchema(const iceberg::Table& table) {
  if (auto schema = AsHistorySchema(table.metadata(), table.metadata().schema())) return *schema;
  throw Failure("{} {}; {}", table.name().ToString(), LayoutDifference(table), kUndo);
}

void UpgradeFormat(iceberg::Transaction& transaction) {
  if (AsksForTinyPages(transaction.metadata())) {
    for (const auto& [key, value] : iceberg::PointFetchProperties("page_id")) {
      if (!transaction.metadata().properties.contains(key) ||
          HasFormerValue(transaction.metadata(), key))
        transaction.SetProperty(key, value);
    }
  }
  std::vector<Field> fields = transaction.metadata().schema().fields;
  const FieldIds given = GivenColumns(transaction.metadata());
  for (const auto& [id, field] : OwnFields()) {
    if (!given.contains(id)) fields.push_back(field);
  }
  if (given.size() < OwnFields().size()) transaction.SetColumns(std::move(fields));
  transaction.SetProperty(kColumnIdsProperty, OwnIds(transaction.metadata().schema()));
  transaction.SetProperty(kFormatVersionProperty, std::to_string(kFormatVersion));
}

void UpgradeLayout(iceberg::Table& table, const Runtime& runtime) {
  RetryOnConflict(table, [&] {
    RequireHistoryLayout(table);
    if (GivenColumns(table.metadata()).size() == OwnFields().size() &&
        !AsksForTinyPages(table.metadata()))
      return true;
    iceberg::Transaction transaction(table, runtime);
    UpgradeFormat(transaction);
    return transaction.Commit() == iceberg::CommitOutcome::kDone;
  });
}

bool IsHistoryTable(const iceberg::Table& table) {
  const std::int64_t version =
      iceberg::NumberProperty(table.metadata().properties, kFormatVersionProperty, 0);
  if (version > kFormatVersion) {
    throw Failure(
        "{} has mwhist format version {}, and this release knows only up to {}; upgrade mwhist",
        table.name().ToString(), version, kFormatVersion);
  }
  return version > 0;
}

std::string LayoutDifference(const iceberg::Table& table) {
  const iceberg::TableMetadata& metadata = table.metadata();
  if (std::string difference = SchemaDifference(metadata); !difference.empty()) {
    return difference;
  }
  if (!IsMonthly(metadata, metadata.spec())) {
    return fmt::format("is partitioned by {}, not by month(event_timestamp)",
                       Describe(metadata, metadata.spec()));
  }
  if (metadata.format_version == 2) return {};
  return fmt::format("has Iceberg format {}, not 2", metadata.format_version);
}

void RequireHistoryLayout(const iceberg::Table& table) {
  const bool ours = IsHistoryTable(table);
  const auto is_known = [](int id) { return OwnFields().contains(id); };
  if (!std::ranges::all_of(GivenColumns(table.metadata()) | std::views::keys, is_known)) {
    throw Failure("a newer release has added columns to {}; upgrade mwhist",
                  table.name().ToString());
  }
  if (const std::string difference = LayoutDifference(table); !difference.empty()) {
    throw Failure("{} {}; {}", table.name().ToString(), difference,
                  ours ? kUndo : "name another table with --table");
  }
  if (ours || table.metadata().Head() == nullptr) return;
  throw Failure(
      "{} holds rows that mwhist has no ledger of; take it over with `mwhist adopt`, or name "
      "another table with --table",
      table.name().ToString());
}

iceberg::SortOrder HistoryOrder(const iceberg::Table& table) {
  iceberg::SortOrder order{.fields = SortFields(table.metadata().schema())};
  for (const iceberg::SortOrder& listed : table.metadata().sort_orders) {
    if (listed.fields == order.fields) order.id = listed.id;
  }
  return order;
}

iceberg::Projection ColumnsOf(const iceberg::Table& table,
                              std::span<const std::string_view> names) {
  return {table.metadata(), table.metadata().schema().Select({names.begin(), names.end()})};
}

iceberg::Filter FilterFor(const iceberg::Table& table, const Wikis& wikis,
                          std::string_view source) {
  using iceberg::Predicate;
  const iceberg::Schema& schema = table.metadata().schema();
  iceberg::Filter filter;
  if (!source.empty()) filter = {Predicate::Equal(*schema.Find("source"), std::string(source))};
  if (wikis.empty()) return filter;
  filter.push_back(Predicate::In(*schema.Find("wiki_id"), {wikis.begin(), wikis.end()}));
  return filter;
}

std::vector<iceberg::ScanTask> FilesThatMayHold(const iceberg::Table& table,
                                                std::vector<iceberg::ScanTask> files,
                                                const Wikis& wikis, std::string_view source) {
  const iceberg::Filter filter = FilterFor(table, wikis, source);
  std::erase_if(files, [&](const auto& task) { return !MayMatch(*task.file, filter); });
  return files;
}

bool MayHoldOtherWikis(const iceberg::Table& table, const iceberg::DataFile& file,
                       const Ledger& ledger, const Wikis& wikis) {
  Wikis others(std::from_range, ledger.wikis | std::views::keys);
  std::erase_if(others, [&](const std::string& wiki) { return wikis.contains(wiki); });
  return !others.empty() && MayMatch(file, FilterFor(table, others));
}

iceberg::Partition PartitionOf(Month month) {
  return {std::int64_t{(month - kEpochMonth).count()}};
}

std::optional<Month> MonthOf(const iceberg::Table& table, const iceberg::DataFile& file) {
  if (!IsMonthly(table.metadata(), table.metadata().spec(file.spec_id))) return std::nullopt;
  const auto* months = std::get_if<std::int64_t>(&file.partition.at(0));
  if (months == nullptr) return std::nullopt;
  return kEpochMonth + std::chrono::months(*months);
}

}  // namespace mwhist::store
