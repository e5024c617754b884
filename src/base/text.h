#pragma once

#include <fmt/ranges.h>
#include <cctype>
#include <charconv>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>

namespace mwhist {

// Only ASCII letters change.
inline std::string LowerCase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return lower;
}

// Between two of `quote`, with each inside it doubled.
inline std::string Quoted(std::string_view text, char quote) {
  std::string quoted(1, quote);
  for (const char c : text) quoted.append(c == quote ? 2 : 1, c);
  return quoted + quote;
}

// Lets a hash map of strings be asked with a view.
struct TextHash : std::hash<std::string_view> {
  using is_transparent = void;
};

// Nothing unless all of the text is a number that fits.
template <typename T>
std::optional<T> ParseNumber(std::string_view text) {
  T number{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() ? std::optional(number) : std::nullopt;
}

// For a message: "a, b and 3 more".
std::string ListSome(const std::ranges::sized_range auto& names, std::size_t most) {
  std::string text = fmt::to_string(fmt::join(names | std::views::take(most), ", "));
  if (names.size() > most) text += fmt::format(" and {} more", names.size() - most);
  return text;
}

}  // namespace mwhist
