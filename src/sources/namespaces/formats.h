#pragma once

// The formats of a namespace map. Each reader throws BadInput, naming file and line.

#include <string>
#include <string_view>

#include "sources/namespaces.h"

namespace mwhist::sources {

// The project map, with any usual separator, and perhaps a title, a header and empty rows.
WikiNamespaces ReadNamespaceCsv(const std::string& file, std::string_view text);

// The project map's JSON lines, or siteinfo.
WikiNamespaces ReadNamespaceJson(const std::string& file, std::string_view text);

// One namespace, spelled as it was found.
struct NamespaceEntry {
  std::string wiki;
  std::string number;
  std::string is_content;
  // These may be empty.
  std::string name;
  std::string site_name;
  std::string main_page;  // Or any address that model::PageUrlPattern takes.
};

// `place` is the file and line.
void AddNamespace(const NamespaceEntry& entry, std::string_view place, WikiNamespaces& map);

}  // namespace mwhist::sources
