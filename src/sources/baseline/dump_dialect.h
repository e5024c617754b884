#pragma once

// How a spreadsheet or a data frame library has saved a dump again, and the way back.

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/arena.h"

namespace mwhist::sources {

class DumpDialect {
 public:
  // Tabs, and no quotes. A title that looks quoted is then the dump's own.
  DumpDialect() = default;

  // From a file's first lines. With `may_be_published`, tabs mean that nothing is quoted,
  // unless some value is spelled as no dump does.
  static DumpDialect Of(std::string_view opening, bool may_be_published);
  // For the lines that are made of a Parquet file's rows.
  static DumpDialect OfParquet();

  // Whether some library has surely written it. A list may then be in brackets, as Python, JSON or
  // DuckDB print one.
  bool is_resaved() const { return is_resaved_; }

  // The line with tabs between its fields, no quotes around them, and nothing for NULL. It lives
  // in `line` or `arena`. Throws BadInput for a broken quote.
  std::string_view AsPublished(std::string_view line, Arena& arena) const;

 private:
  char separator_ = '\t';
  bool has_quotes_ = false;
  bool is_resaved_ = false;
  std::string_view null_;
};

// A library that was told no names numbers the columns: 0, V1, column00, _c0 and so on, perhaps
// beside an index. This gives those the names of the dump's layout, and leaves other names alone.
void NameNumberedColumns(std::span<std::string> names);

// Respells a time that has its seconds, and whose day cannot be taken for its month. Else empty.
std::string AsIsoTime(std::string_view text);

// The items of `[a, 'b c']`, `['a' 'b']` or `["a","b"]`.
std::vector<std::string> ParsePrintedList(std::string_view text);

}  // namespace mwhist::sources
