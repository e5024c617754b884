#pragma once

// The tokens of DuckDB's SQL: words, quoted names, strings, and each other byte but those of
// blanks.

#include <cstddef>
#include <string_view>
#include <vector>

namespace mwhist::query {

// The length of the white space and comments that `text` starts with.
std::size_t BlanksLength(std::string_view text);
// That of the token that it starts with. A quote that is left open runs to the end.
std::size_t TokenLength(std::string_view text);

std::vector<std::string_view> SqlTokens(std::string_view text);

}  // namespace mwhist::query
