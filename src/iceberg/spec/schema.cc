#include "iceberg/spec/schema.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "base/error.h"

namespace mwhist::iceberg {
namespace {

// In the order of TypeId.
constexpr std::array<std::string_view, 17> kTypeNames = {
    "boolean",     "int",    "long", "float", "double", "decimal", "date", "time", "timestamp",
    "timestamptz", "string", "uuid", "fixed", "binary", "struct",  "list", "map"};

constexpr int kMaxDecimalPrecision = 38;

// Consumes `prefix`, spaces and a number from the front of `text`. Returns -1 if they are not
// there.
int TakeNumber(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return -1;
  text.remove_prefix(prefix.size());
  while (text.starts_with(' ')) text.remove_prefix(1);
  int number = -1;
  text.remove_prefix(std::from_chars(text.begin(), text.end(), number).ptr - text.begin());
  while (text.starts_with(' ')) text.remove_prefix(1);
  return number;
}

const Field* FindNested(const std::vector<Field>& fields, int id) {
  for (const Field& field : fields) {
    if (field.id == id) return &field;
    if (const Field* inner = FindNested(field.type.children, id)) return inner;
  }
  return nullptr;
}

const Field* FindByName(const std::vector<Field>& fields, std::string_view name) {
  if (const auto exact = std::ranges::find(fields, name, &Field::name); exact != fields.end()) {
    return &*exact;
  }
  for (const Field& field : fields) {
    if (!name.starts_with(field.name) || name[field.name.size()] != '.') continue;
    if (const Field* inner = FindByName(field.type.children, name.substr(field.name.size() + 1))) {
      return inner;
    }
  }
  return nullptr;
}

int HighestId(const std::vector<Field>& fields) {
  int highest = 0;
  for (const Field& field : fields) {
    highest = std::max({highest, field.id, HighestId(field.type.children)});
  }
  return highest;
}

void AssignIds(std::vector<Field>& fields, int& last_id) {
  for (Field& field : fields) field.id = ++last_id;
  for (Field& field : fields) AssignIds(field.type.children, last_id);
}

}  // namespace

std::string ToString(const Type& type) {
  if (type.id == TypeId::kDecimal) return fmt::format("decimal({}, {})", type.width, type.scale);
  if (type.id == TypeId::kFixed) return fmt::format("fixed[{}]", type.width);
  std::string text(kTypeNames.at(std::to_underlying(type.id)));
  if (!type.nested()) return text;
  text += '<';
  for (const Field& child : type.children) {
    if (&child != type.children.data()) text += ", ";
    if (type.id == TypeId::kStruct) text += child.name + ": ";
    text += ToString(child.type);
  }
  return text + '>';
}

Type ParsePrimitiveType(std::string_view text) {
  std::string_view rest = text;
  if (const int length = TakeNumber(rest, "fixed["); length > 0 && rest == "]") {
    return {.id = TypeId::kFixed, .width = length};
  }
  rest = text;
  const int precision = TakeNumber(rest, "decimal(");
  const int scale = TakeNumber(rest, ",");
  if (precision > 0 && precision <= kMaxDecimalPrecision && scale >= 0 &&
      scale <= kMaxDecimalPrecision && rest == ")") {
    return {.id = TypeId::kDecimal, .width = precision, .scale = scale};
  }
  const auto id = static_cast<TypeId>(std::ranges::find(kTypeNames, text) - kTypeNames.begin());
  if (id >= TypeId::kStruct || id == TypeId::kDecimal || id == TypeId::kFixed) {
    throw Unsupported("the column type `{}` is not one of Iceberg format 1 or 2", text);
  }
  return {.id = id};
}

const Field* Schema::Find(int field_id) const { return FindNested(fields, field_id); }

const Field* Schema::Find(std::string_view name) const { return FindByName(fields, name); }

Schema Schema::Select(const std::vector<std::string_view>& names) const {
  Schema selected{.id = id};
  for (const std::string_view name : names) {
    const auto field = std::ranges::find(fields, name, &Field::name);
    if (field == fields.end()) throw Failure("the table has no column `{}`", name);
    selected.fields.push_back(*field);
  }
  return selected;
}

int Schema::HighestFieldId() const { return HighestId(fields); }

Schema WithFreshIds(std::vector<Field> fields) {
  int last_id = 0;
  AssignIds(fields, last_id);
  return {.fields = std::move(fields)};
}

}  // namespace mwhist::iceberg
