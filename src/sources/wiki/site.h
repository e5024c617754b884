#pragma once

// A wiki's description of itself, and of what this client may see.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "sources/wiki/json.h"
#include "sources/wiki/wiki_api.h"

namespace mwhist::sources::api {

// The first with `ususerids` and `errorformat`.
inline constexpr std::string_view kOldestVersion = "1.29";

struct Description {
  WikiSite site;                                 // But for its address.
  std::map<std::int32_t, std::string> prefixes;  // Of each namespace, with the colon.

  static ApiParameters Request();
  // Throws if the wiki is too old.
  static Description Read(const Json& root);

  std::string FullTitle(const model::Title& title) const;
};

}  // namespace mwhist::sources::api
