#include "query/file_layout.h"

#include <arrow/type.h>
#include <fmt/ranges.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <ranges>

#include "iceberg/parquet/parquet_errors.h"
#include "query/text.h"
#include "query/types.h"

namespace mwhist::query {
namespace {

using iceberg::Field;
using iceberg::FieldSource;
using iceberg::Type;
using iceberg::TypeId;

// The type to read a stored value as, and what then turns it into the table's type.
struct Conversion {
  std::string type;
  std::string expression;
};

Conversion Convert(const std::string& value, const Type& type, const arrow::Field& stored,
                   const FieldSource& source);

// DuckDB matches only top-level columns by field id, so members go by their stored names.
Conversion ConvertStruct(const std::string& value, const Type& type,
                         const arrow::FieldVector& stored, const FieldSource& source) {
  std::vector<std::string> types;
  std::vector<std::string> members;
  for (const auto& [member, from] : std::views::zip(type.children, source.children)) {
    std::string expression;
    if (from.index < 0) {
      expression = SqlLiteral(member.type, *from.constant);
    } else {
      const std::string name = SqlName(stored[from.index]->name());
      Conversion inner =
          Convert(fmt::format("({}).{}", value, name), member.type, *stored[from.index], from);
      types.push_back(name + " " + inner.type);
      expression = std::move(inner.expression);
    }
    members.push_back(fmt::format("{}: {}", SqlString(member.name), expression));
  }
  // Some member must be read to tell whether the struct is NULL.
  if (types.empty()) types.push_back(SqlName(stored.at(0)->name()) + " VARCHAR");
  return {fmt::format("STRUCT({})", fmt::join(types, ", ")),
          fmt::format("CASE WHEN {} IS NOT NULL THEN {{{}}} END", value, fmt::join(members, ", "))};
}

bool HoldsStruct(const Type& type) {
  return type.id == TypeId::kStruct ||
         std::ranges::any_of(type.children, HoldsStruct, &Field::type);
}

Conversion Convert(const std::string& value, const Type& type, const arrow::Field& stored,
                   const FieldSource& source) {
  if (!HoldsStruct(type) || source.children.empty()) return {SqlType(type), value};
  const arrow::FieldVector& parts = stored.type()->fields();
  if (type.id == TypeId::kStruct) return ConvertStruct(value, type, parts, source);

  const std::string item = fmt::format("item{}", type.children[0].id);
  const FieldSource& entry = source.children[0];
  if (type.id == TypeId::kList) {
    const Conversion element = Convert(item, type.children[0].type, *parts[0], entry);
    return {element.type + "[]",
            fmt::format("list_transform({}, lambda {}: {})", value, item, element.expression)};
  }
  const arrow::FieldVector& pair = parts[0]->type()->fields();
  const Conversion key = Convert(item + ".key", type.children[0].type, *pair[0], entry.children[0]);
  const Conversion mapped =
      Convert(item + ".value", type.children[1].type, *pair[1], entry.children[1]);
  return {fmt::format("MAP({}, {})", key.type, mapped.type),
          fmt::format("map_from_entries(list_transform(map_entries({}), lambda {}: "
                      "{{'key': {}, 'value': {}}}))",
                      value, item, key.expression, mapped.expression)};
}

// The table's own names could clash with read_parquet's file_index and file_row_number.
std::string SourceName(const Field& field) { return fmt::format("field{}", field.id); }

std::string Source(const std::string& key, const Field& field, const std::string& type) {
  return fmt::format("{}: {{name: '{}', type: {}, default_value: NULL}}", key, SourceName(field),
                     SqlString(type));
}

}  // namespace

FileLayout LayoutOf(const iceberg::DataFile& file, const parquet::FileMetaData& footer,
                    const iceberg::Projection& projection) {
  std::shared_ptr<arrow::Schema> schema;
  iceberg::CheckSchema(parquet::arrow::FromParquetSchema(footer.schema(), &schema), file.path);
  const arrow::FieldVector& stored = schema->fields();
  const std::vector<FieldSource> sources = projection.Bind(stored, file);
  // DuckDB takes ids or names, not both, and only ids tell names apart that differ in case.
  const bool has_ids = std::ranges::all_of(
      stored, [](const auto& column) { return iceberg::StoredFieldId(*column).has_value(); });

  FileLayout layout;
  for (const auto& [field, source] : std::views::zip(projection.schema().fields, sources)) {
    std::string& column = layout.columns.emplace_back();
    if (source.index < 0) continue;
    const arrow::Field& held = *stored[source.index];
    Conversion conversion = Convert(SourceName(field), field.type, held, source);
    layout.sources.push_back(Source(has_ids ? std::to_string(field.id) : SqlString(held.name()),
                                    field, conversion.type));
    column = std::move(conversion.expression);
  }
  // The map may not be empty, and no column has the id 0.
  if (layout.sources.empty()) layout.sources.push_back(Source("0", Field(), "INTEGER"));
  return layout;
}

}  // namespace mwhist::query
