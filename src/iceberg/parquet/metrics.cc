#include "iceberg/parquet/metrics.h"

#include <arrow/array/array_base.h>
#include <parquet/metadata.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <limits>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/parquet/arrow_schema.h"
#include "iceberg/parquet/byte_buffer.h"

namespace mwhist::iceberg {
namespace {

constexpr int kWhole = std::numeric_limits<int>::max();

std::string Truncate(const Type& type, const std::string& value, int length) {
  return std::get<std::string>(Transform{Transform::Kind::kTruncate, length}.Apply(type, value));
}

bool IsContinuation(char byte) { return (byte & 0xc0) == 0x80; }

char32_t PopCodePoint(std::string& text) {
  char32_t point = 0;
  int shift = 0;
  for (; text.size() > 1 && shift < 18 && IsContinuation(text.back()); shift += 6) {
    point |= static_cast<char32_t>(text.back() & 0x3f) << shift;
    text.pop_back();
  }
  point |= static_cast<char32_t>(text.back() & (shift == 0 ? 0xff : 0x3f >> (shift / 6))) << shift;
  text.pop_back();
  return point;
}

void PushCodePoint(std::string& text, char32_t point) {
  const int continuations = (point > 0x7f) + (point > 0x7ff) + (point > 0xffff);
  const unsigned lead = continuations == 0 ? 0 : 0xff80U >> continuations;
  text += static_cast<char>(lead | (point >> (6 * continuations)));
  for (int i = continuations - 1; i >= 0; --i) {
    text += static_cast<char>(0x80 | ((point >> (6 * i)) & 0x3f));
  }
}

// The length that a mode allows bounds, or 0 if it has none.
int BoundLength(std::string_view mode, const std::string& column) {
  if (mode == "none" || mode == "counts") return 0;
  if (mode == "full") return kWhole;
  constexpr std::string_view kTruncate = "truncate(";
  int length = 0;
  if (mode.starts_with(kTruncate) && mode.ends_with(')')) {
    std::from_chars(mode.data() + kTruncate.size(), mode.data() + mode.size(), length);
  }
  if (length > 0) return length;
  throw Failure(
      "the table's write.metadata.metrics mode for column {} is '{}'. Set it to none, counts, "
      "truncate(N) or full.",
      column, mode);
}

Value DecodeStatistic(const Type& type, parquet::Type::type physical, const std::string& bytes) {
  if (type.id == TypeId::kDecimal && physical == parquet::Type::INT32) {
    return Int128{Load<std::int32_t>(bytes.data())};
  }
  if (type.id == TypeId::kDecimal && physical == parquet::Type::INT64) {
    return Int128{Load<std::int64_t>(bytes.data())};
  }
  return DecodeValue(type, bytes);
}

// The sum of one column's chunks.
struct ColumnTotals {
  std::int64_t bytes = 0;
  std::int64_t values = 0;
  std::int64_t nulls = 0;
  bool counted = true;
  bool bounded = true;
  std::optional<Value> lower;
  std::optional<Value> upper;

  void Add(const Type& type, const parquet::ColumnChunkMetaData& chunk) {
    bytes += chunk.total_compressed_size();
    values += chunk.num_values();
    const auto statistics = chunk.statistics();
    if (!statistics || !statistics->HasNullCount()) {
      counted = bounded = false;
      return;
    }
    nulls += statistics->null_count();
    if (!statistics->HasMinMax()) {
      // Parquet drops the bounds of very long values.
      if (statistics->null_count() != chunk.num_values()) bounded = false;
      return;
    }
    Value least = DecodeStatistic(type, chunk.type(), statistics->EncodeMin());
    Value greatest = DecodeStatistic(type, chunk.type(), statistics->EncodeMax());
    if (!lower || least < *lower) lower = std::move(least);
    if (!upper || *upper < greatest) upper = std::move(greatest);
  }
};

}  // namespace

std::optional<std::string> UpperBoundWithin(const Type& type, const std::string& value,
                                            int length) {
  std::string bound = Truncate(type, value, length);
  if (bound.size() == value.size()) return bound;
  while (!bound.empty()) {
    if (type.id == TypeId::kBinary) {
      if (++bound.back() != 0) return bound;
      bound.pop_back();
    } else if (const char32_t next = PopCodePoint(bound) + 1; next <= 0x10ffff) {
      PushCodePoint(bound, next == 0xd800 ? 0xe000 : next);
      // Bytes that are not UTF-8 get no bound rather than a wrong one.
      return bound > value ? std::optional(bound) : std::nullopt;
    }
  }
  return std::nullopt;
}

MetricsCollector::MetricsCollector(const Schema& schema, const Properties& modes)
    : schema_(schema) {
  const std::string fallback =
      TextProperty(modes, "write.metadata.metrics.default").value_or("truncate(16)");
  for (LeafField& leaf : LeafFields(schema)) {
    std::string mode =
        TextProperty(modes, "write.metadata.metrics.column." + leaf.name).value_or(fallback);
    mode = LowerCase(mode);
    // As in Java: what lies within lists and maps cannot be filtered on.
    if (leaf.repeated) mode = "none";
    Column column{.counts = mode != "none", .bound_length = BoundLength(mode, leaf.name)};
    const TypeId type = leaf.field->type.id;
    if (column.counts && (type == TypeId::kFloat || type == TypeId::kDouble)) column.nans = 0;
    column.leaf = std::move(leaf);
    columns_.push_back(std::move(column));
  }
}

void MetricsCollector::Observe(const arrow::RecordBatch& batch) {
  for (Column& column : columns_) {
    if (!column.nans) continue;
    const auto values = ColumnOf(batch, schema_, column.leaf.field->id);
    for (std::int64_t row = 0; row < values->length(); ++row) {
      const Value value = ValueAt(*values, row);
      const auto* number = std::get_if<double>(&value);
      if (number != nullptr && std::isnan(*number)) ++*column.nans;
    }
  }
}

std::vector<ColumnMetrics> MetricsCollector::Finish(const parquet::FileMetaData& footer) const {
  std::vector<ColumnMetrics> result;
  for (int i = 0; i < std::ssize(columns_); ++i) {
    const Column& column = columns_[i];
    const Type& type = column.leaf.field->type;
    ColumnTotals totals;
    for (int group = 0; group < footer.num_row_groups(); ++group) {
      totals.Add(type, *footer.RowGroup(group)->ColumnChunk(i));
    }
    ColumnMetrics& metrics = result.emplace_back(column.leaf.field->id, totals.bytes);
    if (!column.counts) continue;
    metrics.values = totals.values;
    if (totals.counted) metrics.nulls = totals.nulls;
    metrics.nans = column.nans;
    if (column.bound_length == 0 || !totals.bounded || !totals.lower || !totals.upper) continue;
    metrics.lower = EncodeValue(type, *totals.lower);
    metrics.upper = EncodeValue(type, *totals.upper);
    if (type.id == TypeId::kString || type.id == TypeId::kBinary) {
      metrics.lower = Truncate(type, *metrics.lower, column.bound_length);
      metrics.upper = UpperBoundWithin(type, *metrics.upper, column.bound_length);
    }
  }
  std::ranges::sort(result, {}, &ColumnMetrics::field_id);
  return result;
}

std::vector<std::int64_t> SplitOffsets(const parquet::FileMetaData& footer) {
  std::vector<std::int64_t> offsets;
  offsets.reserve(footer.num_row_groups());
  for (int group = 0; group < footer.num_row_groups(); ++group) {
    offsets.push_back(footer.RowGroup(group)->file_offset());
  }
  return offsets;
}

}  // namespace mwhist::iceberg
