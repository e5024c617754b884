#include <simdjson.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/error.h"
#include "sources/events/json_errors.h"
#include "sources/events/record_framer.h"
#include "sources/limits.h"
#include "sources/namespaces/formats.h"

namespace mwhist::sources {
namespace {

using Json = simdjson::simdjson_result<simdjson::dom::element>;

bool Exists(const Json& value) { return value.error() == simdjson::SUCCESS; }

// A string's content, any other value's JSON, or nothing for null or an absent one.
std::string Spelled(const Json& value) {
  if (!Exists(value) || value.is_null()) return {};
  return value.is_string() ? std::string(value.get_string().value())
                           : simdjson::minify(value.value_unsafe());
}

// From `rmwiki-20240301-siteinfo-namespaces.json.gz` or `dewiki.json`, but not `siteinfo.json`.
std::string WikiInFileName(const std::string& file, std::string_view place) {
  constexpr std::array<std::string_view, 9> kFamilies = {"wiki",        "wiktionary", "wikibooks",
                                                         "wikinews",    "wikiquote",  "wikisource",
                                                         "wikiversity", "wikivoyage", "wikimedia"};
  const std::string name = std::filesystem::path(file).filename();
  std::string wiki = name.substr(0, name.find_first_of("-. "));
  const auto is_family = [&](std::string_view family) {
    return wiki.ends_with(family) && wiki != family;
  };
  if (std::ranges::any_of(kFamilies, is_family) || name.contains("-siteinfo-namespaces"))
    return wiki;
  throw BadInput(
      "{}: this siteinfo does not say which wiki it is of; ask for "
      "siprop=general|namespaces, or name the file as in enwiki.json",
      place);
}

void AddSiteinfo(const Json& query, const std::string& file, std::string_view place,
                 WikiNamespaces& map) {
  simdjson::dom::object namespaces;
  if (query["namespaces"].get(namespaces) != simdjson::SUCCESS) {
    throw BadInput("{}: this siteinfo lists no namespaces; ask for siprop=general|namespaces",
                   place);
  }
  const Json general = query["general"];
  std::string wiki = Spelled(general["wikiid"]);
  if (wiki.empty()) wiki = WikiInFileName(file, place);
  for (const auto [number, details] : namespaces) {
    if (!details.is_object()) throw BadInput("{}: namespace {:?} is no object", place, number);
    // Format version 1 writes true as "" and leaves false out.
    const Json content = details["content"];
    const std::string flag = Exists(content) && !content.is_null() ? Spelled(content) : "false";
    const Json name = Exists(details["name"]) ? details["name"] : details["*"];
    AddNamespace({wiki, std::string(number), flag.empty() ? "true" : flag, Spelled(name),
                  Spelled(general["sitename"]), Spelled(general["base"])},
                 place, map);
  }
}

void AddRecord(const Json& record, const std::string& file, std::string_view place,
               WikiNamespaces& map) {
  if (Exists(record["query"])) {
    AddSiteinfo(record["query"], file, place, map);
  } else if (Exists(record["namespaces"])) {
    AddSiteinfo(record, file, place, map);
  } else if (Exists(record["error"])) {
    throw BadInput("{}: this is an error from the API, {:?}; fetch the siteinfo again", place,
                   Spelled(record["error"]["code"]));
  } else if (Exists(record["dbname"])) {
    AddNamespace(
        {Spelled(record["dbname"]), Spelled(record["namespace"]),
         Spelled(record["namespace_is_content"]), Spelled(record["namespace_localized_name"]),
         Spelled(record["sitename"]), Spelled(record["home_page"])},
        place, map);
  } else {
    throw BadInput(
        "{}: not a namespace map: the record has neither `dbname`, as the project map "
        "does, nor `query`, as siteinfo does",
        place);
  }
}

}  // namespace

WikiNamespaces ReadNamespaceJson(const std::string& file, std::string_view text) {
  FramedRecords framed;
  RecordFramer(file).Split(text, /*at_end=*/true, framed);
  simdjson::dom::parser parser;
  if (parser.allocate(0, kMaxNesting + 1) != simdjson::SUCCESS) throw std::bad_alloc();
  WikiNamespaces map;
  for (const Record& found : framed.records) {
    const bool is_line = found.kind == Record::Kind::kUnscannedLine;
    for (const Record& record : is_line ? RecordFramer::SplitLine(found) : std::vector{found}) {
      const std::string place = fmt::format("{}:{}", file, record.line);
      if (!record.text.starts_with('{')) {
        throw BadInput("{}: not a JSON object: {:?}", place, record.text.substr(0, 40));
      }
      const Json json = parser.parse(record.text.data(), record.text.size());
      if (!Exists(json)) throw BadInput("{}: {}", place, WhyMalformed(json.error(), record.text));
      AddRecord(json, file, place, map);
    }
  }
  return map;
}

}  // namespace mwhist::sources
