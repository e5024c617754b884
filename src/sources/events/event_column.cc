#include "sources/events/event_column.h"

#include <arrow/type.h>
#include <fmt/ranges.h>
#include <parquet/arrow/schema.h>
#include <parquet/exception.h>
#include <simdjson.h>

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace mwhist::sources {
namespace {

using parquet::arrow::SchemaField;

bool HasAnyOf(const SchemaField& field, std::span<const int> leaves) {
  if (field.is_leaf()) return std::ranges::contains(leaves, field.column_index);
  return std::ranges::any_of(field.children,
                             [&](const auto& child) { return HasAnyOf(child, leaves); });
}

// It passes on bytes that are not UTF-8.
std::string JsonString(std::string_view text) {
  simdjson::builder::string_builder quoted;
  quoted.escape_and_append_with_quotes(text);
  return std::string(quoted.view().value());
}

}  // namespace

EventColumn::EventColumn(const SchemaField& field, std::span<const int> leaves,
                         parquet::RowGroupReader& group)
    : key(LowerCase(field.field->name())), field_(&field) {
  if (field.is_leaf()) {
    leaf = std::make_unique<LeafReader>(group, field.column_index);
    kind = leaf->kind();
    return;
  }
  const arrow::Type::type type = field.field->type()->storage_id();
  shape = type == arrow::Type::STRUCT ? Shape::kStruct
          : type == arrow::Type::MAP  ? Shape::kMap
                                      : Shape::kList;
  for (const SchemaField& child : field.children) {
    if (HasAnyOf(child, leaves)) children.emplace_back(child, leaves, group);
  }
}

void EventColumn::Read(std::int64_t rows) {
  if (leaf) leaf->Read(rows);
  for (EventColumn& child : children) child.Read(rows);
  const EventColumn* first = this;
  while (!first->leaf) first = first->children.data();
  FindSlots(*first->leaf);
  const std::size_t within = starts.empty() ? slots.size() : starts.back();
  for (const EventColumn& child : children) {
    if (child.slots.size() != within) throw parquet::ParquetException("a field's columns disagree");
  }
}

// The levels of any leaf within a field tell where that is NULL, and where its lists end.
void EventColumn::FindSlots(const LeafReader& levels) {
  const bool is_list = shape == Shape::kList || shape == Shape::kMap;
  // A list's own levels are those of its elements.
  const parquet::internal::LevelInfo own = field_->level_info;
  const int defined = own.def_level - (is_list ? 1 : 0);
  const int repeated = own.rep_level - (is_list ? 1 : 0);
  const std::span<const std::int16_t> definitions = levels.definitions();
  const std::span<const std::int16_t> repetitions = levels.repetitions();
  if (repetitions.empty() && levels.values() == definitions.size()) {
    // Nothing is NULL, as in most rows of most columns. Then the slots often stay as they were.
    if (!std::exchange(is_dense_, true)) slots.clear();
    while (slots.size() < definitions.size())
      slots.push_back(static_cast<std::int32_t>(slots.size()));
    return slots.resize(definitions.size());
  }
  is_dense_ = false;
  if (repetitions.empty()) {
    slots.resize(definitions.size());
    std::int32_t* slot = slots.data();
    for (std::int32_t values = 0; const int level : definitions) {
      const int is_null = level < defined ? 1 : 0;
      *slot++ = values | -is_null;
      values += 1 - is_null;
    }
    return;
  }
  slots.resize(definitions.size() + 1);
  if (is_list) starts.resize(slots.size());
  std::size_t count = 0;
  std::int32_t values = 0;
  for (std::size_t i = 0; i < definitions.size(); ++i) {
    slots[count] = values | -(definitions[i] < defined ? 1 : 0);
    if (is_list) starts[count] = values;
    // Without branches, which would often be mispredicted.
    count +=
        int{definitions[i] >= own.repeated_ancestor_def_level} & int{repetitions[i] <= repeated};
    values += int{definitions[i] >= own.def_level} & int{repetitions[i] <= own.rep_level};
  }
  slots.resize(count);
  if (!is_list) return;
  starts.resize(count + 1);
  starts.back() = values;
}

bool EventColumn::IsUtf8() const {
  return leaf ? leaf->IsUtf8() : std::ranges::all_of(children, &EventColumn::IsUtf8);
}

std::string Cell::ToJson() const {
  if (is_null()) return "null";
  std::vector<std::string> parts;
  const auto add_item = [&](Cell item) { parts.push_back(item.ToJson()); };
  const auto add_member = [&](std::string_view key, Cell member) {
    if (!member.is_null()) parts.push_back(JsonString(key) + ':' + member.ToJson());
  };
  if (column->shape == Shape::kList && ForEachItem(add_item)) {
    return fmt::format("[{}]", fmt::join(parts, ","));
  }
  if (ForEachMember(add_member)) return fmt::format("{{{}}}", fmt::join(parts, ","));
  if (std::string_view text; Get(text)) return JsonString(text);
  if (Timestamp time; Get(time)) return JsonString(FormatTimestamp(time));
  if (bool flag = false; Get(flag)) return fmt::to_string(flag);
  if (std::int64_t number = 0; Get(number)) return fmt::to_string(number);
  return fmt::to_string(column->leaf->Real(column->slots[row]));
}

}  // namespace mwhist::sources
