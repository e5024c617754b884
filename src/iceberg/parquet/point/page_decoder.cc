#include "iceberg/parquet/point/page_decoder.h"

#include <libdeflate.h>

#include <bit>
#include <utility>

namespace mwhist::iceberg::point {
namespace {

// Values of parquet.thrift's enums.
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
  // If set, the body has only the levels, and these have the values, of that size.
  std::string_view frames;
  std::int64_t frames_size = 0;
};

Page Unpack(const StoredChunk& chunk, std::string_view bytes, bool has_levels, ByteBuffer& memory) {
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
  if (checksum && checksum != libdeflate_crc32(0, page.body.data(), page.body.size())) {
    throw Corrupt("{}: a page fails its checksum", chunk.path);
  }
  if (chunk.codec == kUncompressed) return page;
  Expect(size <= kGreatestExpansion * stored_size);
  if (chunk.is_ours && chunk.codec == kZstd) {
    if (const Frame first = Frame::First(page.body); first.stored.size() < page.body.size()) {
      const Frame levels = has_levels ? first : Frame();
      Expect(levels.size <= size);
      page.frames = page.body.substr(levels.stored.size());
      page.frames_size = size - levels.size;
      page.body = levels.stored;
      size = levels.size;
      if (!has_levels) return page;
    }
  }
  memory.Clear();
  Decompress(chunk.codec, page.body, memory.Extend(size), size);
  page.body = memory.view();
  return page;
}

// `rest` is what follows the levels.
void OpenValues(const Page& page, std::string_view rest, std::int64_t count, std::size_t width,
                PlainValues& values) {
  if (page.frames.empty()) return values.Open(rest, count, width);
  Expect(rest.empty());
  values.OpenFrames(page.frames, page.frames_size, count, width);
}

}  // namespace

void PageDecoder::OpenChunk(const StoredChunk& chunk, const Leaf& leaf) {
  chunk_ = chunk;
  leaf_ = leaf;
  has_dictionary_ = false;
}

void PageDecoder::OpenPage(std::string_view bytes, std::int64_t rows) {
  const Page page = Unpack(chunk_, bytes, leaf_.value_level > 0, page_memory_);
  Expect(page.type == kDataPage);
  levels_left_ = page.values;
  next_value_ = 0;
  ByteReader body(page.body);
  std::int64_t rows_held = page.values;
  if (leaf_.repeated()) {
    Expect(page.repetition_encoding == kRle);
    repetitions_ = HybridReader(body.Counted(), 1);
    rows_held = HybridReader(repetitions_).Count(page.values, 0);
    Expect(repetitions_.Next() == 0);
  }
  // No checksum covers the offset index, and a wrong row in it would shift the page's values.
  Expect(rows_held == rows);
  if (leaf_.value_level > 0) {
    Expect(page.definition_encoding == kRle);
    definitions_ = HybridReader(body.Counted(), std::bit_width(leaf_.value_level));
  }
  indices_.reset();
  if (page.encoding == kPlain && leaf_.physical != Physical::kBoolean) {
    const std::int64_t count =
        leaf_.value_level > 0 ? HybridReader(definitions_).Count(page.values, leaf_.value_level)
                              : page.values;
    return OpenValues(page, body.rest(), count, leaf_.width(), plain_);
  }
  Expect(page.frames.empty());
  booleans_ = body.rest();
  if (page.encoding == kPlain) return;
  Expect((page.encoding == kPlainDictionary || page.encoding == kRleDictionary) &&
         leaf_.physical != Physical::kBoolean);
  // A page of NULLs alone may end before the width of its indices.
  const int bit_width = body.rest().empty() ? 0 : body.Byte();
  indices_.emplace(body.rest(), bit_width);
}

std::int64_t PageDecoder::PassRows(std::int64_t rows) {
  std::int64_t levels = rows;
  if (leaf_.repeated()) levels = repetitions_.PassZeros(rows, levels_left_ - 1);
  Assert(levels <= levels_left_ && levels_left_ > 0, "the rows passed are within the page");
  levels_left_ -= levels;
  return levels;
}

void PageDecoder::SkipRows(std::int64_t rows) {
  Assert(rows >= 0, "rows are skipped forwards");
  if (rows == 0) return;
  std::int64_t values = PassRows(rows);
  if (leaf_.value_level > 0) values = definitions_.Count(values, leaf_.value_level);
  if (indices_) {
    indices_->Skip(values);
  } else {
    next_value_ += values;
  }
}

std::optional<std::string_view> PageDecoder::NextValue() {
  Assert(!leaf_.repeated(), "a lone value is of a flat column");
  PassRows(1);
  if (leaf_.value_level > 0 && definitions_.Next() != leaf_.value_level) return std::nullopt;
  return NextPresent();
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
    elements.push_back(level == leaf_.value_level ? std::optional(NextPresent()) : std::nullopt);
    if (!continues()) return true;
    level = definitions_.Next();
  }
}

std::string_view PageDecoder::NextPresent() {
  if (indices_) return Lookup(indices_->Next());
  const std::int64_t number = next_value_++;
  if (leaf_.physical != Physical::kBoolean) return plain_.At(number);
  constexpr std::string_view kFalseThenTrue("\0\1", 2);
  Expect(number / 8 < std::ssize(booleans_));
  return kFalseThenTrue.substr((booleans_[number / 8] >> (number % 8)) & 1, 1);
}

void PageDecoder::OpenDictionary() {
  const Page page = Unpack(chunk_, chunk_.dictionary_page, false, dictionary_memory_);
  Expect(page.type == kDictionaryPage &&
         (page.encoding == kPlain || page.encoding == kPlainDictionary));
  OpenValues(page, page.body, page.values, leaf_.width(), dictionary_);
  has_dictionary_ = true;
}

}  // namespace mwhist::iceberg::point
