#pragma once

#include <fmt/ranges.h>

#include <ranges>
#include <string>

namespace mwhist {

// For a message: "a, b and 3 more".
std::string ListSome(const std::ranges::sized_range auto& names, std::size_t most) {
  std::string text = fmt::to_string(fmt::join(names | std::views::take(most), ", "));
  if (names.size() > most) text += fmt::format(" and {} more", names.size() - most);
  return text;
}

}  // namespace mwhist
