#include "admin/procedure.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"

namespace mwhist::admin {

Procedures AllProcedures() {
  Procedures all = DataProcedures();
  all.append_range(MetadataProcedures());
  return all;
}

std::int64_t ParseWholeNumber(std::string_view text, std::int64_t least, std::int64_t most) {
  const std::optional<std::int64_t> number = ParseNumber<std::int64_t>(text);
  if (!number) throw UsageError("'{}' is not a whole number", text);
  if (number >= least && number <= most) return *number;
  throw UsageError("{} is not from {} to {}", *number, least, most);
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
