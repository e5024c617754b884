#include "iceberg/parquet/parquet_footer.h"

#include <arrow/buffer.h>
#include <parquet/metadata.h>
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "iceberg/parquet/byte_buffer.h"
#include "iceberg/parquet/parquet_errors.h"
#include "io/uri.h"

namespace mwhist::iceberg {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kChecksumMark = "mwhist\0\1"sv;
constexpr std::int64_t kChecksumBytes = 16;
// The footer's length, and `PAR1`.
constexpr std::int64_t kTrailerBytes = 8;
// Over a network, one request should mostly be enough.
constexpr std::int64_t kRemoteGuessBytes = 64 << 10;

std::string ChecksumOf(std::string_view footer) {
  const auto hash = std::bit_cast<std::array<char, 8>>(XXH3_64bits(footer.data(), footer.size()));
  return std::string(kChecksumMark).append(hash.data(), hash.size());
}

struct FooterBytes {
  std::string bytes;
  bool has_checksum = false;
};

FooterBytes ReadVerified(arrow::io::RandomAccessFile& input, const std::string& path) {
  const std::int64_t size = Unwrap(input.GetSize(), path);
  const auto last = [&](std::int64_t wanted) {
    const std::int64_t length = std::min(wanted, size);
    return Unwrap(input.ReadAt(size - length, length), path);
  };
  auto buffer = last(io::IsRemote(path) ? kRemoteGuessBytes : kTrailerBytes);
  std::string_view tail(*buffer);
  if (tail.ends_with("PARE")) throw Unsupported("{} is encrypted, which is not supported", path);
  const std::int64_t length = std::ssize(tail) >= kTrailerBytes && tail.ends_with("PAR1")
                                  ? Load<std::uint32_t>(tail.data() + tail.size() - kTrailerBytes)
                                  : size;
  if (length + kTrailerBytes >= size) {
    throw Corrupt("{} is not a whole Parquet file: its footer is missing or damaged", path);
  }
  if (const std::int64_t needed = kChecksumBytes + length + kTrailerBytes;
      needed > buffer->size()) {
    buffer = last(needed);
    tail = std::string_view(*buffer);
  }
  const std::string_view before = tail.substr(0, tail.size() - kTrailerBytes - length);
  FooterBytes footer{std::string(tail.substr(before.size(), length))};
  footer.has_checksum = std::ssize(before) >= kChecksumBytes &&
                        before.substr(before.size() - kChecksumBytes).starts_with(kChecksumMark);
  if (footer.has_checksum && !before.ends_with(ChecksumOf(footer.bytes))) {
    throw Corrupt("{} is damaged: its footer fails its checksum", path);
  }
  return footer;
}

// parquet-java 1.11.0, which Hive shipped, gave a map's entries the logical type UNKNOWN, and the
// library refuses the file. Other writers say MAP or nothing. Returns whether there were any.
bool CorrectMapEntries(std::string& footer) {
  // In Thrift's compact form: two children, MAP_KEY_VALUE, and the logical type.
  constexpr std::string_view kUnknown = "\x15\x04\x15\x04\x4c\xbc\0\0"sv;
  constexpr std::string_view kMap = "\x15\x04\x15\x04\x4c\x2c\0\0"sv;
  const bool found = footer.contains(kUnknown);
  for (std::size_t at = 0; (at = footer.find(kUnknown, at)) != std::string::npos;) {
    footer.replace(at, kMap.size(), kMap);
  }
  return found;
}

}  // namespace

ParquetFooter ReadParquetFooter(arrow::io::RandomAccessFile& input, const std::string& path) {
  FooterBytes footer = ReadVerified(input, path);
  const auto parse = [&] {
    return Decoding(path, [&] {
      auto length = static_cast<std::uint32_t>(footer.bytes.size());
      return ParquetFooter{parquet::FileMetaData::Make(footer.bytes.data(), &length),
                           footer.has_checksum};
    });
  };
  try {
    return parse();
  } catch (const Error&) {
    if (!CorrectMapEntries(footer.bytes)) throw;
    return parse();
  }
}

bool VerifyParquetFooter(arrow::io::RandomAccessFile& input, const std::string& path) {
  return ReadVerified(input, path).has_checksum;
}

arrow::Status ChecksummedOutput::Write(const void* data, std::int64_t size) {
  if (!held_) return file_->Write(data, size);
  held_->append(static_cast<const char*>(data), size);
  return arrow::Status::OK();
}

arrow::Result<std::int64_t> ChecksummedOutput::Tell() const {
  ARROW_ASSIGN_OR_RAISE(const std::int64_t written, file_->Tell());
  return written + (held_ ? std::ssize(*held_) : 0);
}

void ChecksummedOutput::WriteHeld() {
  std::string bytes = std::exchange(held_, std::nullopt).value();
  Assert(bytes.ends_with("PAR1"), "closing the writer wrote a footer");
  const std::size_t end = bytes.size() - kTrailerBytes;
  const std::size_t length = Load<std::uint32_t>(bytes.data() + end);
  bytes.insert(end - length, ChecksumOf(std::string_view(bytes).substr(end - length, length)));
  PARQUET_THROW_NOT_OK(file_->Write(bytes));
}

}  // namespace mwhist::iceberg
