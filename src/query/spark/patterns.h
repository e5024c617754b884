#pragma once

// Java's patterns of times and of text, as DuckDB's. Each function throws for a part that has no
// exact match there.

#include <cstdint>
#include <string>
#include <string_view>

namespace mwhist::query::spark {

// For strftime.
std::string TimeFormat(std::string_view pattern);

// To read a time: a regular expression whose first group is the part of the text that the pattern
// covers, and strptime's format for that part.
struct TimeReading {
  std::string regex;
  std::string format;
};
TimeReading ReadingOf(std::string_view pattern);

// A test only asks whether there is a match, so its pattern may take in more of the text.
enum class RegexUse : std::uint8_t { kTest, kExtract, kSplit };
std::string Regex(std::string_view pattern, RegexUse use);

// For regexp_replace.
std::string Replacement(std::string_view text);

}  // namespace mwhist::query::spark
