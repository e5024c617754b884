#pragma once

#include <cctype>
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

}  // namespace mwhist
