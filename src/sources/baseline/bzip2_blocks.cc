#include "sources/baseline/bzip2_blocks.h"

#include <arrow/util/compression.h>

#include <array>
#include <bit>
#include <string_view>
#include <utility>

#include "base/arrow_status.h"
#include "sources/baseline/bzip2_decoder.h"

namespace mwhist::sources {
namespace {

// A stream is a header, blocks, and an end padded to a whole byte. A block and an end each open
// with their mark and a checksum.
constexpr std::string_view kHeader = "BZh9";
constexpr std::uint64_t kBlockMark = 0x3141'5926'5359;
constexpr std::uint64_t kEndMark = 0x1772'4538'5090;
constexpr std::size_t kMarkBits = 48;
constexpr std::size_t kChecksumBits = 32;

constexpr std::size_t kReadBytes = std::size_t{256} << 10;
// 900,000 symbols of at most 20 bits, and their tables.
constexpr std::size_t kMaxBlockBytes = std::size_t{3} << 20;
// One chance mark is expected in some 17 TB.
constexpr int kMaxChanceMarksInBlock = 3;

Error Damaged() { return BadInput("the file is truncated or corrupt; fetch it again"); }

// Up to 56 bits. Those past the end read as 0.
std::uint64_t BitsAt(std::string_view bytes, std::size_t first, std::size_t count) {
  std::uint64_t window = 0;
  for (std::size_t at = first / 8; at < (first / 8) + 8; ++at) {
    window = (window << 8) | (at < bytes.size() ? static_cast<std::uint8_t>(bytes[at]) : 0U);
  }
  return (window << (first % 8)) >> (64 - count);
}

// For each value of a mark's `nth` byte, the bits of its first byte at which it may start.
consteval std::array<std::uint8_t, 256> StartsByByte(std::size_t nth) {
  std::array<std::uint8_t, 256> starts{};
  for (const std::uint64_t mark : {kBlockMark, kEndMark}) {
    for (std::size_t bit = 0; bit < 8; ++bit) {
      starts[(mark >> (kMarkBits - (8 * (nth + 1)) + bit)) & 0xff] |= 1U << bit;
    }
  }
  return starts;
}

std::optional<std::size_t> FindMark(std::string_view bytes, std::size_t from_bit) {
  static constexpr auto kBySecond = StartsByByte(1);
  static constexpr auto kByThird = StartsByByte(2);
  for (std::size_t at = from_bit / 8; at + (kMarkBits / 8) <= bytes.size(); ++at) {
    unsigned starts = kBySecond[static_cast<std::uint8_t>(bytes[at + 1])] &
                      kByThird[static_cast<std::uint8_t>(bytes[at + 2])];
    for (; starts != 0; starts &= starts - 1) {
      const std::size_t bit = (at * 8) + std::countr_zero(starts);
      if (bit < from_bit || bit + kMarkBits > bytes.size() * 8) continue;
      const std::uint64_t found = BitsAt(bytes, bit, kMarkBits);
      if (found == kBlockMark || found == kEndMark) return bit;
    }
  }
  return std::nullopt;
}

bool OpensWith(const Bzip2Piece& piece, std::uint64_t mark) {
  return piece.end_bit >= piece.first_bit + kMarkBits + kChecksumBits &&
         BitsAt(piece.bytes, piece.first_bit, kMarkBits) == mark;
}

std::uint32_t Checksum(const Bzip2Piece& piece) {
  return BitsAt(piece.bytes, piece.first_bit + kMarkBits, kChecksumBits);
}

// A stream of this one block, whose checksum is then also the stream's.
std::string AsStream(const Bzip2Piece& block) {
  const std::size_t bits = block.end_bit - block.first_bit;
  std::string stream(kHeader);
  stream.resize(kHeader.size() + ((bits + kMarkBits + kChecksumBits + 7) / 8));
  char* const out = stream.data() + kHeader.size();
  const auto* const in = reinterpret_cast<const std::uint8_t*>(block.bytes.c_str());
  for (std::size_t at = 0; at < bits / 8; ++at) {
    out[at] = static_cast<char>(((in[at] << 8) | in[at + 1]) >> (8 - block.first_bit));
  }
  std::size_t written = bits / 8 * 8;
  const auto write = [&](std::uint64_t value, std::size_t count) {
    for (; count > 0; --count, ++written) {
      const std::uint64_t bit = ((value >> (count - 1)) & 1) << (7 - (written % 8));
      out[written / 8] = static_cast<char>(static_cast<std::uint8_t>(out[written / 8]) | bit);
    }
  };
  write(BitsAt(block.bytes, block.end_bit - 8, 8), bits % 8);
  write(kEndMark, kMarkBits);
  write(Checksum(block), kChecksumBits);
  return stream;
}

std::optional<std::string> UnpackByLibrary(const Bzip2Piece& block) {
  const std::string stream = AsStream(block);
  const auto codec = Unwrap(arrow::util::Codec::Create(arrow::Compression::BZ2));
  const auto decompressor = Unwrap(codec->MakeDecompressor());
  std::string content;
  std::int64_t read = 0;
  std::int64_t written = 0;
  while (!decompressor->IsFinished()) {
    constexpr std::int64_t kUsualContentBytes = std::int64_t{1280} << 10;
    if (written == std::ssize(content)) content.resize(std::max(kUsualContentBytes, 2 * written));
    const auto step = decompressor->Decompress(
        std::ssize(stream) - read, reinterpret_cast<const std::uint8_t*>(stream.data()) + read,
        std::ssize(content) - written, reinterpret_cast<std::uint8_t*>(content.data()) + written);
    if (!step.ok() || step->bytes_read + step->bytes_written == 0) return std::nullopt;
    read += step->bytes_read;
    written += step->bytes_written;
  }
  // A damaged block may be followed by a damaged mark and so hold the stream's end as well.
  if (read != std::ssize(stream)) return std::nullopt;
  content.resize(written);
  return content;
}

}  // namespace

Bzip2Splitter::Bzip2Splitter(Reader read) : read_(std::move(read)), start_bit_(kHeader.size() * 8) {
  while (buffer_.size() <= kHeader.size()) {
    if (!ReadMore()) throw Damaged();
  }
}

bool Bzip2Splitter::ReadMore() {
  const std::size_t size = buffer_.size();
  buffer_.resize(size + kReadBytes);
  buffer_.resize(size + read_({buffer_.data() + size, kReadBytes}));
  return buffer_.size() > size;
}

Bzip2Piece Bzip2Splitter::Next() {
  std::optional<std::size_t> mark = FindMark(buffer_, start_bit_ + 1);
  while (!mark) {
    buffer_.erase(0, start_bit_ / 8);
    start_bit_ %= 8;
    if (buffer_.size() > kMaxBlockBytes) throw Damaged();
    const std::size_t searched =
        std::max(buffer_.size() * 8, start_bit_ + kMarkBits + 1) - kMarkBits;
    if (!ReadMore()) break;
    mark = FindMark(buffer_, searched);
  }
  const std::size_t end_bit = mark.value_or(buffer_.size() * 8);
  const std::size_t first_byte = start_bit_ / 8;
  return {.bytes = buffer_.substr(first_byte, ((end_bit + 7) / 8) - first_byte),
          .first_bit = std::exchange(start_bit_, end_bit) % 8,
          .end_bit = end_bit - (first_byte * 8),
          .last = !mark};
}

std::optional<std::string> UnpackBlock(const Bzip2Piece& piece) {
  if (!OpensWith(piece, kBlockMark)) return std::nullopt;
  // Hadoop randomises a block that is slow to sort, and only libbz2 has the table to undo that.
  const bool is_randomised =
      BitsAt(piece.bytes, piece.first_bit + kMarkBits + kChecksumBits, 1) != 0;
  if (is_randomised) return UnpackByLibrary(piece);
  return DecodeBzip2Block(piece.bytes, piece.first_bit + kMarkBits, piece.end_bit);
}

bool Bzip2Joiner::EndsStream(const Bzip2Piece& piece) const {
  if (!OpensWith(piece, kEndMark) || Checksum(piece) != stream_checksum_) return false;
  const std::string_view rest =
      std::string_view(piece.bytes).substr((piece.first_bit + kMarkBits + kChecksumBits + 7) / 8);
  if (piece.last) return rest.empty();
  return rest.size() == kHeader.size() && rest.starts_with(kHeader.substr(0, 3));
}

std::string Bzip2Joiner::Add(Bzip2Piece piece, std::optional<std::string> content) {
  if (unfinished_) {
    const std::size_t whole_bytes = unfinished_->end_bit / 8;
    piece.bytes.insert(0, unfinished_->bytes, 0, whole_bytes);
    piece.first_bit = unfinished_->first_bit;
    piece.end_bit += whole_bytes * 8;
    unfinished_.reset();
    content = UnpackBlock(piece);
  }
  if (content && !piece.last) {
    stream_checksum_ = std::rotl(stream_checksum_, 1) ^ Checksum(piece);
    cuts_in_unfinished_ = 0;
    return *std::move(content);
  }
  if (EndsStream(piece)) {
    stream_checksum_ = 0;
    cuts_in_unfinished_ = 0;
    return {};
  }
  if (piece.last || ++cuts_in_unfinished_ > kMaxChanceMarksInBlock) throw Damaged();
  unfinished_ = std::move(piece);
  return {};
}

}  // namespace mwhist::sources
