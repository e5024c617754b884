#include "iceberg/parquet/encode/chunk_writer.h"

#include <parquet/metadata.h>
#include <parquet/page_index.h>
#include <parquet/properties.h>
#include <parquet/size_statistics.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <bit>
#include <utility>
#include <vector>

#include "iceberg/parquet/encode/hybrid_writer.h"
#include "iceberg/parquet/frames.h"

namespace mwhist::iceberg::encode {
namespace {

// DuckDB reads this many rows at a time, and is quicker if they do not span pages.
constexpr std::int64_t kVectorRows = 2048;
// Indices of more bits than this have too little in common for zstd to find.
constexpr int kMostCompressibleWidth = 8;

using Levels = std::span<const std::uint8_t>;

Levels LevelsIn(const ByteBuffer& buffer) {
  return {reinterpret_cast<const std::uint8_t*>(buffer.data()), buffer.size()};
}

// How many of a word's bytes are that level, which is below 128.
int CountInWord(std::uint64_t word, std::uint8_t level) {
  constexpr std::uint64_t kOnes = 0x0101010101010101;
  return 8 - std::popcount(((word ^ (level * kOnes)) + (0x7f * kOnes)) & (0x80 * kOnes));
}

std::int64_t CountLevel(Levels levels, std::uint8_t level) {
  std::int64_t count = 0;
  for (; levels.size() >= 8; levels = levels.subspan(8)) {
    count += CountInWord(Load<std::uint64_t>(levels.data()), level);
  }
  return count + std::ranges::count(levels, level);
}

// How many of these repetition levels the first rows have.
std::size_t LevelsOfRows(Levels repetitions, std::int64_t rows) {
  std::size_t end = 0;
  for (; rows >= 8 && end + 8 <= repetitions.size(); end += 8) {
    rows -= CountInWord(Load<std::uint64_t>(&repetitions[end]), 0);
  }
  while (end < repetitions.size() && (repetitions[end] != 0 || rows-- > 0)) ++end;
  return end;
}

void PutLevels(Levels levels, int greatest, ByteBuffer& into) {
  const std::size_t start = into.size();
  into.Put(std::uint32_t{0});
  PutHybrid(levels, std::bit_width(static_cast<unsigned>(greatest)), into);
  const auto length = static_cast<std::uint32_t>(into.size() - start - sizeof(std::uint32_t));
  std::memcpy(into.data() + start, &length, sizeof length);
}

template <typename Physical>
class ChunkWriter {
 public:
  ChunkWriter(const LeafValues& leaf, const WriterOptions& options, PageWriter& pages,
              const ChunkMetadata& metadata)
      : leaf_(leaf),
        options_(options),
        column_(leaf.column()),
        pages_(pages),
        metadata_(metadata),
        definitions_(LevelsIn(leaf.definitions)),
        repetitions_(LevelsIn(leaf.repetitions)),
        index_width_(std::bit_width(std::max(leaf.dictionary().size(), 2U) - 1)),
        last_page_with_(leaf.dictionary().size(), -1) {
    LocateValues();
  }

  std::int64_t Write(std::int64_t rows) {
    const std::int64_t start = pages_.position();
    if (leaf_.has_dictionary()) {
      const std::int64_t count = leaf_.dictionary().size();
      bytes_ += pages_.Write({Page::Kind::kDictionary, count, {}, PlainParts(0, count)});
    }
    const std::int64_t data_start = pages_.position();
    const std::int64_t step = RowsInPage(rows);
    for (std::int64_t row = 0; row < rows; row += step) WritePage(row, std::min(step, rows - row));

    using parquet::Encoding;
    if (has_statistics()) metadata_.chunk.SetStatistics(Encoded(*of_chunk_));
    std::map<Encoding::type, std::int32_t> dictionary_pages;
    if (leaf_.has_dictionary()) dictionary_pages[Encoding::PLAIN] = 1;
    metadata_.chunk.Finish(
        levels_written_, leaf_.has_dictionary() ? start : 0, -1, data_start,
        pages_.position() - start, bytes_, leaf_.has_dictionary(), false, dictionary_pages,
        {{leaf_.has_dictionary() ? Encoding::RLE_DICTIONARY : Encoding::PLAIN, page_count_}});
    metadata_.column_index.Finish();
    metadata_.offset_index.Finish(0);
    return bytes_;
  }

 private:
  using Value = Physical::c_type;
  using Statistics = parquet::TypedStatistics<Physical>;
  static constexpr bool kIsBoolean = std::same_as<Value, bool>;
  static constexpr bool kIsCounted = std::same_as<Value, parquet::ByteArray>;
  static constexpr bool kIsFixed = std::same_as<Value, parquet::FixedLenByteArray>;

  // What lies within lists and maps cannot be filtered on.
  bool has_statistics() const { return column_.max_repetition_level() == 0; }

  void LocateValues() {
    const auto* at = reinterpret_cast<const std::uint8_t*>(leaf_.plain().data());
    if constexpr (kIsCounted || kIsFixed) {
      located_.resize(leaf_.has_dictionary() ? leaf_.dictionary().size() : leaf_.count());
      for (Value& value : located_) {
        if constexpr (kIsCounted) {
          value = Value(Load<std::uint32_t>(at), at + sizeof(std::uint32_t));
          at = value.ptr + value.len;
        } else {
          value = Value(std::exchange(at, at + leaf_.width()));
        }
      }
      plain_ = located_.data();
    } else {
      plain_ = reinterpret_cast<const Value*>(at);
    }
  }

  // Where a plain value starts, or the last one ends.
  const char* StartOf(std::int64_t value) const {
    if constexpr (kIsCounted) {
      if (value == std::ssize(located_)) return leaf_.plain().data() + leaf_.plain().size();
      return reinterpret_cast<const char*>(plain_[value].ptr) - sizeof(std::uint32_t);
    }
    return leaf_.plain().data() + (value * leaf_.width());
  }

  std::span<const std::string_view> PlainParts(std::int64_t first, std::int64_t count) {
    const std::int64_t bytes = StartOf(first + count) - StartOf(first);
    const std::int64_t size = options_.frame_bytes.value_or(bytes + 1);
    const std::int64_t frames = std::min(count, std::max((bytes + (size / 2)) / size, 1L));
    parts_.clear();
    for (std::int64_t frame = 0; frame < frames; ++frame) {
      parts_.emplace_back(StartOf(first + FirstValueOfFrame(frame, frames, count)),
                          StartOf(first + FirstValueOfFrame(frame + 1, frames, count)));
    }
    return parts_;
  }

  std::int64_t RowsInPage(std::int64_t rows) const {
    std::int64_t bits = 8 * std::ssize(leaf_.plain());
    if (kIsBoolean || leaf_.has_dictionary()) bits = leaf_.count() * index_width_;
    bits += std::ssize(definitions_) + std::ssize(repetitions_) + 1;
    const double fitting = 8.0 * static_cast<double>(options_.page_bytes) *
                           static_cast<double>(rows) / static_cast<double>(bits);
    const auto own = options_.page_rows_of_column.find(column_.path()->ToDotString());
    const std::int64_t limit =
        own != options_.page_rows_of_column.end() ? own->second : options_.page_rows;
    const auto most =
        static_cast<std::int64_t>(std::clamp(fitting, 1.0, static_cast<double>(limit)));
    return most >= rows || most < kVectorRows ? most : most / kVectorRows * kVectorRows;
  }

  void WritePage(std::int64_t first_row, std::int64_t rows) {
    std::int64_t levels = rows;
    levels_.Clear();
    if (const int greatest = column_.max_repetition_level(); greatest > 0) {
      const Levels rest = repetitions_.subspan(levels_written_);
      levels = static_cast<std::int64_t>(LevelsOfRows(rest, rows));
      PutLevels(rest.first(levels), greatest, levels_);
    }
    std::int64_t values = levels;
    if (const int greatest = column_.max_definition_level(); greatest > 0) {
      const Levels own = definitions_.subspan(levels_written_, levels);
      values = CountLevel(own, greatest);
      PutLevels(own, greatest, levels_);
    }

    Page page{.count = levels, .levels = levels_.view()};
    packed_.Clear();
    if (leaf_.has_dictionary()) {
      packed_.Put<std::uint8_t>(index_width_);
      PutHybrid(leaf_.indices().subspan(values_written_, values), index_width_, packed_);
      page.kind = Page::Kind::kIndices;
      page.is_dense = index_width_ > kMostCompressibleWidth;
    } else if (kIsBoolean) {
      PutBitPacked(Levels(reinterpret_cast<const std::uint8_t*>(StartOf(values_written_)), values),
                   1, packed_);
    }
    const std::string_view packed = packed_.view();
    page.parts = leaf_.has_dictionary() || kIsBoolean ? std::span(&packed, 1)
                                                      : PlainParts(values_written_, values);
    const std::int64_t start = pages_.position();
    bytes_ += pages_.Write(page);
    metadata_.offset_index.AddPage(start, static_cast<std::int32_t>(pages_.position() - start),
                                   first_row);
    if (has_statistics()) NoteStatistics(values, levels - values);
    levels_written_ += levels;
    values_written_ += values;
    ++page_count_;
  }

  void NoteStatistics(std::int64_t values, std::int64_t nulls) {
    of_page_->Reset();
    if (!leaf_.has_dictionary()) {
      of_page_->Update(plain_ + values_written_, values, nulls);
    } else if constexpr (!kIsBoolean) {
      std::vector<Value> distinct(values + 1);
      std::int64_t count = 0;
      for (const std::uint32_t index : leaf_.indices().subspan(values_written_, values)) {
        distinct[count] = plain_[index];
        count += std::exchange(last_page_with_[index], page_count_) != page_count_ ? 1 : 0;
      }
      of_page_->Update(distinct.data(), count, nulls);
    }
    metadata_.column_index.AddPage(Encoded(*of_page_), {});
    of_chunk_->Merge(*of_page_);
  }

  parquet::EncodedStatistics Encoded(Statistics& statistics) const {
    parquet::EncodedStatistics encoded = statistics.Encode();
    encoded.ApplyStatSizeLimits(parquet::DEFAULT_MAX_STATISTICS_SIZE);
    encoded.set_is_signed(column_.sort_order() == parquet::SortOrder::SIGNED);
    return encoded;
  }

  const LeafValues& leaf_;
  const WriterOptions& options_;
  const parquet::ColumnDescriptor& column_;
  PageWriter& pages_;
  const ChunkMetadata& metadata_;
  Levels definitions_;
  Levels repetitions_;
  int index_width_;
  const Value* plain_ = nullptr;  // Those of LeafValues::plain.
  std::vector<Value> located_;
  std::vector<std::int32_t> last_page_with_;  // For each value of the dictionary.
  std::shared_ptr<Statistics> of_page_ = parquet::MakeStatistics<Physical>(&column_);
  std::shared_ptr<Statistics> of_chunk_ = parquet::MakeStatistics<Physical>(&column_);

  std::int64_t levels_written_ = 0;
  std::int64_t values_written_ = 0;
  std::int32_t page_count_ = 0;
  std::int64_t bytes_ = 0;
  ByteBuffer levels_;
  ByteBuffer packed_;
  std::vector<std::string_view> parts_;
};

}  // namespace

std::int64_t WriteChunk(const LeafValues& leaf, std::int64_t rows, const WriterOptions& options,
                        PageWriter& pages, const ChunkMetadata& metadata) {
  const auto write = [&]<typename Physical>(Physical) {
    return ChunkWriter<Physical>(leaf, options, pages, metadata).Write(rows);
  };
  switch (leaf.column().physical_type()) {
    case parquet::Type::BOOLEAN:
      return write(parquet::BooleanType());
    case parquet::Type::INT32:
      return write(parquet::Int32Type());
    case parquet::Type::INT64:
      return write(parquet::Int64Type());
    case parquet::Type::FLOAT:
      return write(parquet::FloatType());
    case parquet::Type::DOUBLE:
      return write(parquet::DoubleType());
    case parquet::Type::BYTE_ARRAY:
      return write(parquet::ByteArrayType());
    default:
      return write(parquet::FLBAType());
  }
}

}  // namespace mwhist::iceberg::encode
