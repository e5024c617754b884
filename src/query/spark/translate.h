#pragma once

// Queries that were written for Wikimedia's wide table, from Spark's SQL into DuckDB's.
//
// Each expression is given its Spark type, and rewritten so that DuckDB gives Spark's value or
// fails. What is not known to agree is refused.

#include <set>
#include <string>
#include <string_view>

namespace mwhist::query::spark {

// Whether the script reads wmf.mediawiki_history, and does not define that itself.
bool NamesWideTable(std::string_view script);

struct Translation {
  // It needs the views and macros of DefineWideTable.
  std::string script;
  // Those of the wide table whose values it uses.
  std::set<std::string, std::less<>> columns;
  // What it compares the column `snapshot` with.
  std::set<std::string> snapshots;
};

Translation Translate(std::string_view script);

}  // namespace mwhist::query::spark
