#pragma once

// The compact binary form of candidates and log entries. The patch log stores it, so it must not
// change.

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.h"
#include "base/time.h"

namespace mwhist::model {

inline constexpr std::size_t kLongestNumber = 10;

// Appends to a string, which must outlive it.
class Encoder {
 public:
  explicit Encoder(std::string& out) : out_(&out) {}

  void Unsigned(std::uint64_t value) {
    if (value < 0x80) return out_->push_back(static_cast<char>(value));
    std::array<char, kLongestNumber> bytes;  // NOLINT(cppcoreguidelines-pro-type-member-init)
    std::size_t size = 0;
    for (; value >= 0x80; value >>= 7) bytes[size++] = static_cast<char>(value | 0x80);
    bytes[size++] = static_cast<char>(value);
    out_->append(bytes.data(), size);
  }
  void Signed(std::int64_t value) {
    Unsigned((static_cast<std::uint64_t>(value) << 1) ^ static_cast<std::uint64_t>(value >> 63));
  }
  void Optional(std::optional<std::int64_t> value) {
    Unsigned(value ? 1 : 0);
    if (value) Signed(*value);
  }
  void Time(Timestamp time) { Signed(ToMicros(time)); }
  void Text(std::string_view text) {
    Unsigned(text.size());
    out_->append(text);
  }

 private:
  std::string* out_;
};

// Reads what Encoder wrote, in that order. Text points into the bytes. Throws Corrupt at their end.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  std::string_view rest() const { return rest_; }

  std::uint64_t Unsigned() {
    std::uint64_t value = 0;
    for (std::size_t i = 0; i < rest_.size() && i < kLongestNumber; ++i) {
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
