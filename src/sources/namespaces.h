#pragma once

#include <span>
#include <string>

#include "model/namespace_map.h"
#include "model/site.h"

namespace mwhist::sources {

// What namespace maps say.
struct WikiNamespaces {
  model::NamespaceMap content;
  model::Sites sites;  // As far as they give names and addresses too.
};

// Reads namespace maps from files or folders: the project map as CSV or JSON lines, or siteinfo in
// either format version. A later file's wiki replaces an earlier one's. Throws BadInput.
WikiNamespaces ReadNamespaces(std::span<const std::string> paths);

}  // namespace mwhist::sources
