#include "sources/baseline/bzip2_decoder.h"

#include <libdeflate.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <exception>
#include <memory>
#include <span>
#include <utility>
#include <vector>

// bzip2 shortens runs of bytes, sorts the block's rotations and keeps each one's last byte, moves
// each byte to the front of a list and keeps where it was, and gives those places Huffman codes.

namespace mwhist::sources {
namespace {

constexpr std::size_t kMostBlockSymbols = 900'000;
constexpr int kLongestCode = 20;
constexpr std::size_t kSymbolsPerSelector = 50;

class NoBlock : public std::exception {};

void RequireOfBlock(bool holds) {
  if (!holds) [[unlikely]] {
    throw NoBlock();
  }
}

class BlockBits {
 public:
  // Reading may go on this far past the end before Check is called.
  static constexpr std::size_t kPadding = 256;

  BlockBits(const char* padded, std::size_t first, std::size_t end)
      : bytes_(padded), at_(first), end_(end) {}

  // At least the next 57, in the top bits.
  std::uint64_t Peek() const {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes_ + (at_ / 8), sizeof word);
    return std::byteswap(word) << (at_ % 8);
  }
  void Skip(int count) { at_ += count; }
  void Check() const { RequireOfBlock(at_ <= end_); }
  bool AtEnd() const { return at_ == end_; }

  std::uint32_t Read(int count) {
    const auto bits = static_cast<std::uint32_t>(Peek() >> (64 - count));
    Skip(count);
    Check();
    return bits;
  }

 private:
  const char* bytes_;
  std::size_t at_;
  std::size_t end_;
};

// Codes count up by length, and then by symbol.
class HuffmanCode {
 public:
  HuffmanCode(BlockBits& bits, std::size_t symbols) {
    std::vector<int> lengths(symbols);
    int length = static_cast<int>(bits.Read(5));
    for (int& own : lengths) {
      while (RequireOfBlock(length >= 1 && length <= kLongestCode), bits.Read(1) != 0) {
        length += bits.Read(1) != 0 ? -1 : 1;
      }
      own = length;
    }
    std::uint64_t code = 0;
    for (length = 1; length <= kLongestCode; ++length, code <<= 1) {
      first_[length] = code - by_code_.size();
      for (std::size_t symbol = 0; symbol < symbols; ++symbol) {
        if (lengths[symbol] != length) continue;
        by_code_.push_back(static_cast<std::uint16_t>(symbol));
        if (const int spare = kTableBits - length; spare >= 0 && code >> length == 0) {
          std::fill_n(&short_[code << spare], 1 << spare, (symbol << kLengthBits) | length);
        }
        ++code;
      }
      end_[length] = code;
    }
  }

  std::uint32_t Read(BlockBits& bits) const {
    const std::uint64_t next = bits.Peek();
    if (const std::uint32_t entry = short_[next >> (64 - kTableBits)]; entry != 0) [[likely]] {
      bits.Skip(static_cast<int>(entry & ((1U << kLengthBits) - 1)));
      return entry >> kLengthBits;
    }
    for (int length = kTableBits + 1; length <= kLongestCode; ++length) {
      const std::uint64_t code = next >> (64 - length);
      if (code >= end_[length]) continue;
      bits.Skip(length);
      return by_code_[code - first_[length]];
    }
    throw NoBlock();
  }

 private:
  static constexpr int kTableBits = 10;
  static constexpr int kLengthBits = 5;

  std::array<std::uint16_t, 1 << kTableBits> short_{};  // A symbol and its length, or 0.
  std::vector<std::uint16_t> by_code_;
  // For each length: what its codes exceed their places in `by_code_` by, and where they end.
  std::array<std::uint64_t, kLongestCode + 1> first_{};
  std::array<std::uint64_t, kLongestCode + 1> end_{};
};

// Bytes in the order of their last use.
class RecentBytes {
 public:
  void Add(std::uint8_t byte) { bytes_[size_++] = byte; }
  std::size_t size() const { return size_; }
  std::uint8_t front() const { return bytes_[0]; }

  std::uint8_t MoveToFront(std::size_t place) {
    const std::uint8_t byte = bytes_[place];
    if (place < sizeof(Word)) [[likely]] {
      Word first = 0;
      std::memcpy(&first, bytes_.data(), sizeof first);
      const Word later = ~Word{0xff} << (8 * place);
      first = (first & later) | ((first << 8) & ~later) | byte;
      std::memcpy(bytes_.data(), &first, sizeof first);
    } else {
      std::memmove(&bytes_[1], bytes_.data(), place);
      bytes_[0] = byte;
    }
    return byte;
  }

 private:
  using Word = __uint128_t;

  std::array<std::uint8_t, 256> bytes_{};
  std::size_t size_ = 0;
};

// Memory that a thread uses for each block. What a block does not need stays untouched.
struct BlockMemory {
  static constexpr std::size_t kLanes = 12;

  std::array<std::uint8_t, kMostBlockSymbols + 16> bytes;
  // For each rotation in sorted order: its first byte, and above that the rotation after it.
  std::array<std::uint32_t, kMostBlockSymbols> links;
  std::array<std::array<std::uint8_t, kMostBlockSymbols>, kLanes> lanes;
};

RecentBytes ReadUsedBytes(BlockBits& bits) {
  RecentBytes used;
  const std::uint32_t sixteens = bits.Read(16);
  for (std::uint32_t high = 0; high < 16; ++high) {
    const std::uint32_t ones = (sixteens >> (15 - high)) % 2 != 0 ? bits.Read(16) : 0;
    for (std::uint32_t low = 0; low < 16; ++low) {
      if ((ones >> (15 - low)) % 2 != 0) used.Add((16 * high) + low);
    }
  }
  RequireOfBlock(used.size() > 0);
  return used;
}

// For each stretch of symbols, which code it has.
std::vector<std::uint8_t> ReadSelectors(BlockBits& bits, std::uint32_t codes) {
  RecentBytes recent;
  for (std::uint32_t code = 0; code < codes; ++code) recent.Add(code);
  std::vector<std::uint8_t> selectors(bits.Read(15));
  for (std::uint8_t& selector : selectors) {
    std::size_t place = 0;
    while (bits.Read(1) != 0) RequireOfBlock(++place < codes);
    selector = recent.MoveToFront(place);
  }
  return selectors;
}

// Returns the last bytes of the sorted rotations.
std::span<std::uint8_t> ReadLastBytes(BlockBits bits, BlockMemory& memory) {
  RecentBytes recent = ReadUsedBytes(bits);
  const std::uint32_t code_count = bits.Read(3);
  RequireOfBlock(code_count >= 2 && code_count <= 6);
  const std::vector<std::uint8_t> selectors = ReadSelectors(bits, code_count);
  const std::size_t end_symbol = recent.size() + 1;
  std::vector<HuffmanCode> codes;
  codes.reserve(code_count);
  while (codes.size() < code_count) codes.emplace_back(bits, end_symbol + 1);

  std::uint8_t* const bytes = memory.bytes.data();
  std::size_t size = 0;
  std::size_t weight = 1;
  for (const std::uint8_t selector : selectors) {
    const HuffmanCode& code = codes[selector];
    for (std::size_t i = 0; i < kSymbolsPerSelector; ++i) {
      const std::uint32_t symbol = code.Read(bits);
      if (symbol <= 1) {
        // The two are the digits 1 and 2 of a number of repeats, from its lowest on.
        const std::size_t repeats = weight << symbol;
        RequireOfBlock(size + repeats <= kMostBlockSymbols);
        if (repeats <= 16) {
          std::memset(bytes + size, recent.front(), 16);
        } else {
          std::memset(bytes + size, recent.front(), repeats);
        }
        size += repeats;
        weight *= 2;
      } else if (symbol == end_symbol) {
        RequireOfBlock(bits.AtEnd());
        return {bytes, size};
      } else {
        RequireOfBlock(size < kMostBlockSymbols);
        bytes[size++] = recent.MoveToFront(symbol - 1);
        weight = 1;
      }
    }
    bits.Check();
  }
  throw NoBlock();
}

void LinkRotations(std::span<const std::uint8_t> last_bytes, BlockMemory& memory) {
  // Neighbours are mostly equal, so one count for each byte would be waited for at every step.
  constexpr std::size_t kParts = 4;
  const std::size_t part_size = last_bytes.size() / kParts;
  const auto for_each_byte = [&](auto visit) {
    for (std::size_t i = 0; i < part_size; ++i) {
#pragma GCC unroll 4
      for (std::size_t part = 0; part < kParts; ++part) visit(part, (part * part_size) + i);
    }
    for (std::size_t i = kParts * part_size; i < last_bytes.size(); ++i) visit(kParts - 1, i);
  };
  std::array<std::array<std::uint32_t, 256>, kParts> next{};
  for_each_byte([&](std::size_t part, std::size_t i) { ++next[part][last_bytes[i]]; });
  std::uint32_t sum = 0;
  for (std::size_t byte = 0; byte < 256; ++byte) {
    for (auto& of_part : next) sum += std::exchange(of_part[byte], sum);
  }
  for_each_byte([&](std::size_t part, std::size_t i) {
    memory.links[next[part][last_bytes[i]]++] = (i << 8) | last_bytes[i];
  });
}

// Follows the links from the rotation `origin` on, until their bytes fill `text`. The path is cut
// at evenly spaced rotations, and several lanes each follow one stretch of it after another.
void FollowLinks(std::uint32_t origin, BlockMemory& memory, std::span<std::uint8_t> text) {
  constexpr std::uint32_t kSpacing = 1024;
  struct Stretch {
    std::span<const std::uint8_t> bytes;
    std::size_t next = 0;
  };
  struct Lane {
    std::uint32_t rotation = 0;
    std::uint8_t* end = nullptr;
    const std::uint8_t* start = nullptr;
    std::size_t stretch = 0;
  };
  // Counted from the origin, so that it starts a stretch too.
  const std::uint32_t phase = origin % kSpacing;
  std::vector<Stretch> stretches(((text.size() - 1 - phase) / kSpacing) + 1);
  std::size_t begun = 0;
  const auto begin_next = [&](Lane& lane) {
    lane = {static_cast<std::uint32_t>((begun * kSpacing) + phase), lane.end, lane.end, begun};
    ++begun;
  };
  std::array<Lane, BlockMemory::kLanes> lanes;
  std::size_t busy = std::min(lanes.size(), stretches.size());
  for (std::size_t i = 0; i < busy; ++i) {
    lanes[i].end = memory.lanes[i].data();
    begin_next(lanes[i]);
  }
  while (busy > 0) {
    for (std::size_t i = 0; i < busy; ++i) {
      Lane& lane = lanes[i];
      const std::uint32_t link = memory.links[lane.rotation];
      const std::uint32_t next = link >> 8;
      __builtin_prefetch(&memory.links[next]);
      lane.rotation = next;
      *lane.end++ = static_cast<std::uint8_t>(link);
      if (next % kSpacing != phase) [[likely]] {
        continue;
      }
      stretches[lane.stretch] = {{lane.start, lane.end}, next / kSpacing};
      begun < stretches.size() ? begin_next(lane) : void(lane = lanes[--busy]);
    }
  }
  // In a block that repeats itself, the path does too.
  for (std::size_t at = origin / kSpacing; !text.empty(); at = stretches[at].next) {
    const std::size_t size = std::min(text.size(), stretches[at].bytes.size());
    std::memcpy(text.data(), stretches[at].bytes.data(), size);
    text = text.subspan(size);
  }
}

// After four equal bytes comes the number of further ones.
std::string ExpandRuns(std::span<const std::uint8_t> text) {
  constexpr std::size_t kLongestRun = 4 + 255;
  constexpr std::uint64_t kLowBits = 0x7f7f7f7f7f7f7f7f;
  std::string content;
  std::size_t size = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (size + kLongestRun + 16 > content.size())
      content.resize(size + text.size() + (text.size() / 2) + kLongestRun + 16);
    std::uint64_t word = 0;
    std::memcpy(&word, &text[at], sizeof word);
    std::memcpy(&content[size], &word, sizeof word);
    // The top bit of each byte that equals the next, and then of each that starts four such.
    const std::uint64_t changes = word ^ (word >> 8);
    const std::uint64_t same = ~(((changes & kLowBits) + kLowBits) | changes | kLowBits);
    const std::uint64_t runs = same & (same >> 8) & (same >> 16) & 0xff'ffff'ffff;
    const std::size_t plain = runs != 0 ? std::countr_zero(runs) / 8 : 5;
    if (runs == 0 || at + plain + 4 > text.size()) {
      const std::size_t step = std::min(runs == 0 ? plain : sizeof word, text.size() - at);
      size += step;
      at += step;
      continue;
    }
    RequireOfBlock(at + plain + 4 < text.size());
    const std::size_t length = 4 + text[at + plain + 4];
    std::memset(&content[size + plain], text[at + plain], length);
    size += plain + length;
    at += plain + 5;
  }
  content.resize(size);
  return content;
}

std::uint64_t MirrorEachByte(std::uint64_t bits) {
  bits = ((bits >> 1) & 0x5555555555555555) | ((bits & 0x5555555555555555) << 1);
  bits = ((bits >> 2) & 0x3333333333333333) | ((bits & 0x3333333333333333) << 2);
  return ((bits >> 4) & 0x0f0f0f0f0f0f0f0f) | ((bits & 0x0f0f0f0f0f0f0f0f) << 4);
}

// bzip2's checksum is gzip's, seen in a mirror.
std::uint32_t BlockChecksum(std::string_view content) {
  std::uint32_t checksum = 0;
  std::array<std::uint64_t, 512> words{};
  while (!content.empty()) {
    const std::size_t size = content.copy(reinterpret_cast<char*>(words.data()), sizeof words);
    for (std::uint64_t& word : words) word = MirrorEachByte(word);
    checksum = libdeflate_crc32(checksum, words.data(), size);
    content.remove_prefix(size);
  }
  return std::byteswap(static_cast<std::uint32_t>(MirrorEachByte(checksum)));
}

}  // namespace

std::optional<std::string> DecodeBzip2Block(std::string_view bytes, std::size_t first_bit,
                                            std::size_t end_bit) {
  thread_local const auto kMemory = std::make_unique_for_overwrite<BlockMemory>();
  const std::string padded = std::string(bytes).append(BlockBits::kPadding, '\0');
  try {
    BlockBits bits(padded.data(), first_bit, end_bit);
    const std::uint32_t checksum = bits.Read(32);
    RequireOfBlock(bits.Read(1) == 0);
    const std::uint32_t origin = bits.Read(24);
    const std::span<std::uint8_t> text = ReadLastBytes(bits, *kMemory);
    RequireOfBlock(origin < text.size());
    LinkRotations(text, *kMemory);
    FollowLinks(origin, *kMemory, text);
    std::string content = ExpandRuns(text);
    RequireOfBlock(BlockChecksum(content) == checksum);
    return content;
  } catch (const NoBlock&) {
    return std::nullopt;
  }
}

}  // namespace mwhist::sources
