#include "store/table/layout.h"

#include <algorithm>

#include "iceberg/parquet/writer_options.h"
#include "iceberg/table/ownership.h"
#include "model/row.h"

namespace mwhist::store {
namespace {

using iceberg::Field;
using iceberg::TypeId;

constexpr Month kEpochMonth = std::chrono::year(1970) / 1;
constexpr iceberg::Transform kByMonth = {iceberg::Transform::Kind::kMonth};

template <typename T>
iceberg::Type TypeOf() {
  if constexpr (std::is_same_v<T, model::TextList>) {
    return {.id = TypeId::kList, .children = {{.name = "element"}}};
  } else if constexpr (std::is_same_v<T, model::ControlMap>) {
    return {.id = TypeId::kMap, .children = {{.name = "key", .required = true}, {.name = "value"}}};
  } else if constexpr (std::is_same_v<T, Timestamp>) {
    return {TypeId::kTimestampTz};
  } else if constexpr (std::is_same_v<T, bool>) {
    return {TypeId::kBoolean};
  } else if constexpr (std::is_integral_v<T>) {
    return {sizeof(T) == 8 ? TypeId::kLong : TypeId::kInt};
  } else {
    return {TypeId::kString};
  }
}

std::vector<Field> HistoryFields() {
  std::vector<Field> fields;
  model::ForEachColumn([&]<typename T>(const model::Column<T>& column) {
    fields.push_back({.name = std::string(column.name),
                      .type = TypeOf<T>(),
                      .doc = std::string(column.comment)});
  });
  return fields;
}

std::vector<iceberg::SortField> SortFields(const iceberg::Schema& schema) {
  return {{schema.Find("wiki_id")->id},
          {schema.Find("page_id")->id},
          {schema.Find("event_timestamp")->id}};
}

// Empty if there is none.
std::string SchemaDifference(const iceberg::Schema& schema) {
  const std::vector<Field> wanted = HistoryFields();
  for (const Field& field : schema.fields) {
    if (!std::ranges::contains(wanted, field.name, &Field::name)) {
      return fmt::format("has a column {} that mwhist does not know", field.name);
    }
  }
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const Field* field = schema.Find(wanted[i].name);
    if (field == nullptr) return fmt::format("lacks the column {}", wanted[i].name);
    if (field != &schema.fields.at(i)) return fmt::format("has {} out of order", field->name);
    if (field->required) return fmt::format("does not allow NULL in {}", field->name);
    if (ToString(field->type) != ToString(wanted[i].type)) {
      return fmt::format("has {} as {}, not {}", field->name, ToString(field->type),
                         ToString(wanted[i].type));
    }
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

}  // namespace

iceberg::TableDefinition HistoryDefinition() {
  iceberg::TableDefinition table{.schema = iceberg::WithFreshIds(HistoryFields()),
                                 .properties = iceberg::PointFetchProperties()};
  table.sort_order = {.id = 1, .fields = SortFields(table.schema)};
  table.spec.fields = {{.source_id = table.schema.Find("event_timestamp")->id,
                        .name = "event_timestamp_month",
                        .transform = kByMonth}};
  table.properties.emplace(kFormatVersionProperty, std::to_string(kFormatVersion));
  table.properties["write.merge.mode"] = "merge-on-read";
  // Several manifests are parsed on several cores, and a commit rewrites only those it touches.
  table.properties["commit.manifest.target-size-bytes"] = "1048576";
  // Whole names, so that bounds tell which wikis a file holds.
  table.properties["write.metadata.metrics.column.wiki_id"] = "full";
  return table;
}

bool HasHistoryColumns(const iceberg::Schema& schema) {
  return std::ranges::all_of(HistoryDefinition().schema.fields, [&](const iceberg::Field& field) {
    return schema.Find(field.name) != nullptr;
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
  if (std::string difference = SchemaDifference(metadata.schema()); !difference.empty()) {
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
  iceberg::RefuseCopiedWarehouse(table);
  const bool ours = IsHistoryTable(table);
  if (const std::string difference = LayoutDifference(table); !difference.empty()) {
    throw Failure("{} {}; {}", table.name().ToString(), difference,
                  ours ? "undo that change with the engine that made it, then run again"
                       : "name another table with --table");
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

iceberg::Schema ColumnsOf(const iceberg::Table& table, std::span<const std::string_view> names) {
  return table.metadata().schema().Select({names.begin(), names.end()});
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
