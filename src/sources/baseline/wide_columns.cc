#include "sources/baseline/wide_columns.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/builder_time.h>
#include <arrow/compute/cast.h>

#include <algorithm>

#include "base/arrow_status.h"
#include "sources/baseline/projection.h"

namespace mwhist::sources {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using TypePtr = std::shared_ptr<arrow::DataType>;

Error BadValue(const ColumnPlace& place, std::int64_t index, std::string_view value,
               std::string_view expected) {
  return BadInput("{}: row {}: {} is {}, not {}", place.file, place.first_row + index, place.column,
                  value, expected);
}

ArrayPtr Cast(const ArrayPtr& array, const TypePtr& type, const ColumnPlace& place) {
  if (array->type()->Equals(*type, /*check_metadata=*/true)) return array;
  auto options = arrow::compute::CastOptions::Safe(type);
  options.allow_time_truncate = true;
  auto cast = arrow::compute::Cast(*array, type, options);
  if (!cast.ok()) {
    throw BadInput("{}: column {} is {} and cannot be read as {}: {}", place.file, place.column,
                   array->type()->ToString(), type->ToString(), cast.status().message());
  }
  return *std::move(cast);
}

ArrayPtr ParseTimes(const arrow::StringArray& texts, const TypePtr& type,
                    const ColumnPlace& place) {
  arrow::TimestampBuilder times(type, arrow::default_memory_pool());
  Check(times.Reserve(texts.length()));
  for (std::int64_t i = 0; i < texts.length(); ++i) {
    const std::string_view text = texts.GetView(i);
    if (text.empty() || texts.IsNull(i)) {
      times.UnsafeAppendNull();
    } else if (const std::optional<Timestamp> time = ParseWideTime(text)) {
      times.UnsafeAppend(ToMicros(*time));
    } else {
      throw BadValue(place, i, Excerpt(text), kExpectedTime);
    }
  }
  return Unwrap(times.Finish());
}

ArrayPtr ConformTimes(const ArrayPtr& array, const TypePtr& type, const ColumnPlace& place) {
  // Numbers go the way of text and are refused there, as nothing tells their unit.
  if (array->type_id() != arrow::Type::TIMESTAMP) {
    return ParseTimes(static_cast<const arrow::StringArray&>(*Cast(array, arrow::utf8(), place)),
                      type, place);
  }
  ArrayPtr cast = Cast(array, type, place);
  const auto& times = static_cast<const arrow::TimestampArray&>(*cast);
  for (std::int64_t i = 0; i < times.length(); ++i) {
    if (IsPlausible(FromMicros(times.Value(i))) || times.IsNull(i)) continue;
    throw BadValue(place, i, fmt::format("{} microseconds from 1970", times.Value(i)),
                   kExpectedTime);
  }
  return cast;
}

// The first value that is not UTF-8.
std::optional<std::int64_t> FindBadText(const arrow::StringArray& texts) {
  if (texts.length() == 0 || texts.total_values_length() == 0) return std::nullopt;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the values lie end to end.
  const std::string_view all(texts.GetView(0).data(), texts.total_values_length());
  // Where the whole is sound, a value is sound unless the next starts within a character.
  bool sound = IsUtf8(all);
  for (std::int64_t i = 0; sound && i < texts.length(); ++i) {
    const std::string_view text = texts.GetView(i);
    sound = text.empty() || (static_cast<std::uint8_t>(text.front()) & 0xc0) != 0x80;
  }
  for (std::int64_t i = 0; !sound && i < texts.length(); ++i) {
    if (!IsUtf8(texts.GetView(i))) return i;
  }
  return std::nullopt;
}

}  // namespace

ArrayPtr ConformColumn(ArrayPtr array, const TypePtr& type, const ColumnPlace& place) {
  if (type->id() == arrow::Type::TIMESTAMP) return ConformTimes(array, type, place);
  array = Cast(array, type, place);
  if (type->id() == arrow::Type::STRING) {
    const auto& texts = static_cast<const arrow::StringArray&>(*array);
    if (const auto bad = FindBadText(texts)) {
      throw BadValue(place, *bad, Excerpt(texts.GetView(*bad)), "UTF-8 text");
    }
  } else if (type->id() == arrow::Type::LIST) {
    const auto& lists = static_cast<const arrow::ListArray&>(*array);
    const auto& items = static_cast<const arrow::StringArray&>(*lists.values());
    if (const auto bad = FindBadText(items)) {
      const std::span ends(lists.raw_value_offsets() + 1, lists.length());
      throw BadValue(place, std::ranges::upper_bound(ends, *bad) - ends.begin(),
                     Excerpt(items.GetView(*bad)), "UTF-8 text");
    }
  }
  return array;
}

}  // namespace mwhist::sources
