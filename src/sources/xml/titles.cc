#include "sources/xml/titles.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "sources/xml/gendered_prefixes.h"

namespace mwhist::sources::xml {
namespace {

// Every wiki understands these, from namespace 1 on.
constexpr auto kCanonicalPrefixes = std::to_array<std::string_view>(
    {"Talk", "User", "User talk", "Project", "Project talk", "File", "File talk", "MediaWiki",
     "MediaWiki talk", "Template", "Template talk", "Help", "Help talk", "Category",
     "Category talk"});

std::string WithUnderscores(std::string_view text) {
  std::string copy(text);
  std::ranges::replace(copy, ' ', '_');
  return copy;
}

std::string KeyOf(std::string_view prefix) { return LowerCase(WithUnderscores(prefix)); }

}  // namespace

Titles::Titles(const std::map<std::int32_t, std::string>& names) : names_(names) {
  for (const auto& [id, name] : names) {
    if (id != 0 && !name.empty()) by_prefix_.emplace(KeyOf(name), id);
  }
  for (const std::int32_t id : {2, 3}) {
    for (const auto& [name, gendered] : kGenderedPrefixes) {
      if (names.contains(id) && names.at(id) == name) by_prefix_.emplace(KeyOf(gendered), id);
    }
  }
  for (std::int32_t id = 0; const std::string_view name : kCanonicalPrefixes) {
    by_prefix_.emplace(KeyOf(name), ++id);
  }
  by_prefix_.insert({{"special", -1}, {"image", 6}, {"image_talk", 7}});
}

model::Title Titles::Split(std::string_view title, std::optional<std::int32_t> known) const {
  const std::size_t colon = title.find(':');
  if (colon == std::string_view::npos || known == 0) {
    return {known.value_or(0), WithUnderscores(title)};
  }
  std::string_view text = title.substr(colon + 1);
  if (!known) {
    const auto found = by_prefix_.find(KeyOf(title.substr(0, colon)));
    if (found == by_prefix_.end()) return {0, WithUnderscores(title)};
    return {found->second, WithUnderscores(text)};
  }
  // A namespace that the wiki no longer has is written with no prefix, or as a special page.
  if (text.starts_with("Badtitle/NS")) {
    text.remove_prefix(text.find(':') + 1);
  } else if (colon > 0 && !names_.empty() && !names_.contains(*known)) {
    text = title;
  }
  return {*known, WithUnderscores(text)};
}

}  // namespace mwhist::sources::xml
