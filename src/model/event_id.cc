#include "model/event_id.h"

#include <fmt/format.h>

#include <array>

namespace mwhist::model {
namespace {

constexpr std::string_view kUuidShape = "00000000-0000-0000-0000-000000000000";
constexpr std::size_t kKeptDigits = 4;

// Random digits would defeat a branch.
constexpr auto kDigitValues = [] {
  std::array<std::uint8_t, 256> values{};
  values.fill(16);
  for (std::uint8_t value = 0; value < 16; ++value) values["0123456789abcdef"[value]] = value;
  return values;
}();

}  // namespace

EventId EventId::Of(std::string_view meta_id) {
  if (meta_id.size() != kUuidShape.size()) return {.other = meta_id};
  std::uint16_t start = 0;
  bool fits = meta_id[8] == '-' && meta_id[13] == '-' && meta_id[18] == '-' && meta_id[23] == '-';
  for (const std::uint8_t digit : meta_id.substr(0, kKeptDigits)) {
    fits &= kDigitValues[digit] < 16;
    start = static_cast<std::uint16_t>((start << 4) | kDigitValues[digit]);
  }
  return fits ? EventId{.uuid_start = start} : EventId{.other = meta_id};
}

std::string EventId::Text() const {
  return uuid_start ? fmt::format("{:04x}", *uuid_start) : std::string(other);
}

}  // namespace mwhist::model
