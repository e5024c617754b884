// The lines of a dump, the first of which gives the layout.

#include <simdjson.h>

#include <ranges>

#include "fuzzer.h"
#include "sources/baseline/dump_line.h"

namespace mwhist::fuzz {

void Try(std::string_view input) {
  sources::DumpLineParser parser(input.substr(0, input.find('\n')));
  Arena arena;
  for (const auto piece : std::views::split(input, '\n')) {
    const std::string_view line(piece);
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
