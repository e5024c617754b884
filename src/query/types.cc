#include "query/types.h"

#include <arrow/array/array_nested.h>
#include <arrow/scalar.h>
#include <arrow/util/string.h>
#include <fmt/ranges.h>

#include <ranges>

#include "base/arrow_status.h"
#include "query/text.h"

namespace mwhist::query {
namespace {

using iceberg::Field;
using iceberg::Type;
using iceberg::TypeId;

std::string ListLiteral(const Type& type, const arrow::Array& items) {
  return SqlList(std::views::iota(std::int64_t{0}, items.length()),
                 [&](std::int64_t i) { return SqlLiteral(type, *Unwrap(items.GetScalar(i))); });
}

std::string UntypedLiteral(const Type& type, const arrow::Scalar& value) {
  if (!value.is_valid) return "NULL";
  const std::vector<Field>& parts = type.children;
  if (type.id == TypeId::kStruct) {
    std::vector<std::string> members;
    for (const auto& [member, held] :
         std::views::zip(parts, static_cast<const arrow::StructScalar&>(value).value)) {
      members.push_back(SqlString(member.name) + ": " + SqlLiteral(member.type, *held));
    }
    return fmt::format("{{{}}}", fmt::join(members, ", "));
  }
  if (type.nested()) {
    const arrow::Array& items = *static_cast<const arrow::BaseListScalar&>(value).value;
    if (type.id == TypeId::kList) return ListLiteral(parts[0].type, items);
    const auto& entries = static_cast<const arrow::StructArray&>(items);
    return fmt::format("MAP({}, {})", ListLiteral(parts[0].type, *entries.field(0)),
                       ListLiteral(parts[1].type, *entries.field(1)));
  }
  if (const auto* bytes = dynamic_cast<const arrow::BaseBinaryScalar*>(&value)) {
    return fmt::format("{}(unhex('{}'))", type.id == TypeId::kString ? "decode" : "",
                       arrow::HexEncode(bytes->view()));
  }
  return SqlString(value.ToString());
}

}  // namespace

std::string SqlType(const Type& type) {
  switch (type.id) {
    case TypeId::kBoolean:
      return "BOOLEAN";
    case TypeId::kInt:
      return "INTEGER";
    case TypeId::kLong:
      return "BIGINT";
    case TypeId::kFloat:
      return "FLOAT";
    case TypeId::kDouble:
      return "DOUBLE";
    case TypeId::kDecimal:
      return fmt::format("DECIMAL({}, {})", type.width, type.scale);
    case TypeId::kDate:
      return "DATE";
    case TypeId::kTime:
      return "TIME";
    case TypeId::kTimestamp:
      return "TIMESTAMP";
    case TypeId::kTimestampTz:
      return "TIMESTAMPTZ";
    case TypeId::kString:
      return "VARCHAR";
    case TypeId::kUuid:
      return "UUID";
    case TypeId::kFixed:
    case TypeId::kBinary:
      return "BLOB";
    case TypeId::kList:
      return SqlType(type.children[0].type) + "[]";
    case TypeId::kMap:
      return fmt::format("MAP({}, {})", SqlType(type.children[0].type),
                         SqlType(type.children[1].type));
    case TypeId::kStruct:
      break;
  }
  std::vector<std::string> members;
  members.reserve(type.children.size());
  for (const Field& member : type.children) {
    members.push_back(SqlName(member.name) + " " + SqlType(member.type));
  }
  return fmt::format("STRUCT({})", fmt::join(members, ", "));
}

std::string SqlLiteral(const Type& type, const arrow::Scalar& value) {
  return fmt::format("{}::{}", UntypedLiteral(type, value), SqlType(type));
}

}  // namespace mwhist::query
