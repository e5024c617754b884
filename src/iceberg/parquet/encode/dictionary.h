#pragma once

#include <xxhash.h>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "iceberg/parquet/byte_buffer.h"

namespace mwhist::iceberg::encode {

// Appends bytes in Parquet's plain form, which is after their length.
inline void PutCounted(std::string_view bytes, ByteBuffer& into) {
  const auto length = static_cast<std::uint32_t>(bytes.size());
  char* const at = into.Extend(sizeof length + length);
  std::memcpy(at, &length, sizeof length);
  bytes.copy(at + sizeof length, length);
}

// As ==, but the short texts that most columns have need no call.
inline bool AreSame(std::string_view a, std::string_view b) {
  const auto ends_agree = [&]<typename Word>(Word) {
    return Load<Word>(a.begin()) == Load<Word>(b.begin()) &&
           Load<Word>(a.end() - sizeof(Word)) == Load<Word>(b.end() - sizeof(Word));
  };
  if (a.size() != b.size()) return false;
  if (a.size() < 4 || a.size() > 16) return a == b;
  return a.size() < 8 ? ends_agree(std::uint32_t{}) : ends_agree(std::uint64_t{});
}

// Numbers a column's distinct values as they first come. All are bytes, or words of one size.
class Dictionary {
 public:
  std::uint32_t size() const { return size_; }
  // The values in plain form, by number.
  std::string_view plain() const { return plain_.view(); }

  template <std::unsigned_integral Word>
  std::uint32_t Add(Word word) {
    return Find(
        word * 0x9e3779b97f4a7c15,
        [&](std::uint32_t number) {
          return Load<Word>(plain_.data() + (number * sizeof word)) == word;
        },
        [&] { plain_.Put(word); });
  }

  std::uint32_t Add(std::string_view bytes) {
    return Find(
        XXH3_64bits(bytes.data(), bytes.size()),
        [&](std::uint32_t number) { return AreSame(BytesAt(number), bytes); },
        [&] {
          starts_.push_back(plain_.size());
          PutCounted(bytes, plain_);
        });
  }

  std::string_view BytesAt(std::uint32_t number) const {
    const char* const start = plain_.data() + starts_[number];
    return {start + sizeof(std::uint32_t), Load<std::uint32_t>(start)};
  }

  void Clear() {
    if (size_ > 0) std::ranges::fill(slots_, Slot());
    starts_.clear();
    plain_.Clear();
    size_ = 0;
  }

 private:
  static constexpr std::uint32_t kVacant = ~std::uint32_t{0};
  static constexpr int kFirstBits = 5;

  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = kVacant;
  };

  std::uint32_t Find(std::uint64_t whole_hash, auto is_same, auto keep) {
    const auto hash = static_cast<std::uint32_t>(whole_hash >> 32);
    std::size_t at = hash >> shift_;
    for (; slots_[at].number != kVacant; at = (at + 1) & (slots_.size() - 1)) {
      if (slots_[at].hash == hash && is_same(slots_[at].number)) return slots_[at].number;
    }
    keep();
    slots_[at] = {hash, size_};
    if (2 * std::size_t{size_} >= slots_.size()) Grow();
    return size_++;
  }

  [[gnu::noinline]] void Grow() {
    shift_ -= 2;
    // Half are vacant, at random, and a branch on that would cost more than all the rest.
    std::size_t taken = 0;
    for (const Slot slot : slots_) {
      slots_[taken] = slot;
      taken += slot.number != kVacant ? 1 : 0;
    }
    const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(4 * slots_.size()));
    for (const Slot slot : std::span(old).first(taken)) {
      std::size_t at = slot.hash >> shift_;
      while (slots_[at].number != kVacant) at = (at + 1) & (slots_.size() - 1);
      slots_[at] = slot;
    }
  }

  std::vector<Slot> slots_ = std::vector<Slot>(1 << kFirstBits);
  int shift_ = 32 - kFirstBits;
  std::uint32_t size_ = 0;
  ByteBuffer plain_;
  std::vector<std::size_t> starts_;  // Of bytes, within `plain_`.
};

}  // namespace mwhist::iceberg::encode
