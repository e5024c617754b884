#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace mwhist::iceberg {

enum class TypeId : std::uint8_t {
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kDecimal,
  kDate,
  kTime,
  kTimestamp,
  kTimestampTz,
  kString,
  kUuid,
  kFixed,
  kBinary,
  kStruct,
  kList,
  kMap,
};

// The keys of an object in table metadata that we only pass on. They take no part in comparisons.
struct UnknownKeys {
  std::string json;

  bool operator==(const UnknownKeys& /*other*/) const { return true; }
};

struct Field;

struct Type {
  TypeId id = TypeId::kString;
  int width = 0;  // A decimal's precision, or a fixed's length.
  int scale = 0;
  // A struct's fields; a list's `element`; a map's `key` and `value`.
  std::vector<Field> children;
  UnknownKeys unknown;

  bool nested() const { return id >= TypeId::kStruct; }
  bool operator==(const Type&) const = default;
};

struct Field {
  int id = 0;
  std::string name;
  Type type;
  bool required = false;
  std::string doc;
  // In the specification's JSON form, or empty for NULL. The first is the value of rows that were
  // written before the field was added, and the second that of new rows that come without it.
  std::string initial_default;
  std::string write_default;
  UnknownKeys unknown;

  bool operator==(const Field&) const = default;
};

// As the table specification spells it, such as `decimal(9, 2)` or `list<string>`.
std::string ToString(const Type& type);
// The reverse, for primitive types. Throws for an unknown one.
Type ParsePrimitiveType(std::string_view text);

struct Schema {
  int id = 0;
  std::vector<Field> fields;
  std::vector<int> identifier_field_ids;
  UnknownKeys unknown;

  // Both search at any depth, and return null if there is no such field. Nested names are dotted.
  const Field* Find(int field_id) const;
  const Field* Find(std::string_view name) const;

  // The named top-level fields, in the order given. Throws if one is missing.
  Schema Select(const std::vector<std::string_view>& names) const;

  int HighestFieldId() const;

  bool operator==(const Schema&) const = default;
};

// A schema with ids numbered as Java numbers a new table's: each level before its children.
Schema WithFreshIds(std::vector<Field> fields);

}  // namespace mwhist::iceberg
