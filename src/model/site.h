#pragma once

// What a wiki calls itself and its namespaces, and where its pages are. No row depends on it.

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace mwhist::model {

// What is not known is empty.
struct Site {
  std::string name;      // Such as `Wikipedia`.
  std::string page_url;  // As PageUrlPattern gives it.
  std::map<std::int32_t, std::string> namespace_names;

  // Takes from the other what this one lacks.
  void FillFrom(const Site& other);
  bool operator==(const Site&) const = default;
};

using Sites = std::map<std::string, Site, std::less<>>;

// The address of a wiki's pages, with `$1` for the title, from that of its main page, API or root,
// or from such a pattern. It has no user or password. Empty unless the address is HTTP or HTTPS.
std::string PageUrlPattern(std::string_view address);

// The names that every MediaWiki accepts, whatever its language.
const std::map<std::int32_t, std::string>& CanonicalNamespaceNames();

}  // namespace mwhist::model
