#include "base/unknown_name.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <ranges>

#include "base/text.h"

namespace mwhist {
namespace {

constexpr std::size_t kMostListed = 20;

std::size_t EditDistance(std::string_view one, std::string_view other) {
  std::vector<std::size_t> row(other.size() + 1);
  std::ranges::iota(row, 0);
  for (const char letter : one) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 0; i < other.size(); ++i) {
      const std::size_t changed = diagonal + (letter == other[i] ? 0 : 1);
      diagonal = std::exchange(row[i + 1], std::min({changed, row[i] + 1, row[i + 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::vector<std::string> NearestNames(std::string_view name,
                                      const std::vector<std::string>& choices,
                                      std::size_t letters_per_slip) {
  const std::string typed = LowerCase(name);
  std::map<std::size_t, std::vector<std::string>> by_distance;
  for (const std::string& choice : choices) {
    const std::string lower = LowerCase(choice);
    by_distance[lower.starts_with(typed) ? 0 : EditDistance(typed, lower)].push_back(choice);
  }
  if (by_distance.empty() || by_distance.begin()->first > 1 + (name.size() / letters_per_slip)) {
    return {};
  }
  return by_distance.begin()->second;
}

Error UnknownName(std::string_view kind, std::string_view name,
                  const std::vector<std::string>& choices) {
  if (const std::vector<std::string> nearest = NearestNames(name, choices); !nearest.empty()) {
    return UsageError("there is no {} `{}`; did you mean {}?", kind, name,
                      fmt::join(nearest | std::views::take(kMostListed), " or "));
  }
  if (choices.empty()) return UsageError("there is no {} `{}`, nor any other yet", kind, name);
  return UsageError("there is no {} `{}`; choose from {}", kind, name,
                    ListSome(choices, kMostListed));
}

}  // namespace mwhist
