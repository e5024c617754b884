#include "iceberg/parquet/encode/hybrid_writer.h"

#include <algorithm>
#include <array>
#include <utility>

namespace mwhist::iceberg::encode {
namespace {

// Numbers are packed in groups of this many.
constexpr std::size_t kGroup = 8;
// As other writers have it, so that a run's header is one byte.
constexpr std::size_t kMostPackedInRun = 63 * kGroup;
// A shorter repeat saves too little for what a change of run costs each reader.
constexpr std::size_t kLeastRepeatedBits = 64;

void PackGroup(const std::uint8_t* numbers, int width, char* into) {
  // Neighbours are joined, then pairs, then fours.
  auto bits = Load<std::uint64_t>(numbers);
  bits = (bits & 0x00ff00ff00ff00ff) | ((bits & 0xff00ff00ff00ff00) >> (8 - width));
  bits = (bits & 0x0000ffff0000ffff) | ((bits & 0xffff0000ffff0000) >> (16 - (2 * width)));
  bits = (bits & 0x00000000ffffffff) | ((bits & 0xffffffff00000000) >> (32 - (4 * width)));
  std::memcpy(into, &bits, sizeof bits);
}

void PackGroup(const std::uint32_t* numbers, int width, char* into) {
  std::uint64_t bits = 0;
  int count = 0;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < kGroup; ++i) {
    bits |= std::uint64_t{numbers[i]} << count;
    count += width;
    std::memcpy(into, &bits, sizeof bits);
    into += count >> 3;
    bits >>= count & ~7;
    count &= 7;
  }
}

template <typename Number>
void PackGroups(std::span<const Number> numbers, int width, ByteBuffer& into) {
  char* at = into.Extend((numbers.size() + kGroup - 1) / kGroup * width);
  for (; numbers.size() >= kGroup; numbers = numbers.subspan(kGroup), at += width) {
    PackGroup(numbers.data(), width, at);
  }
  if (numbers.empty()) return;
  std::array<Number, kGroup> last{};
  std::ranges::copy(numbers, last.begin());
  PackGroup(last.data(), width, at);
}

// How many of the first numbers equal the first, in whole words. There must be a group.
template <typename Number>
std::size_t CountRepeats(std::span<const Number> numbers) {
  constexpr std::size_t kInWord = sizeof(std::uint64_t) / sizeof(Number);
  const std::uint64_t word = numbers[0] * (~std::uint64_t{0} / static_cast<Number>(~Number{0}));
  std::size_t count = 0;
  while (count + kInWord <= numbers.size() && Load<std::uint64_t>(&numbers[count]) == word) {
    count += kInWord;
  }
  return count;
}

template <typename Number>
void PutRuns(std::span<const Number> numbers, int width, ByteBuffer& into) {
  const std::size_t least_repeats = std::max(kGroup, kLeastRepeatedBits / width);
  std::size_t waiting = 0;  // The first numbers, which will be packed.
  const auto pack_waiting = [&] {
    if (waiting == 0) return;
    PutVarint((((waiting + kGroup - 1) / kGroup) << 1) | 1, into);
    PackGroups(numbers.first(waiting), width, into);
    numbers = numbers.subspan(std::exchange(waiting, 0));
  };
  while (waiting + kGroup <= numbers.size()) {
    const std::size_t repeats = CountRepeats(numbers.subspan(waiting));
    if (repeats >= least_repeats) {
      pack_waiting();
      PutVarint(repeats << 1, into);
      const std::uint32_t number = numbers[0];
      std::memcpy(into.Extend((width + 7) / 8), &number, sizeof number);
      numbers = numbers.subspan(repeats);
    } else {
      waiting = std::min(waiting + std::max(kGroup, repeats / kGroup * kGroup), kMostPackedInRun);
      if (waiting == kMostPackedInRun) pack_waiting();
    }
  }
  waiting = numbers.size();
  pack_waiting();
}

}  // namespace

void PutVarint(std::uint64_t number, ByteBuffer& into) {
  for (; number >= 0x80; number >>= 7) into.Put(static_cast<std::uint8_t>(number | 0x80));
  into.Put(static_cast<std::uint8_t>(number));
}

void PutBitPacked(std::span<const std::uint8_t> numbers, int width, ByteBuffer& into) {
  PackGroups(numbers, width, into);
}

void PutHybrid(std::span<const std::uint8_t> levels, int width, ByteBuffer& into) {
  PutRuns(levels, width, into);
}

void PutHybrid(std::span<const std::uint32_t> indices, int width, ByteBuffer& into) {
  PutRuns(indices, width, into);
}

}  // namespace mwhist::iceberg::encode
