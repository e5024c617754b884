#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace mwhist::sources::xml {

// What PHP's serialize() wrote. Its text lives in the input.
struct PhpValue {
  std::string_view key;   // Within its array.
  std::string_view text;  // Of a string, a number, or a boolean as 0 or 1. Empty for the rest.
  std::vector<PhpValue> items;

  // An empty value if the array has none with that key.
  const PhpValue& operator[](std::string_view wanted) const;
};

// Nothing unless all of the text is one value.
std::optional<PhpValue> Unserialize(std::string_view text);

}  // namespace mwhist::sources::xml
