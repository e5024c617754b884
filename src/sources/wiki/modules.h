#pragma once

#include <optional>

#include "sources/wiki/wiki_api.h"

namespace mwhist::sources::api {

// A query with the properties and limits of its modules added, and without the modules that the
// wiki does not show or that have no page to work on. Nothing if none is left.
std::optional<ApiParameters> CompleteQuery(ApiParameters query, const WikiSite& site);

}  // namespace mwhist::sources::api
