#include "sources/sha1.h"

#include <array>
#include <charconv>
#include <cstdint>
#include <ranges>

namespace mwhist::sources {

std::optional<std::string> Sha1InBase36(std::string_view hexadecimal) {
  std::array<std::uint32_t, 5> words{};
  if (hexadecimal.size() != 8 * words.size()) return std::nullopt;
  const char* next = hexadecimal.data();
  for (std::uint32_t& word : words) {
    if (std::from_chars(next, next + 8, word, 16).ptr != next + 8) return std::nullopt;
    next += 8;
  }
  std::string digits(31, '0');
  for (char& digit : digits | std::views::reverse) {
    std::uint64_t rest = 0;
    for (std::uint32_t& word : words) {
      rest = rest << 32 | word;
      word = static_cast<std::uint32_t>(rest / 36);
      rest %= 36;
    }
    digit = "0123456789abcdefghijklmnopqrstuvwxyz"[rest];
  }
  return digits;
}

}  // namespace mwhist::sources
