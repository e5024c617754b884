#include "iceberg/parquet/encode/leaf_values.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/bit_run_reader.h>
#include <parquet/schema.h>

#include <algorithm>
#include <utility>

namespace mwhist::iceberg::encode {
namespace {

using parquet::Type;

// A dictionary is given up early if nearly all of this many values differ.
constexpr std::int64_t kValuesToJudgeBy = 1024;
constexpr double kNearlyAll = 0.9;
// In the end it is kept if it has no more than this share of the values.
constexpr double kMostDistinctShare = 0.75;
constexpr std::size_t kDecimalBytes = 16;

std::size_t PlainWidth(const parquet::ColumnDescriptor& column) {
  const Type::type type = column.physical_type();
  if (type == Type::BYTE_ARRAY) return 0;
  if (type == Type::FIXED_LEN_BYTE_ARRAY) return column.type_length();
  return parquet::GetTypeByteSize(type);
}

}  // namespace

void PutBitsAsBytes(const void* bits, std::int64_t first, std::int64_t count, ByteBuffer& into) {
  const auto* from = static_cast<const std::uint8_t*>(bits) + (first / 8);
  char* at = into.Extend(count);
  for (const char* const end = at + count; at < end; ++from) {
    // Each byte gets a copy of the bits, keeps its own, and carries that up to its top.
    const int skipped = static_cast<int>(std::exchange(first, 0) % 8);
    const std::uint64_t own =
        ((*from >> skipped) * std::uint64_t{0x0101010101010101}) & 0x8040201008040201;
    const std::uint64_t bytes = ((own + 0x7f7f7f7f7f7f7f7f) >> 7) & 0x0101010101010101;
    std::memcpy(at, &bytes, sizeof bytes);
    at += 8 - skipped;
  }
}

LeafValues::LeafValues(const parquet::ColumnDescriptor& column, std::int64_t most_dictionary_bytes)
    : column_(&column), width_(PlainWidth(column)), most_dictionary_bytes_(most_dictionary_bytes) {
  Clear();
}

void LeafValues::Append(const arrow::ArrayData& array, std::int64_t begin, std::int64_t end) {
  const std::uint8_t* valid = array.MayHaveNulls() ? array.buffers[0]->data() : nullptr;
  for (; begin < end; begin += kValuesToJudgeBy) {
    const std::int64_t start = array.offset + begin;
    arrow::internal::VisitSetBitRunsVoid(
        valid, start, std::min(end - begin, kValuesToJudgeBy),
        [&](std::int64_t first, std::int64_t rows) { AppendRun(array, start + first, rows); });
    const bool is_varied =
        count_ >= kValuesToJudgeBy && dictionary_.size() > kNearlyAll * static_cast<double>(count_);
    if (is_varied || std::ssize(dictionary_.plain()) > most_dictionary_bytes_) DropDictionary();
  }
}

[[gnu::always_inline]] inline void LeafValues::AppendRun(const arrow::ArrayData& array,
                                                         std::int64_t begin, std::int64_t rows) {
  count_ += rows;
  plain_bytes_ += rows * static_cast<std::int64_t>(width_);
  const char* const values = array.GetValues<char>(1, 0);
  const Type::type type = column_->physical_type();
  if (type == Type::BYTE_ARRAY) {
    AppendBytes(array.GetValues<std::int32_t>(1, begin), array.GetValues<char>(2, 0), rows);
  } else if (type == Type::BOOLEAN) {
    PutBitsAsBytes(values, begin, rows, values_);
  } else if (array.type->id() == arrow::Type::DECIMAL128) {
    AppendDecimals(values + (begin * kDecimalBytes), rows);
  } else if (!has_dictionary_) {
    values_.Append({values + (begin * width_), rows * width_});
  } else if (width_ == sizeof(std::uint64_t)) {
    AppendWords(array.GetValues<std::uint64_t>(1, begin), rows);
  } else {
    AppendWords(array.GetValues<std::uint32_t>(1, begin), rows);
  }
}

template <typename Word>
void LeafValues::AppendWords(const Word* words, std::int64_t rows) {
  auto* const indices = reinterpret_cast<std::uint32_t*>(values_.Extend(4 * rows));
  for (std::int64_t i = 0; i < rows; ++i) indices[i] = dictionary_.Add(words[i]);
}

void LeafValues::AppendBytes(const std::int32_t* offsets, const char* bytes, std::int64_t rows) {
  plain_bytes_ += (4 * rows) + offsets[rows] - offsets[0];
  const auto at = [&](std::int64_t i) {
    return std::string_view(bytes + offsets[i], bytes + offsets[i + 1]);
  };
  if (!has_dictionary_) {
    for (std::int64_t i = 0; i < rows; ++i) PutCounted(at(i), values_);
    return;
  }
  auto* const indices = reinterpret_cast<std::uint32_t*>(values_.Extend(4 * rows));
  for (std::int64_t i = 0; i < rows; ++i) {
    indices[i] = i > 0 && AreSame(at(i), at(i - 1)) ? indices[i - 1] : dictionary_.Add(at(i));
  }
}

// Arrow's are little-endian, as Parquet's integers are. Parquet's longer ones are big-endian.
void LeafValues::AppendDecimals(const char* decimals, std::int64_t rows) {
  for (; rows > 0; --rows, decimals += kDecimalBytes) {
    values_.Append({decimals, width_});
    if (column_->physical_type() != Type::FIXED_LEN_BYTE_ARRAY) continue;
    char* const end = values_.data() + values_.size();
    std::reverse(end - width_, end);
  }
}

void LeafValues::DropDictionary() {
  if (!has_dictionary_) return;
  ByteBuffer plain;
  for (const std::uint32_t index : indices()) {
    if (width_ == 0) {
      PutCounted(dictionary_.BytesAt(index), plain);
    } else {
      // Whole words are quicker to move, and both buffers have slack.
      std::memcpy(plain.Extend(width_), dictionary_.plain().data() + (index * width_), 8);
    }
  }
  values_.Clear();
  values_.Append(plain.view());
  dictionary_.Clear();
  has_dictionary_ = false;
}

void LeafValues::Finish() {
  if (dictionary_.size() >= kMostDistinctShare * static_cast<double>(count_)) DropDictionary();
}

void LeafValues::Clear() {
  definitions.Clear();
  repetitions.Clear();
  values_.Clear();
  dictionary_.Clear();
  count_ = plain_bytes_ = 0;
  const Type::type type = column_->physical_type();
  has_dictionary_ = type != Type::BOOLEAN && type != Type::FIXED_LEN_BYTE_ARRAY &&
                    !column_->logical_type()->is_decimal();
}

}  // namespace mwhist::iceberg::encode
