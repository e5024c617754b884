#include "sources/leaf_reader.h"

#include <fmt/format.h>
#include <parquet/column_reader.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/time.h"

namespace mwhist::sources {
namespace {

using Kind = LeafReader::Kind;
using parquet::LogicalType;

constexpr std::size_t kLevelsAtOnce = 512;
constexpr std::size_t kUuidBytes = 16;
// A time that is absurd stays so, and is rejected as such.
constexpr std::int64_t kFarMillis = 300'000'000'000'000;

Kind KindOf(const parquet::ColumnDescriptor& column) {
  const LogicalType& logical = *column.logical_type();
  if (logical.is_decimal()) return Kind::kDouble;
  if (logical.is_date()) return Kind::kText;
  switch (column.physical_type()) {
    case parquet::Type::BOOLEAN:
      return Kind::kFlag;
    case parquet::Type::INT32:
    case parquet::Type::INT64:
      return logical.is_timestamp() ? Kind::kTime : Kind::kInteger;
    case parquet::Type::INT96:
      return Kind::kTime;
    case parquet::Type::FLOAT:
      return Kind::kFloat;
    case parquet::Type::DOUBLE:
      return Kind::kDouble;
    default:
      return Kind::kText;
  }
}

std::int64_t InMicros(std::int64_t time, const LogicalType& type) {
  const auto unit = static_cast<const parquet::TimestampLogicalType&>(type).time_unit();
  if (unit == LogicalType::TimeUnit::MILLIS)
    return std::clamp(time, -kFarMillis, kFarMillis) * 1000;
  return unit == LogicalType::TimeUnit::NANOS ? time / 1000 : time;
}

bool IsAscii(std::string_view text) {
  std::uint64_t bits = 0;
  const auto take = [&]<typename Word>(Word word, std::size_t at) {
    std::memcpy(&word, &text[at], sizeof word);
    bits |= word;
  };
  if (text.size() >= 8) {
    for (std::size_t at = 0; at + 8 < text.size(); at += 8) take(std::uint64_t{}, at);
    take(std::uint64_t{}, text.size() - 8);
  } else if (text.size() >= 4) {
    take(std::uint32_t{}, 0);
    take(std::uint32_t{}, text.size() - 4);
  } else {
    for (const std::uint8_t byte : text) bits |= byte;
  }
  return (bits & 0x8080808080808080) == 0;
}

std::size_t CountDefined(std::span<const std::int16_t> levels,
                         const parquet::ColumnDescriptor& column) {
  // The compiler turns a loop of a known length into a few instructions.
  constexpr std::size_t kStep = 32;
  const std::int16_t defined = column.max_definition_level();
  std::size_t count = 0;
  for (; levels.size() >= kStep; levels = levels.subspan(kStep)) {
    std::int16_t in_step = 0;
    for (std::size_t i = 0; i < kStep; ++i) in_step += levels[i] == defined ? 1 : 0;
    count += in_step;
  }
  return count + std::ranges::count(levels, defined);
}

template <typename Item>
void DropFirst(std::vector<Item>& items, std::size_t count) {
  items.erase(items.begin(), items.begin() + std::min(count, items.size()));
}

}  // namespace

LeafReader::LeafReader(parquet::RowGroupReader& group, int column)
    : column_(group.metadata()->schema()->Column(column)), kind_(KindOf(*column_)) {
  const auto chunk = group.metadata()->ColumnChunk(column);
  levels_left_ = chunk->num_values();
  std::unique_ptr<parquet::PageReader> pages = group.GetColumnPageReader(column);
  // The library asks this just before it lets go of a page. It would take an empty page for the
  // column's end, so those are skipped.
  pages->set_data_page_filter([this](const parquet::DataPageStats& page) {
    CopyTexts();
    return page.num_values == 0;
  });
  texts_last_a_page_ =
      !std::ranges::contains(chunk->encodings(), parquet::Encoding::DELTA_BYTE_ARRAY);
  reader_ = parquet::ColumnReader::Make(column_, std::move(pages));
}

LeafReader::~LeafReader() = default;

void LeafReader::Read(std::int64_t rows) {
  DropFirst(definitions_, levels_);
  DropFirst(repetitions_, levels_);
  if (kind_ == Kind::kText) {
    std::ranges::copy(std::span(texts_).subspan(values_, text_count_ - values_), texts_.begin());
    text_count_ -= values_;
  }
  DropFirst(integers_, values_);
  DropFirst(reals_, values_);
  if (text_count_ == 0) copies_.Clear();
  if (column_->max_repetition_level() == 0) {
    levels_ = rows;
    while (definitions_.size() < levels_) ReadLevels(levels_ - definitions_.size());
    values_ = text_count_ + integers_.size() + reals_.size();
    return;
  }
  for (levels_ = 0; levels_ < repetitions_.size() || levels_left_ > 0; ++levels_) {
    if (levels_ == repetitions_.size()) ReadLevels(kLevelsAtOnce);
    rows -= repetitions_[levels_] == 0 ? 1 : 0;
    if (rows < 0) break;
  }
  if (rows > 0) throw parquet::ParquetException("a column lacks some of its rows");
  values_ = CountDefined(definitions(), *column_);
}

void LeafReader::ReadLevels(std::size_t count) {
  count = std::min({count, kLevelsAtOnce, static_cast<std::size_t>(std::max(levels_left_, 0L))});
  const std::size_t before = definitions_.size();
  definitions_.resize(before + count);
  const bool repeats = column_->max_repetition_level() > 0;
  if (repeats) repetitions_.resize(before + count);
  const std::size_t read = [&] {
    if (count == 0 || !reader_->HasNext()) return std::size_t{0};
    switch (column_->physical_type()) {
      case parquet::Type::BOOLEAN:
        return ReadAs<parquet::BooleanType>(count);
      case parquet::Type::INT32:
        return ReadAs<parquet::Int32Type>(count);
      case parquet::Type::INT64:
        return ReadAs<parquet::Int64Type>(count);
      case parquet::Type::INT96:
        return ReadAs<parquet::Int96Type>(count);
      case parquet::Type::FLOAT:
        return ReadAs<parquet::FloatType>(count);
      case parquet::Type::DOUBLE:
        return ReadAs<parquet::DoubleType>(count);
      case parquet::Type::BYTE_ARRAY:
        return ReadAs<parquet::ByteArrayType>(count);
      default:
        return ReadAs<parquet::FLBAType>(count);
    }
  }();
  if (read == 0) throw parquet::ParquetException("a column lacks some of its rows");
  levels_left_ -= static_cast<std::int64_t>(read);
  definitions_.resize(before + read);
  if (repeats) repetitions_.resize(before + read);
}

template <typename Physical>
std::size_t LeafReader::ReadAs(std::size_t count) {
  using Value = Physical::c_type;
  constexpr bool kIsCounted = std::same_as<Value, parquet::ByteArray>;
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init)
  std::array<Value, kIsCounted ? 0 : kLevelsAtOnce> own_room;
  Value* room = own_room.data();
  if constexpr (kIsCounted) {
    if (texts_.size() < text_count_ + count) texts_.resize(text_count_ + count);
    room = &texts_[text_count_];
  }
  std::int64_t found = 0;
  const std::size_t first = definitions_.size() - count;
  const std::size_t levels = static_cast<parquet::TypedColumnReader<Physical>&>(*reader_).ReadBatch(
      static_cast<std::int64_t>(count), &definitions_[first],
      repetitions_.empty() ? nullptr : &repetitions_[first], room, &found);
  const std::span<const Value> values(room, found);
  if (std::cmp_not_equal(found,
                         CountDefined(std::span(definitions_).subspan(first, levels), *column_))) {
    throw parquet::ParquetException("a page lacks some of its values");
  }

  if constexpr (kIsCounted) {
    if (kind_ == Kind::kText) {
      text_count_ += found;
      if (!texts_last_a_page_) CopyTexts();
    } else {
      for (const Value& value : values) KeepBytes(std::string_view(value));
    }
  } else if constexpr (std::same_as<Value, parquet::FixedLenByteArray>) {
    for (const Value& value : values) {
      KeepBytes(std::string_view(parquet::ByteArray(column_->type_length(), value.ptr)));
    }
  } else if constexpr (std::same_as<Value, parquet::Int96>) {
    for (const Value& value : values) integers_.push_back(parquet::Int96GetMicroSeconds(value));
  } else if constexpr (std::floating_point<Value>) {
    reals_.append_range(values);
  } else {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init)
    std::array<std::int64_t, kLevelsAtOnce> numbers;
    const bool is_unsigned =
        sizeof(Value) == 4 && column_->sort_order() == parquet::SortOrder::UNSIGNED;
    std::ranges::transform(values, numbers.begin(), [&](Value value) -> std::int64_t {
      return is_unsigned ? std::int64_t{static_cast<std::uint32_t>(value)} : value;
    });
    Keep(std::span(numbers).first(found));
  }
  return levels;
}

void LeafReader::Keep(std::span<const std::int64_t> numbers) {
  if (kind_ == Kind::kFlag || kind_ == Kind::kInteger) return integers_.append_range(numbers);
  for (const std::int64_t number : numbers) {
    if (kind_ == Kind::kTime) {
      integers_.push_back(InMicros(number, *column_->logical_type()));
    } else if (kind_ == Kind::kDouble) {
      reals_.push_back(static_cast<double>(number) / std::pow(10, column_->type_scale()));
    } else {
      const std::chrono::days days(std::clamp(number, -1'000'000L, 1'000'000L));
      KeepText(FormatDay(Day(days)));
    }
  }
}

void LeafReader::KeepBytes(std::string_view bytes) {
  if (kind_ == Kind::kDouble) {
    // A decimal's digits are big-endian, in two's complement.
    long double digits = !bytes.empty() && (bytes[0] & 0x80) != 0 ? -1 : 0;
    for (const std::uint8_t byte : bytes) digits = (digits * 256) + byte;
    return reals_.push_back(static_cast<double>(digits / std::pow(10.0L, column_->type_scale())));
  }
  std::string text;
  for (std::size_t i = 0; i < kUuidBytes && bytes.size() == kUuidBytes; ++i) {
    const bool follows_dash = i == 4 || i == 6 || i == 8 || i == 10;
    text += fmt::format("{}{:02x}", follows_dash ? "-" : "", static_cast<std::uint8_t>(bytes[i]));
  }
  KeepText(text.empty() ? bytes : text);
}

void LeafReader::KeepText(std::string_view text) {
  texts_.resize(++text_count_);
  texts_.back() = copies_.Keep(text);
}

void LeafReader::CopyTexts() {
  Arena copies;
  for (parquet::ByteArray& text : std::span(texts_).first(text_count_))
    text = copies.Keep(std::string_view(text));
  copies_ = std::move(copies);
}

bool LeafReader::IsUtf8() const {
  if (kind_ != Kind::kText) return true;
  return std::ranges::all_of(std::span(texts_).first(values_), [](const parquet::ByteArray& bytes) {
    const std::string_view text(bytes);
    return IsAscii(text) || simdjson::validate_utf8(text);
  });
}

}  // namespace mwhist::sources
