#pragma once

// The compact binary form of candidates and log entries. The patch log stores it, so a change needs
// a new format version, and what was stored before must still be read.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/time.h"

namespace mwhist::model {

inline constexpr std::size_t kLongestNumber = 10;

// Stands for a string that has room for all that will be appended, and so checks nothing.
class Room {
 public:
  explicit Room(char* start) : end_(start) {}

  char* end() const { return end_; }
  void push_back(char byte) { *end_++ = byte; }
  void append(std::string_view bytes) { end_ += bytes.copy(end_, bytes.size()); }

 private:
  char* end_;
};

// Appends to a string or a Room, which must outlive it.
template <typename Bytes>
class BasicEncoder {
 public:
  explicit BasicEncoder(Bytes& out) : out_(&out) {}

  void Unsigned(std::uint64_t value) {
    if (value < 0x80) return out_->push_back(static_cast<char>(value));
    if constexpr (std::same_as<Bytes, Room>) {
      for (; value >= 0x80; value >>= 7) out_->push_back(static_cast<char>(value | 0x80));
      out_->push_back(static_cast<char>(value));
    } else {
      std::array<char, kLongestNumber> bytes;  // NOLINT(cppcoreguidelines-pro-type-member-init)
      Room room(bytes.data());
      BasicEncoder<Room>(room).Unsigned(value);
      out_->append(bytes.data(), room.end() - bytes.data());
    }
  }
  void Signed(std::int64_t value) {
    Unsigned((static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63));
  }
  void Optional(std::optional<std::int64_t> value) {
    Unsigned(value ? 1 : 0);
    if (value) Signed(*value);
  }
  void Fixed(std::uint16_t value) {
    out_->push_back(static_cast<char>(value));
    out_->push_back(static_cast<char>(value >> 8));
  }
  // Lets `write` encode at most so many numbers and bytes of text, with one check for room.
  void AtMost(std::size_t numbers, std::size_t text_bytes, auto write) {
    const std::size_t start = out_->size();
    out_->resize_and_overwrite(start + (numbers * kLongestNumber) + text_bytes,
                               [&](char* bytes, std::size_t) {
                                 Room room(bytes + start);
                                 BasicEncoder<Room> encoder(room);
                                 write(encoder);
                                 return room.end() - bytes;
                               });
  }
  void Time(Timestamp time) { Signed(ToMicros(time)); }
  void Text(std::string_view text) {
    Unsigned(text.size());
    out_->append(text);
  }

 private:
  Bytes* out_;
};

using Encoder = BasicEncoder<std::string>;
using RoomEncoder = BasicEncoder<Room>;

// Reads what Encoder wrote, in that order. Text points into the bytes. Throws Corrupt at their end.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  std::uint64_t Unsigned() {
    std::uint64_t value = 0;
    const std::size_t most = std::min(rest_.size(), kLongestNumber);
    for (std::size_t i = 0; i < most; ++i) {
      const auto byte = static_cast<std::uint8_t>(rest_[i]);
      value |= std::uint64_t{byte & 0x7FU} << (7 * i);
      if (byte < 0x80) {
        rest_.remove_prefix(i + 1);
        return value;
      }
    }
    ThrowDamaged();
  }
  std::int64_t Signed() {
    const std::uint64_t value = Unsigned();
    return static_cast<std::int64_t>((value >> 1) ^ (0 - (value & 1)));
  }
  std::optional<std::int64_t> Optional() {
    return Unsigned() != 0 ? std::optional(Signed()) : std::nullopt;
  }
  std::uint16_t Fixed() {
    if (rest_.size() < 2) ThrowDamaged();
    const int value =
        static_cast<std::uint8_t>(rest_[0]) | (static_cast<std::uint8_t>(rest_[1]) << 8);
    rest_.remove_prefix(2);
    return static_cast<std::uint16_t>(value);
  }
  Timestamp Time() { return FromMicros(Signed()); }
  std::string_view Text() {
    const std::uint64_t size = Unsigned();
    if (size > rest_.size()) ThrowDamaged();
    const std::string_view text = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return text;
  }

  [[noreturn]] static void ThrowDamaged() {
    throw Corrupt("an entry of the patch log is damaged; run `mwhist check`");
  }

 private:
  std::string_view rest_;
};

}  // namespace mwhist::model
