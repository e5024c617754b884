#pragma once

#include <string_view>

#include "model/rebuild/records.h"
#include "sources/xml/titles.h"

namespace mwhist::sources::xml {

// Fills in what an entry's <params> say: serialised by PHP, or before MediaWiki 1.19 and for some
// types until much later, one to a line. Requires its title. Returns whether it understood them.
bool ReadLogParameters(std::string_view text, const Titles& titles, model::LogRecord& entry);

}  // namespace mwhist::sources::xml
