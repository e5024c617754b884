#pragma once

// Compares a sample of one wiki's revisions with the live wiki, in both directions.

#include <cstdint>
#include <string>
#include <vector>

#include "base/runtime.h"
#include "load/wiki_check/differences.h"
#include "sources/wiki/wiki_api.h"
#include "store/table/history_table.h"

namespace mwhist::load {

struct WikiCheckRequest {
  std::string wiki;
  std::int64_t sample = 0;
  std::int64_t seed = 0;  // Not negative.
};

struct WikiCheck {
  std::string api_url;
  Timestamp known_until;  // The table claims to have every change before this.
  std::int64_t sampled = 0;
  // Of those, the deleted ones that the wiki does not show under any title that the table has.
  std::int64_t unverified = 0;
  std::int64_t looked_up = 0;  // The ids that were looked for on the other side, besides.
  // The revisions that differ only as the wiki has changed since.
  std::int64_t changed_since = 0;
  std::vector<RevisionDifference> faults;  // By revision.
};

// Throws a usage error if the API is another wiki's.
WikiCheck CheckAgainstWiki(const store::HistoryTable& table, const WikiCheckRequest& request,
                           sources::WikiApi& api, const Runtime& runtime);

}  // namespace mwhist::load
