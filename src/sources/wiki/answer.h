#pragma once

// A query's answer as records. What its flags call hidden is left out, even where it is given.

#include <optional>
#include <string>
#include <string_view>

#include "model/rebuild/records.h"
#include "sources/wiki/json.h"
#include "sources/wiki/wiki_api.h"

namespace mwhist::sources::api {

ApiAnswer ReadAnswer(const Json& root, const WikiSite& site);

// Nothing for an entry of a log that is not public.
std::optional<model::LogRecord> ReadLogEntry(const Json& entry);

// From the members `<prefix>ns` and `<prefix>title`.
model::Title ReadTitle(const Json& object, const std::string& prefix = "");
std::optional<model::Actor> ReadActor(const Json& object);

}  // namespace mwhist::sources::api
