#pragma once

// Readers of the encodings that Parquet builds its files from. None reads outside its bytes, but
// for the slack that follows every ByteBuffer.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <exception>
#include <string_view>
#include <utility>

#include "base/error.h"
#include "iceberg/parquet/byte_buffer.h"

namespace mwhist::iceberg::point {

// The bytes are not what this decoder knows. They may be damaged or only unusual: the Parquet
// library, which knows every encoding, gets to decide.
class Unfamiliar : public std::exception {};

inline void Expect(bool familiar) {
  if (!familiar) [[unlikely]] {
    throw Unfamiliar();
  }
}

class ByteReader {
 public:
  explicit ByteReader(std::string_view bytes = {}) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  std::string_view Bytes(std::uint64_t count) {
    Expect(count <= rest_.size());
    const std::string_view bytes = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return bytes;
  }
  std::uint8_t Byte() { return Bytes(1)[0]; }
  // Bytes that follow their length, given in four bytes.
  std::string_view Counted() { return Bytes(Load<std::uint32_t>(Bytes(4).data())); }
  std::uint64_t Varint() {
    std::uint64_t value = 0;
    for (int shift = 0;; shift += 7) {
      Expect(shift < 64);
      const std::uint8_t byte = Byte();
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
  }

 private:
  std::string_view rest_;
};

// Thrift's compact protocol, read in place: the library's parser copies every field to the heap.
// Nothing but its own shape guards Parquet's metadata, so each value must be of the type asked for,
// and no field may come twice.
class ThriftReader {
 public:
  static constexpr int kStop = 0, kTrue = 1, kFalse = 2, kByte = 3, kInt32 = 5, kInt64 = 6,
                       kDouble = 7, kBinary = 8, kList = 9, kSet = 10, kMap = 11, kStruct = 12;

  explicit ThriftReader(std::string_view bytes) : bytes_(bytes) {}

  std::string_view rest() const { return bytes_.rest(); }

  // Calls `read(id)` for each field. It reads the value, or calls Skip.
  template <typename Read>
  void Struct(Read read) {
    Expect(type_ == kStruct);
    std::int64_t id = 0;
    std::uint64_t seen = 0;
    while (const std::uint8_t header = bytes_.Byte()) {
      id = header >> 4 != 0 ? id + (header >> 4) : Zigzag();
      const std::uint64_t bit = id >= 0 && id < 64 ? std::uint64_t{1} << id : 0;
      type_ = header & 0xf;
      Expect(type_ != kStop && std::in_range<std::int16_t>(id) && (seen & bit) == 0);
      seen |= bit;
      read(id);
    }
  }
  // Calls `read(index)` for each element.
  template <typename Read>
  void List(Read read) {
    Expect(type_ == kList);
    Elements(read);
  }
  std::int32_t Int32() {
    Expect(type_ == kInt32);
    const std::int64_t value = Zigzag();
    Expect(std::in_range<std::int32_t>(value));
    return static_cast<std::int32_t>(value);
  }
  std::int64_t Int64() {
    Expect(type_ == kInt64);
    return Zigzag();
  }
  bool Bool() {
    Expect(type_ <= kByte);
    return (type_ == kByte ? bytes_.Byte() : type_) == kTrue;
  }
  std::string_view Binary() {
    Expect(type_ == kBinary);
    return bytes_.Bytes(bytes_.Varint());
  }

  void Skip(int depth = 0) {
    Expect(depth < 16);
    const auto skip_inner = [&](auto /*id or index*/) { Skip(depth + 1); };
    if (type_ == kStruct) {
      Struct(skip_inner);
    } else if (type_ == kList || type_ == kSet) {
      Elements(skip_inner);
    } else if (type_ == kMap) {
      const std::uint64_t size = bytes_.Varint();
      const std::uint8_t types = size > 0 ? bytes_.Byte() : 0;
      for (std::uint64_t i = 0; i < size; ++i) {
        for (const int type : {types >> 4, types & 0xf}) {
          type_ = AsElement(type);
          Skip(depth + 1);
        }
      }
    } else if (type_ == kBinary) {
      Binary();
    } else if (type_ == kByte || type_ == kDouble) {
      bytes_.Bytes(type_ == kByte ? 1 : 8);
    } else if (type_ > kFalse) {
      Expect(type_ <= kInt64);
      bytes_.Varint();
    }
  }

  // For a list that the format knows. Thrift's own readers go by the declared type of its elements,
  // so going by the stored one could read all that follows differently.
  void SkipListOf(int element_type) {
    List([&](std::uint64_t) {
      type_ = element_type;
      Skip();
    });
  }

 private:
  // A boolean that is no field takes a byte.
  static int AsElement(int type) { return std::max(type, kByte); }

  std::int64_t Zigzag() {
    const std::uint64_t zigzag = bytes_.Varint();
    return static_cast<std::int64_t>((zigzag >> 1) ^ -(zigzag & 1));
  }
  template <typename Read>
  void Elements(Read read) {
    const std::uint8_t header = bytes_.Byte();
    const std::uint64_t size = header >> 4 == 0xf ? bytes_.Varint() : header >> 4;
    for (std::uint64_t i = 0; i < size; ++i) {
      type_ = AsElement(header & 0xf);
      read(i);
    }
  }

  ByteReader bytes_;
  int type_ = kStruct;
};

// Small numbers in runs that are either repeated or bit-packed: levels and dictionary indices.
// Passing over numbers costs by the run or the word, not by the number.
class HybridReader {
 public:
  HybridReader() = default;
  HybridReader(std::string_view bytes, int bit_width) : bytes_(bytes), width_(bit_width) {
    Expect(bit_width <= 32);
  }

  struct Run {
    std::uint32_t value;
    std::int64_t count;
  };

  // Reads one number, and its repeats if they come cheaply, up to `limit` in all.
  Run NextRun(std::int64_t limit) {
    const std::int64_t available = Available(limit);
    const Run run = packed_ != nullptr ? Run{static_cast<std::uint32_t>(Peek(1)), 1}
                                       : Run{repeated_, available};
    Advance(run.count);
    return run;
  }
  std::uint32_t Next() { return NextRun(1).value; }

  void Skip(std::int64_t count) {
    while (count > 0) count -= Advance(Available(count));
  }

  // Passes `count` numbers, and returns how many equal `value`.
  std::int64_t Count(std::int64_t count, std::uint32_t value) {
    Assert(width_ == 1 || width_ == 2, "only numbers of one or two bits are counted");
    std::int64_t matches = 0;
    while (count > 0) {
      const std::int64_t step = Step(count);
      matches += Matches(step, value);
      count -= Advance(step);
    }
    return matches;
  }

  // Passes numbers until `zeros` zeros or `limit` numbers are behind. Returns how many it passed.
  std::int64_t PassZeros(std::int64_t zeros, std::int64_t limit) {
    Assert(width_ == 1 || width_ == 2, "only numbers of one or two bits are counted");
    std::int64_t passed = 0;
    while (zeros > 0 && passed < limit) {
      std::int64_t step = Step(limit - passed);
      // A step that may hold zeros takes no more numbers than are wanted, so cannot go too far.
      if (packed_ != nullptr || repeated_ == 0) step = std::min(step, zeros);
      zeros -= Matches(step, 0);
      passed += Advance(step);
    }
    return passed;
  }

 private:
  static constexpr int kBitsPerLoad = 56;
  static constexpr std::uint64_t kLowOfPairs = 0x5555'5555'5555'5555;

  std::int64_t Available(std::int64_t limit) {
    while (left_ == 0) StartRun();
    return std::min(left_, limit);
  }
  std::int64_t Step(std::int64_t limit) {
    const std::int64_t available = Available(limit);
    return packed_ != nullptr ? std::min<std::int64_t>(available, kBitsPerLoad >> (width_ - 1))
                              : available;
  }
  std::int64_t Advance(std::int64_t count) {
    left_ -= count;
    bit_ += count * width_;
    return count;
  }
  std::uint64_t Mask(std::int64_t count) const {
    return (std::uint64_t{1} << (count * width_)) - 1;
  }
  std::uint64_t Peek(std::int64_t count) const {
    return (Load<std::uint64_t>(packed_ + (bit_ >> 3)) >> (bit_ & 7)) & Mask(count);
  }
  std::int64_t Matches(std::int64_t step, std::uint32_t value) const {
    if (packed_ == nullptr) return repeated_ == value ? step : 0;
    const std::uint64_t all = width_ == 1 ? -std::uint64_t{value} : value * kLowOfPairs;
    const std::uint64_t differing = (Peek(step) ^ all) & Mask(step);
    return step -
           std::popcount(width_ == 1 ? differing : (differing | differing >> 1) & kLowOfPairs);
  }
  void StartRun() {
    const std::uint64_t header = bytes_.Varint();
    Expect(header >> 32 == 0);
    const auto length = static_cast<std::int64_t>(header >> 1);
    bit_ = 0;
    if ((header & 1) != 0) {
      left_ = length * 8;
      packed_ = bytes_.Bytes(length * width_).data();
    } else {
      left_ = length;
      packed_ = nullptr;
      const int size = (width_ + 7) / 8;
      repeated_ = Load<std::uint32_t>(bytes_.Bytes(size).data()) & ((1ULL << (8 * size)) - 1);
      Expect(repeated_ <= Mask(1));
    }
  }

  ByteReader bytes_;
  int width_ = 0;
  std::int64_t left_ = 0;         // In the current run.
  const char* packed_ = nullptr;  // Null in a repeated run.
  std::int64_t bit_ = 0;
  std::uint32_t repeated_ = 0;
};

}  // namespace mwhist::iceberg::point
