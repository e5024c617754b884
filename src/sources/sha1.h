#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mwhist::sources {

// A hash's 40 hexadecimal digits as the 31 of base 36 that MediaWiki stores. Nothing for any other
// text.
std::optional<std::string> Sha1InBase36(std::string_view hexadecimal);

}  // namespace mwhist::sources
