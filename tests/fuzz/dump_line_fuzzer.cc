// The lines of a dump, the first of which gives the layout.

#include <simdjson.h>

#include <ranges>

#include "fuzzer.h"
#include "sources/baseline/dump_line.h"

namespace mwhist::fuzz {

void Try(std::string_view input) {
  const auto dialect = sources::DumpDialect::Of(input, /*may_be_published=*/false);
  Arena arena;
  sources::DumpLineParser parser(dialect.AsPublished(input.substr(0, input.find('\n')), arena),
                                 dialect);
  if (input.size() >= 2) Succeeds([&] { sources::ParsePrintedList(input); });
  for (const auto piece : std::views::split(input, '\n')) {
    const std::string_view line = dialect.AsPublished(std::string_view(piece), arena);
    if (sources::IsDumpHeader(line)) {
      parser.HasColumnsOf(line);
    } else if (model::Row row; Succeeds([&] { parser.Parse(line, row, arena); })) {
      Succeeds([&] { parser.PreviousRevisionTime(row); });
      Require(simdjson::validate_utf8(row.wiki_id.value_or("")));
      Require(simdjson::validate_utf8(row.page_title_historical.value_or("")));
      for (const std::string_view tag : row.revision_tags.value_or(model::TextList())) {
        Require(simdjson::validate_utf8(tag));
      }
    }
  }
}

}  // namespace mwhist::fuzz
