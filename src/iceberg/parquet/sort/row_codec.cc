#include "iceberg/parquet/sort/row_codec.h"

#include <arrow/array/array_binary.h>
#include <arrow/record_batch.h>
#include <arrow/util/bit_util.h>

#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <span>
#include <utility>

#include "base/error.h"
#include "iceberg/parquet/arrow_schema.h"

// Each value starts with a byte that is 0 for NULL. Otherwise that byte is one more than a boolean,
// than the number of bytes that an integer needs, or than the length of a short string or list.

namespace mwhist::iceberg::sort {
namespace {

constexpr std::uint8_t kLongLength = 0xff;  // The length follows in four bytes.
constexpr std::uint8_t kMiddle = 0x80;
// Rows are unpacked once this many bytes of them wait, which fit the core's first cache.
constexpr std::size_t kWaitingBytes = 24 << 10;

constexpr auto kLowBytes = [] {
  std::array<std::uint64_t, 9> masks{};
  for (std::size_t i = 1; i < masks.size(); ++i) masks[i] = masks[i - 1] << 8 | 0xff;
  return masks;
}();

int BytesOf(std::uint64_t value) { return (std::bit_width(value) + 7) / 8; }

// A first byte that grows with the number's sign and magnitude, then as few bytes as it needs.
void AppendOrderedInteger(std::int64_t number, ByteBuffer& into) {
  const int size = BytesOf(number < 0 ? ~number : number);
  char* const at = into.Extend(1 + size);
  at[0] = static_cast<char>(number < 0 ? kMiddle - 1 - size : kMiddle + size);
  const std::uint64_t big_endian =
      size == 0 ? 0 : std::byteswap(static_cast<std::uint64_t>(number) << (64 - 8 * size));
  std::memcpy(at + 1, &big_endian, sizeof big_endian);
}

// Ends with a zero byte, so the bytes 0 and 1 within are escaped.
void AppendOrderedBytes(std::string_view bytes, ByteBuffer& into) {
  char* at = into.Extend((2 * bytes.size()) + 2);
  *at++ = static_cast<char>(kMiddle);
  for (const std::uint8_t byte : bytes) {
    if (byte <= 1) *at++ = 1;
    *at++ = static_cast<char>(byte <= 1 ? byte + 1 : byte);
  }
  *at++ = 0;
  into.Shorten(into.data() + into.size() - at);
}

// Iceberg's order: -0 before 0, and NaN last.
std::int64_t OrderOf(double number) {
  constexpr std::int64_t kGreatest = std::numeric_limits<std::int64_t>::max();
  if (std::isnan(number)) return kGreatest;
  const auto bits = std::bit_cast<std::int64_t>(number);
  return bits < 0 ? bits ^ kGreatest : bits;
}

[[gnu::always_inline]] inline void PackInteger(std::int64_t number, ByteBuffer& into) {
  const auto zigzag = (static_cast<std::uint64_t>(number) << 1) ^ (number >> 63);
  const int size = BytesOf(zigzag);
  char* const at = into.Extend(1 + size);
  at[0] = static_cast<char>(1 + size);
  std::memcpy(at + 1, &zigzag, sizeof zigzag);
}

std::int64_t UnpackInteger(std::uint8_t first, const char*& at) {
  const std::uint64_t zigzag = Load<std::uint64_t>(at) & kLowBytes[first - 1];
  at += first - 1;
  return static_cast<std::int64_t>((zigzag >> 1) ^ -(zigzag & 1));
}

[[gnu::always_inline]] inline void PackLength(std::uint32_t length, ByteBuffer& into) {
  if (length + 1 < kLongLength) return into.Put<std::uint8_t>(length + 1);
  into.Put(kLongLength);
  into.Put(length);
}

std::uint32_t UnpackLength(std::uint8_t first, const char*& at) {
  if (first != kLongLength) return first - 1;
  return Load<std::uint32_t>(std::exchange(at, at + 4));
}

const char* UnpackNested(std::uint8_t first, const char* at, ColumnBuilder& builder);

// Returns where the value ends.
[[gnu::always_inline]] inline const char* UnpackValue(const char* at, ColumnBuilder& builder) {
  const std::uint8_t first = *at++;
  if (first == 0) {
    builder.AppendNull();
    return at;
  }
  switch (builder.layout()) {
    case Layout::kBool:
      builder.AppendNumber<std::uint8_t>(first - 1);
      return at;
    case Layout::kFourBytes:
      builder.AppendNumber(static_cast<std::int32_t>(UnpackInteger(first, at)));
      return at;
    case Layout::kEightBytes:
      builder.AppendNumber(UnpackInteger(first, at));
      return at;
    case Layout::kFixed:
    case Layout::kBytes: {
      const std::uint32_t length = UnpackLength(first, at);
      builder.AppendValue({at, length});
      return at + length;
    }
    default:
      return UnpackNested(first, at, builder);
  }
}

const char* UnpackNested(std::uint8_t first, const char* at, ColumnBuilder& builder) {
  std::uint32_t repeats = 1;
  if (builder.layout() == Layout::kList) {
    repeats = UnpackLength(first, at);
    builder.AppendList(repeats);
  } else {
    builder.AppendStruct();
  }
  for (; repeats > 0; --repeats) {
    for (ColumnBuilder& child : builder.children()) at = UnpackValue(at, child);
  }
  return at;
}

template <typename Number>
void UnpackNumbers(std::span<const char*> cursors, ColumnBuilder& builder) {
  auto [valid, values] = builder.ExtendNumbers(cursors.size());
  for (const char*& at : cursors) {
    const std::uint8_t first = *at;
    const std::uint8_t is_valid = first != 0 ? 1 : 0;
    const char* next = at + 1;
    Number number = first - is_valid;
    if constexpr (sizeof(Number) > 1)
      number = static_cast<Number>(UnpackInteger(first + 1 - is_valid, next));
    at = next;
    *valid++ = static_cast<char>(is_valid);
    std::memcpy(std::exchange(values, values + sizeof number), &number, sizeof number);
  }
}

// `most_bytes` bounds the values' size.
void UnpackBytes(std::span<const char*> cursors, std::size_t most_bytes, ColumnBuilder& builder) {
  builder.AppendBytes(cursors.size(), most_bytes, [&](std::size_t row) {
    const char*& at = cursors[row];
    const std::uint8_t first = *at++;
    if (first == 0) return std::optional<std::string_view>();
    const std::uint32_t length = UnpackLength(first, at);
    return std::optional(std::string_view(std::exchange(at, at + length), length));
  });
}

}  // namespace

void AppendKey(const Value& value, const SortField& field, ByteBuffer& into) {
  const std::size_t start = into.size();
  if (const auto* integer = std::get_if<std::int64_t>(&value)) {
    AppendOrderedInteger(*integer, into);
  } else if (const auto* bytes = std::get_if<std::string>(&value)) {
    AppendOrderedBytes(*bytes, into);
  } else if (const auto* flag = std::get_if<bool>(&value)) {
    AppendOrderedInteger(*flag ? 1 : 0, into);
  } else if (const auto* number = std::get_if<double>(&value)) {
    AppendOrderedInteger(OrderOf(*number), into);
  } else if (const auto* unscaled = std::get_if<Int128>(&value)) {
    AppendOrderedInteger(static_cast<std::int64_t>(*unscaled >> 64), into);
    into.Put(std::byteswap(static_cast<std::uint64_t>(*unscaled)));
  } else {
    return into.Put<std::uint8_t>(field.nulls_first ? 0 : 0xff);
  }
  if (!field.descending) return;
  for (std::size_t i = start; i < into.size(); ++i) {
    into.data()[i] = static_cast<char>(~into.data()[i]);
  }
}

TransformedColumn::TransformedColumn(const arrow::RecordBatch& batch, const Schema& schema,
                                     int source_id, Transform transform)
    : transform_(transform) {
  if (transform.kind == Transform::Kind::kVoid) return;
  values_ = ColumnOf(batch, schema, source_id);
  type_ = &schema.Find(source_id)->type;
  const TypeId id = type_->id;
  if (id == TypeId::kLong || id == TypeId::kTimestamp || id == TypeId::kTimestampTz) {
    numbers_ = values_->data()->GetValues<std::int64_t>(1);
  }
  text_ = dynamic_cast<const arrow::BinaryArray*>(values_.get());
}

void TransformedColumn::AppendKeyAt(std::int64_t row, const SortField& field,
                                    ByteBuffer& into) const {
  if (transform_.kind == Transform::Kind::kIdentity && !field.descending && values_->IsValid(row)) {
    if (numbers_ != nullptr) return AppendOrderedInteger(numbers_[row], into);
    if (text_ != nullptr) return AppendOrderedBytes(text_->GetView(row), into);
  }
  AppendKey(At(row), field, into);
}

Value TransformedColumn::At(std::int64_t row) const {
  if (!values_) return {};
  if (numbers_ != nullptr && values_->IsValid(row)) return transform_.Apply(*type_, numbers_[row]);
  if (transform_.kind == Transform::Kind::kIdentity) return ValueAt(*values_, row);
  return transform_.Apply(*type_, ValueAt(*values_, row));
}

RowPacker::Column::Column(const arrow::ArrayData& data)
    : layout(LayoutOf(*data.type)), width(data.type->byte_width()), offset(data.offset) {
  if (data.MayHaveNulls()) valid = data.buffers[0]->data();
  if (layout == Layout::kBytes || layout == Layout::kList) {
    offsets = data.GetValues<std::int32_t>(1, 0);
  }
  if (layout < Layout::kList) values = data.GetValues<char>(layout == Layout::kBytes ? 2 : 1, 0);
  for (const auto& child : data.child_data) children.emplace_back(*child);
}

[[gnu::always_inline]] inline void RowPacker::Column::Append(std::int64_t row,
                                                             ByteBuffer& into) const {
  row += offset;
  if (valid != nullptr && !arrow::bit_util::GetBit(valid, row)) return into.Put(std::uint8_t{0});
  switch (layout) {
    case Layout::kBool:
      return into.Put<std::uint8_t>(1 + ((values[row >> 3] >> (row & 7)) & 1));
    case Layout::kFourBytes:
      return PackInteger(Load<std::int32_t>(values + 4 * row), into);
    case Layout::kEightBytes:
      return PackInteger(Load<std::int64_t>(values + 8 * row), into);
    case Layout::kFixed:
      PackLength(width, into);
      return into.Append({values + width * row, values + width * (row + 1)});
    case Layout::kBytes:
      PackLength(offsets[row + 1] - offsets[row], into);
      return into.Append({values + offsets[row], values + offsets[row + 1]});
    default:
      return AppendNested(row, into);
  }
}

void RowPacker::Column::AppendNested(std::int64_t row, ByteBuffer& into) const {
  const std::int64_t begin = layout == Layout::kList ? offsets[row] : row;
  const std::int64_t end = layout == Layout::kList ? offsets[row + 1] : row + 1;
  PackLength(end - begin, into);
  for (std::int64_t i = begin; i < end; ++i) {
    for (const Column& child : children) child.Append(i, into);
  }
}

RowPacker::RowPacker(const arrow::RecordBatch& batch, const Schema& schema, const SortOrder& order)
    : order_(order) {
  for (const SortField& field : order.fields) {
    keys_.emplace_back(batch, schema, field.source_id, field.transform);
  }
  for (const auto& column : batch.column_data()) columns_.emplace_back(*column);
}

void RowPacker::Append(std::int64_t row, ByteBuffer& into) const {
  into.Extend(PackedRow::kHeaderBytes);
  const std::size_t body = into.size();
  for (std::size_t i = 0; i < keys_.size(); ++i) keys_[i].AppendKeyAt(row, order_.fields[i], into);
  const std::size_t key_size = into.size() - body;
  for (const Column& column : columns_) column.Append(row, into);
  const std::size_t size = into.size() - body;
  if (size > std::numeric_limits<std::int32_t>::max()) throw BadInput("a row is over 2 GB long");
  const std::array sizes = {static_cast<std::uint32_t>(size), static_cast<std::uint32_t>(key_size)};
  std::memcpy(into.data() + body - sizeof sizes, sizes.data(), sizeof sizes);
}

RowUnpacker::RowUnpacker(std::shared_ptr<arrow::Schema> schema) : schema_(std::move(schema)) {
  for (const auto& field : schema_->fields()) builders_.emplace_back(field->type());
}

void RowUnpacker::Append(PackedRow row) {
  starts_.push_back(waiting_.size());
  waiting_.Append({row.values(), row.body().end()});
  ++rows_;
  if (waiting_.size() >= kWaitingBytes) UnpackWaiting();
}

void RowUnpacker::UnpackWaiting() {
  if (starts_.empty()) return;
  cursors_.clear();
  for (const std::size_t start : starts_) cursors_.push_back(waiting_.data() + start);
  for (ColumnBuilder& builder : builders_) {
    switch (builder.layout()) {
      case Layout::kBool:
        UnpackNumbers<std::uint8_t>(cursors_, builder);
        break;
      case Layout::kFourBytes:
        UnpackNumbers<std::int32_t>(cursors_, builder);
        break;
      case Layout::kEightBytes:
        UnpackNumbers<std::int64_t>(cursors_, builder);
        break;
      case Layout::kBytes:
        UnpackBytes(cursors_, waiting_.size(), builder);
        break;
      default:
        for (const char*& at : cursors_) at = UnpackValue(at, builder);
    }
  }
  starts_.clear();
  waiting_.Clear();
}

void RowUnpacker::AppendNulls() {
  UnpackWaiting();
  for (ColumnBuilder& builder : builders_) builder.AppendNull();
  ++rows_;
}

std::shared_ptr<arrow::RecordBatch> RowUnpacker::Finish() {
  UnpackWaiting();
  arrow::ArrayDataVector columns;
  for (ColumnBuilder& builder : builders_) columns.push_back(builder.Finish());
  return arrow::RecordBatch::Make(schema_, std::exchange(rows_, 0), std::move(columns));
}

}  // namespace mwhist::iceberg::sort
