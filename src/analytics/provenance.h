#pragma once

// Where an answer came from, so that it can be cited and had again.

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "analytics/table_version.h"

namespace mwhist::analytics {

// An object of:
//   table      its name
//   snapshot   the id that --at takes, as text since JavaScript would round it; null with none
//   committed  that snapshot's time, or null
//   at         what the user gave --at, or null
//   baselines  for each of the wikis, or for all: `2026-02`, `until 2026-03-20T09:30:00Z` or `none`
//   release    mwhist's version
nlohmann::ordered_json Provenance(const TableVersion& version, const store::Wikis& wikis);

// The same in one line, for people.
std::string DescribeProvenance(const TableVersion& version, const store::Wikis& wikis);

}  // namespace mwhist::analytics
