#include "query/metadata_query.h"

#include <fmt/ranges.h>

#include <utility>
#include <vector>

#include "query/text.h"

namespace mwhist::query {
namespace {

using Kind = iceberg::MetadataTable::Kind;

std::string_view TypeOf(Kind kind) {
  switch (kind) {
    case Kind::kFlag:
      return "BOOLEAN";
    case Kind::kNumber:
      return "BIGINT";
    case Kind::kTime:
      return "TIMESTAMPTZ";
    case Kind::kText:
      return "VARCHAR";
    case Kind::kJson:
      return "JSON";
  }
  std::unreachable();
}

std::string Literal(Kind kind, const iceberg::Value& cell) {
  if (const auto* flag = std::get_if<bool>(&cell)) return fmt::to_string(*flag);
  if (const auto* text = std::get_if<std::string>(&cell)) return SqlString(*text);
  const auto* number = std::get_if<std::int64_t>(&cell);
  if (number == nullptr) return "NULL";
  return kind == Kind::kTime ? SqlString(FormatTimestamp(FromMicros(*number)))
                             : fmt::to_string(*number);
}

}  // namespace

std::string MetadataQuery(const iceberg::MetadataTable& table) {
  std::vector<std::string> columns;
  columns.reserve(table.columns.size());
  for (std::size_t i = 0; i < table.columns.size(); ++i) {
    const auto [name, kind] = table.columns[i];
    const auto literal = [&](const auto& row) { return Literal(kind, row[i]); };
    columns.push_back(fmt::format("unnest({}::{}[]) AS {}", SqlList(table.rows, literal),
                                  TypeOf(kind), SqlName(name)));
  }
  return fmt::format("SELECT {}", fmt::join(columns, ", "));
}

}  // namespace mwhist::query
