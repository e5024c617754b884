#pragma once

// DuckDB's SQL as text.

#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"

namespace mwhist::query {

// `text` as a string literal, and as an identifier.
std::string SqlString(std::string_view text);
std::string SqlName(std::string_view text);

std::string SqlTime(Timestamp time);

// A list of each item's expression.
template <typename Range, typename Function>
std::string SqlList(const Range& items, Function expression_of) {
  std::string list = "[";
  for (const auto& item : items) list += expression_of(item) + ",\n";
  return list + "]";
}

// False only if the script has no dotted name with a later part that starts with `part`.
bool MayMentionPart(std::string_view script, std::string_view part);

struct SqlStatement {
  // Without its semicolon and the comments before it. May end in a line comment.
  std::string_view text;

  // Whether it gives rows and can stand as a subquery.
  bool IsQuery() const;
  // Its first word or sign.
  std::string_view Opener() const;
};

// Splits at the semicolons outside strings, quoted names and comments. Drops empty statements.
std::vector<SqlStatement> SplitStatements(std::string_view script);

}  // namespace mwhist::query
