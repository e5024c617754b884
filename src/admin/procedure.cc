#include "admin/procedure.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "base/text.h"

namespace mwhist::admin {
namespace {}  // namespace

std::vector<std::shared_ptr<Procedure>> AllProcedures() {
  return {MakeDeleteOldRows(),    MakeRewriteDataFiles(), MakeRewritePositionDeletes(),
          MakeRewriteManifests(), MakeExpireSnapshots(),  MakeRemoveOrphanFiles()};
}

std::int64_t ParseWholeNumber(std::string_view text, std::int64_t least, std::int64_t most) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end())
    throw UsageError("'{}' is not a whole number", text);
  if (number < least || number > most)
    throw UsageError("{} is not from {} to {}", number, least, most);
  return number;
}

bool ParseFlag(std::string_view text) {
  const std::string word = LowerCase(text);
  if (word == "true" || word == "yes" || word == "on") return true;
  if (word == "false" || word == "no" || word == "off") return false;
  throw UsageError("'{}' is neither true nor false", text);
}

std::size_t ParseChoice(std::string_view text, const std::vector<std::string_view>& choices) {
  const auto choice = std::ranges::find(choices, LowerCase(text));
  if (choice == choices.end())
    throw UsageError("'{}' is not one of {}", text, fmt::join(choices, ", "));
  return choice - choices.begin();
}

}  // namespace mwhist::admin
