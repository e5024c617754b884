#include "iceberg/parquet/encode/page_writer.h"

#include <arrow/io/interfaces.h>
#include <arrow/util/compression.h>
#include <libdeflate.h>
#include <parquet/exception.h>
#define ZSTD_STATIC_LINKING_ONLY  // Only for the name of a parameter.
#include <zstd.h>

#include <map>
#include <utility>

#include "base/arrow_status.h"
#include "iceberg/parquet/encode/hybrid_writer.h"

namespace mwhist::iceberg::encode {
namespace {

constexpr int kDefaultZstdLevel = 1;
struct ZstdSettings {
  int level = 0;
  bool forces_huffman = false;
};
// Below level 0, zstd builds no Huffman code, so such a page is mostly stored as it is.
constexpr ZstdSettings kForDensePage = {.level = -20};
// With hardly a search for repeats, zstd packs thrice and unpacks nearly twice as fast. That is
// worth this much more room, which is all that hashes, times and most names need.
constexpr ZstdSettings kHuffmanAlone = {.level = -1000, .forces_huffman = true};
constexpr double kMostGrowth = 1.15;

constexpr int kDefaultGzipLevel = 6;  // Arrow's own default is the slowest.

// Snappy stands in for lz4. Parquet has two kinds of that: DuckDB reads only one, and Spark 3.2
// only the other.
arrow::Compression::type CodecNamed(const std::string& name) {
  static const std::map<std::string, arrow::Compression::type> kCodecs = {
      {"zstd", arrow::Compression::ZSTD},     {"snappy", arrow::Compression::SNAPPY},
      {"gzip", arrow::Compression::GZIP},     {"lz4", arrow::Compression::SNAPPY},
      {"brotli", arrow::Compression::BROTLI}, {"uncompressed", arrow::Compression::UNCOMPRESSED},
  };
  const auto found = kCodecs.find(name);
  if (found != kCodecs.end()) return found->second;
  throw Failure(
      "the table's write.parquet.compression-codec is '{}'. Set it to zstd, snappy, gzip, "
      "brotli or uncompressed.",
      name);
}

// The context is kept: making one costs more than a frame does.
void PutFrame(std::string_view bytes, ZstdSettings settings, ByteBuffer& into) {
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> kContext(
      ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!kContext) throw std::bad_alloc();
  ZSTD_CCtx_reset(kContext.get(), ZSTD_reset_session_and_parameters);
  ZSTD_CCtx_setParameter(kContext.get(), ZSTD_c_compressionLevel, settings.level);
  // A library without this parameter makes a larger frame, which then loses its trial.
  if (settings.forces_huffman)
    ZSTD_CCtx_setParameter(kContext.get(), ZSTD_c_literalCompressionMode, ZSTD_ps_enable);
  // Many engines ignore Parquet's checksums, but all verify zstd's.
  ZSTD_CCtx_setParameter(kContext.get(), ZSTD_c_checksumFlag, 1);
  const std::size_t room = ZSTD_compressBound(bytes.size());
  const std::size_t size =
      ZSTD_compress2(kContext.get(), into.Extend(room), room, bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw Failure("cannot compress a page: {}", ZSTD_getErrorName(size));
  into.Shorten(room - size);
}

// A PageHeader in Thrift's compact form. Numbers are those of parquet.thrift.
void PutHeader(const Page& page, std::size_t size, std::string_view body, ByteBuffer& into) {
  constexpr std::int32_t kDataPage = 0, kDictionaryPage = 2;
  constexpr std::int32_t kPlain = 0, kRle = 3, kRleDictionary = 8;
  constexpr std::uint8_t kNextInt32 = 0x15, kStruct = 0x0c, kStop = 0;
  if (!std::in_range<std::int32_t>(std::max(size, body.size()))) {
    throw Failure("a page of Parquet would be over 2 GB long");
  }
  const auto put_next = [&](auto value) {
    const auto number = static_cast<std::int32_t>(value);
    into.Put(kNextInt32);
    PutVarint((static_cast<std::uint32_t>(number) << 1) ^ static_cast<std::uint32_t>(number >> 31),
              into);
  };
  const bool is_dictionary = page.kind == Page::Kind::kDictionary;
  put_next(is_dictionary ? kDictionaryPage : kDataPage);
  put_next(size);
  put_next(body.size());
  put_next(libdeflate_crc32(0, body.data(), body.size()));
  into.Put<std::uint8_t>(((is_dictionary ? 3 : 1) << 4) | kStruct);  // Field 7 or 5.
  put_next(page.count);
  put_next(page.kind == Page::Kind::kIndices ? kRleDictionary : kPlain);
  if (!is_dictionary) {
    put_next(kRle);
    put_next(kRle);
  }
  into.Put(kStop);
  into.Put(kStop);
}

}  // namespace

PageWriter::PageWriter(const WriterOptions& options, arrow::io::OutputStream& file)
    : file_(&file),
      codec_(CodecNamed(options.codec)),
      zstd_level_(options.compression_level.value_or(kDefaultZstdLevel)) {
  using arrow::util::Codec;
  if (codec_ == arrow::Compression::ZSTD) return;
  int level =
      codec_ == arrow::Compression::GZIP ? kDefaultGzipLevel : Codec::UseDefaultCompressionLevel();
  if (Codec::SupportsCompressionLevel(codec_)) level = options.compression_level.value_or(level);
  other_codec_ = Unwrap(Codec::Create(codec_, level));
}

PageWriter::~PageWriter() = default;

std::int64_t PageWriter::position() const {
  PARQUET_ASSIGN_OR_THROW(const std::int64_t position, file_->Tell());
  return position;
}

// The first part shows what suits the others.
void PageWriter::CompressFrames(const Page& page) {
  if (!page.levels.empty()) PutFrame(page.levels, kForDensePage, body_);
  ZstdSettings settings = {zstd_level_};
  const std::size_t start = body_.size();
  PutFrame(page.parts.front(), settings, body_);
  if (zstd_level_ == kDefaultZstdLevel) {
    joined_.Clear();
    PutFrame(page.parts.front(), kHuffmanAlone, joined_);
    if (static_cast<double>(joined_.size()) <=
        kMostGrowth * static_cast<double>(body_.size() - start)) {
      settings = kHuffmanAlone;
    }
  }
  for (const std::string_view part : page.parts.subspan(1)) PutFrame(part, settings, body_);
}

void PageWriter::CompressWhole(const Page& page) {
  joined_.Clear();
  joined_.Append(page.levels);
  for (const std::string_view part : page.parts) joined_.Append(part);
  const std::string_view bytes = joined_.view();
  if (codec_ == arrow::Compression::ZSTD) {
    return PutFrame(bytes, page.is_dense ? kForDensePage : ZstdSettings{zstd_level_}, body_);
  }
  if (!other_codec_) return body_.Append(bytes);
  const auto* from = reinterpret_cast<const std::uint8_t*>(bytes.data());
  const std::int64_t room = other_codec_->MaxCompressedLen(std::ssize(bytes), from);
  auto* into = reinterpret_cast<std::uint8_t*>(body_.Extend(room));
  body_.Shorten(room - Unwrap(other_codec_->Compress(std::ssize(bytes), from, room, into)));
}

std::int64_t PageWriter::Write(const Page& page) {
  std::size_t size = page.levels.size();
  for (const std::string_view part : page.parts) size += part.size();
  body_.Clear();
  if (codec_ == arrow::Compression::ZSTD && page.parts.size() > 1) {
    CompressFrames(page);
  } else {
    CompressWhole(page);
  }
  header_.Clear();
  PutHeader(page, size, body_.view(), header_);
  PARQUET_THROW_NOT_OK(file_->Write(header_.view()));
  PARQUET_THROW_NOT_OK(file_->Write(body_.view()));
  return static_cast<std::int64_t>(header_.size() + size);
}

}  // namespace mwhist::iceberg::encode
