#include "iceberg/parquet/point/page_decoder.h"

#include <arrow/util/compression.h>
#include <zlib.h>
#include <zstd.h>

#include <bit>
#include <memory>
#include <utility>

#include "base/arrow_status.h"

namespace mwhist::iceberg::point {
namespace {

// Values of parquet.thrift's enums.
constexpr std::int64_t kUncompressed = 0, kSnappy = 1, kGzip = 2, kZstd = 6;
constexpr std::int64_t kDataPage = 0, kDictionaryPage = 2;
constexpr std::int64_t kPlain = 0, kPlainDictionary = 2, kRle = 3, kRleDictionary = 8;

constexpr std::int64_t kLargestPage = std::int64_t{1} << 30;
// That of zstd, which goes furthest: a block of 128 KB from four bytes.
constexpr std::int64_t kGreatestExpansion = 32 << 10;
// A few bytes can stand for billions of elements, which the library holds more compactly.
constexpr std::size_t kLongestList = 1 << 16;

struct Page {
  std::int64_t type = -1;
  std::int64_t values = 0;
  std::int64_t encoding = -1;
  std::int64_t definition_encoding = -1;
  std::int64_t repetition_encoding = -1;
  std::string_view body;
};

// Decompressors are kept: making one costs more than a small page does.
void Decompress(std::int64_t codec, std::string_view from, char* into, std::int64_t size) {
  if (codec == kZstd) {
    thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> kContext(
        ZSTD_createDCtx(), ZSTD_freeDCtx);
    Expect(kContext && std::cmp_equal(size, ZSTD_decompressDCtx(kContext.get(), into, size,
                                                                from.data(), from.size())));
    return;
  }
  Expect(codec == kSnappy || codec == kGzip);
  using arrow::util::Codec;
  thread_local const auto kSnappyCodec = Unwrap(Codec::Create(arrow::Compression::SNAPPY));
  thread_local const auto kGzipCodec = Unwrap(Codec::Create(arrow::Compression::GZIP));
  Expect((codec == kSnappy ? kSnappyCodec : kGzipCodec)
             ->Decompress(std::ssize(from), reinterpret_cast<const std::uint8_t*>(from.data()),
                          size, reinterpret_cast<std::uint8_t*>(into))
             .ValueOr(-1) == size);
}

Page Unpack(std::string_view path, std::string_view bytes, std::int64_t codec, ByteBuffer& memory) {
  Page page;
  std::int64_t size = 0;
  std::int64_t stored_size = 0;
  std::optional<std::uint32_t> checksum;
  ThriftReader thrift(bytes);
  thrift.Struct([&](std::int64_t id) {
    if (id >= 1 && id <= 3) {
      (id == 1 ? page.type : id == 2 ? size : stored_size) = thrift.Int32();
    } else if (id == 4) {
      checksum = static_cast<std::uint32_t>(thrift.Int32());
    } else if (id == 5 || id == 7) {
      thrift.Struct([&](std::int64_t field) {
        if (field == 1 || field == 2) {
          (field == 1 ? page.values : page.encoding) = thrift.Int32();
        } else if (id == 5 && (field == 3 || field == 4)) {
          (field == 3 ? page.definition_encoding : page.repetition_encoding) = thrift.Int32();
        } else {
          thrift.Skip();
        }
      });
    } else {
      thrift.Skip();
    }
  });
  Expect((page.type == kDataPage || page.type == kDictionaryPage) && page.values >= 0 &&
         size >= 0 && size <= kLargestPage);
  page.body = ByteReader(thrift.rest()).Bytes(stored_size);
  // Fetched rows are written again, and damage to them would then pass every later check.
  if (checksum &&
      checksum != crc32_z(0, reinterpret_cast<const Bytef*>(page.body.data()), page.body.size())) {
    throw Corrupt("{}: a page fails its checksum", path);
  }
  if (codec != kUncompressed) {
    Expect(size <= kGreatestExpansion * stored_size);
    memory.Clear();
    Decompress(codec, page.body, memory.Extend(size), size);
    page.body = memory.view();
  }
  return page;
}

}  // namespace

void PageDecoder::OpenChunk(std::string_view path, const Leaf& leaf, std::int64_t codec,
                            std::string_view dictionary_page) {
  path_ = path;
  leaf_ = leaf;
  width_ = leaf.width();
  codec_ = codec;
  dictionary_page_ = dictionary_page;
  dictionary_.reset();
  entries_.clear();
}

void PageDecoder::OpenPage(std::string_view page, std::int64_t rows) {
  const Page unpacked = Unpack(path_, page, codec_, page_memory_);
  Expect(unpacked.type == kDataPage);
  levels_left_ = unpacked.values;
  present_ = next_bit_ = 0;
  plain_ = ByteReader(unpacked.body);
  std::int64_t rows_held = unpacked.values;
  if (leaf_.repeated()) {
    Expect(unpacked.repetition_encoding == kRle);
    repetitions_ = HybridReader(plain_.Counted(), 1);
    rows_held = HybridReader(repetitions_).Count(unpacked.values, 0);
    Expect(repetitions_.Next() == 0);
  }
  // No checksum covers the offset index, and a wrong row in it would shift the page's values.
  Expect(rows_held == rows);
  if (leaf_.value_level > 0) {
    Expect(unpacked.definition_encoding == kRle);
    definitions_ = HybridReader(plain_.Counted(), std::bit_width(leaf_.value_level));
  }
  indices_.reset();
  if (unpacked.encoding == kPlain) return;
  Expect((unpacked.encoding == kPlainDictionary || unpacked.encoding == kRleDictionary) &&
         leaf_.physical != Physical::kBoolean);
  // A page of NULLs alone may end before the width of its indices.
  const int bit_width = plain_.rest().empty() ? 0 : plain_.Byte();
  indices_.emplace(plain_.rest(), bit_width);
}

std::int64_t PageDecoder::PassRows(std::int64_t rows) {
  std::int64_t levels = rows;
  if (leaf_.repeated()) levels = repetitions_.PassZeros(rows, levels_left_ - 1);
  Assert(levels <= levels_left_ && levels_left_ > 0, "the rows passed are within the page");
  levels_left_ -= levels;
  return levels;
}

void PageDecoder::SkipRows(std::int64_t rows) {
  Assert(rows >= 0 && present_ == 0, "rows are skipped forwards, and not within a run");
  if (rows == 0) return;
  std::int64_t values = PassRows(rows);
  if (leaf_.value_level > 0) values = definitions_.Count(values, leaf_.value_level);
  if (indices_) {
    indices_->Skip(values);
  } else if (leaf_.physical == Physical::kBoolean) {
    next_bit_ += values;
  } else if (width_ > 0) {
    plain_.Bytes(values * width_);
  } else {
    for (; values > 0; --values) plain_.Counted();
  }
}

PageDecoder::Run PageDecoder::NextRun(std::int64_t limit) {
  Assert(!leaf_.repeated() && limit > 0, "a run is of at least one row of a flat column");
  if (present_ == 0) {
    const auto [level, rows] =
        leaf_.value_level > 0 ? definitions_.NextRun(limit) : HybridReader::Run{0, limit};
    PassRows(rows);
    if (level != leaf_.value_level) return {std::nullopt, rows};
    present_ = rows;
  }
  const Run run = NextValues(std::min(present_, limit));
  present_ -= run.rows;
  return run;
}

bool PageDecoder::NextList(std::vector<std::optional<std::string_view>>& elements) {
  elements.clear();
  Assert(leaf_.repeated() && levels_left_ > 0, "the page has another list");
  const auto continues = [&] { return --levels_left_ > 0 && repetitions_.Next() != 0; };
  std::uint32_t level = definitions_.Next();
  if (level < leaf_.element_level) {
    Expect(!continues());
    return level + 1 == leaf_.element_level;
  }
  while (true) {
    Expect(level >= leaf_.element_level && level <= leaf_.value_level &&
           elements.size() < kLongestList);
    elements.push_back(level == leaf_.value_level ? NextValues(1).value : std::nullopt);
    if (!continues()) return true;
    level = definitions_.Next();
  }
}

PageDecoder::Run PageDecoder::NextValues(std::int64_t limit) {
  if (indices_) {
    const auto [index, count] = indices_->NextRun(limit);
    return {Lookup(index), count};
  }
  if (leaf_.physical != Physical::kBoolean) {
    return {width_ > 0 ? plain_.Bytes(width_) : plain_.Counted(), 1};
  }
  constexpr std::string_view kFalseThenTrue("\0\1", 2);
  const std::int64_t bit = next_bit_++;
  Expect(bit / 8 < std::ssize(plain_.rest()));
  return {kFalseThenTrue.substr((plain_.rest()[bit / 8] >> (bit % 8)) & 1, 1), 1};
}

std::string_view PageDecoder::Lookup(std::uint32_t index) {
  if (!dictionary_) {
    const Page page = Unpack(path_, dictionary_page_, codec_, dictionary_memory_);
    Expect(page.type == kDictionaryPage &&
           (page.encoding == kPlain || page.encoding == kPlainDictionary));
    dictionary_.emplace(page.body);
    dictionary_size_ = page.values;
  }
  Expect(std::cmp_less(index, dictionary_size_));
  if (width_ > 0) {
    ByteReader values = *dictionary_;
    values.Bytes(index * width_);
    return values.Bytes(width_);
  }
  while (entries_.size() <= index) entries_.push_back(dictionary_->Counted());
  return entries_[index];
}

}  // namespace mwhist::iceberg::point
