#include "iceberg/spec/compression.h"

#include <arrow/util/compression.h>
#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "base/arrow_status.h"

namespace mwhist::iceberg {
namespace {

using arrow::util::Codec;

const std::uint8_t* Raw(std::string_view bytes) {
  return reinterpret_cast<const std::uint8_t*>(bytes.data());
}
std::uint8_t* Writable(std::string& bytes) { return reinterpret_cast<std::uint8_t*>(bytes.data()); }

Error TooLarge() {
  return Unsupported("it holds more than the limit of {} MiB", kMaxMetadataBytes >> 20);
}

std::unique_ptr<Codec> DeflateCodec() {
  arrow::util::GZipCodecOptions options;
  options.gzip_format = arrow::util::GZipFormat::DEFLATE;
  options.compression_level = 1;
  return Unwrap(Codec::Create(arrow::Compression::GZIP, options));
}

std::string DecompressStream(Codec& codec, std::string_view bytes, std::size_t limit) {
  const auto stream = Unwrap(codec.MakeDecompressor());
  std::string plain;
  std::size_t size = 0;
  while (!stream->IsFinished()) {
    if (size == plain.size()) {
      plain.resize(std::min(limit + 1, std::max(2 * size, (8 * bytes.size()) + 1024)));
    }
    const auto step = Unwrap(stream->Decompress(std::ssize(bytes), Raw(bytes), plain.size() - size,
                                                Writable(plain) + size));
    if (step.bytes_read == 0 && step.bytes_written == 0 && !stream->IsFinished()) {
      throw Failure("compressed data is cut off");
    }
    bytes.remove_prefix(step.bytes_read);
    size += step.bytes_written;
    if (size > limit) throw TooLarge();
  }
  plain.resize(size);
  return plain;
}

// Snappy starts with the plain size, and Avro adds the plain bytes' CRC-32.
std::string DecompressSnappy(std::string_view bytes, std::size_t limit) {
  std::uint32_t checksum = 0;
  if (bytes.size() <= sizeof checksum) throw Failure("compressed data is cut off");
  std::memcpy(&checksum, bytes.end() - sizeof checksum, sizeof checksum);
  bytes.remove_suffix(sizeof checksum);
  std::size_t size = 0;
  for (std::size_t i = 0; i < std::min<std::size_t>(5, bytes.size()); ++i) {
    size |= (Raw(bytes)[i] & std::size_t{0x7f}) << (7 * i);
    if (Raw(bytes)[i] < 0x80) break;
  }
  if (size > limit) throw TooLarge();
  constexpr std::size_t kMaxRatio = 32;
  if (size > kMaxRatio * bytes.size()) throw Failure("compressed data is cut off");
  std::string plain(size, '\0');
  Unwrap(Unwrap(Codec::Create(arrow::Compression::SNAPPY))
             ->Decompress(std::ssize(bytes), Raw(bytes), size, Writable(plain)));
  if (::crc32_z(0, Raw(plain), size) != std::byteswap(checksum)) {
    throw Failure("a block fails its checksum");
  }
  return plain;
}

}  // namespace

std::string Decompress(std::string_view codec, std::string_view bytes, std::size_t limit) {
  if (codec == "deflate") return DecompressStream(*DeflateCodec(), bytes, limit);
  if (codec == "snappy") return DecompressSnappy(bytes, limit);
  if (codec == "gzip" || codec == "zstandard") {
    const auto type = codec == "gzip" ? arrow::Compression::GZIP : arrow::Compression::ZSTD;
    return DecompressStream(*Unwrap(Codec::Create(type)), bytes, limit);
  }
  if (codec != "null") throw Unsupported("the compression `{}` is not supported", codec);
  if (bytes.size() > limit) throw TooLarge();
  return std::string(bytes);
}

std::string Deflate(std::string_view bytes) {
  const auto codec = DeflateCodec();
  std::string packed(codec->MaxCompressedLen(std::ssize(bytes), Raw(bytes)), '\0');
  packed.resize(
      Unwrap(codec->Compress(std::ssize(bytes), Raw(bytes), std::ssize(packed), Writable(packed))));
  return packed;
}

}  // namespace mwhist::iceberg
