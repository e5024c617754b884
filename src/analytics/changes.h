#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analytics/selection.h"
#include "query/sql.h"

namespace mwhist::analytics {

struct ChangesRequest {
  Timestamp since;
  store::Wikis wikis;  // Empty for all.
  // Whether the rows include all those of the wikis that were reset.
  bool reloads = false;
};

// Rows were removed, so a consumer must drop all that it has of some wikis.
struct Reset {
  // Of the reconcile's baseline. Unset for a rollback, another's change or a replaced reading.
  std::optional<Timestamp> baseline_end;
  std::optional<Month> snapshot;  // If that baseline is monthly.
  store::Wikis wikis;             // Empty for all that were asked for.
  Timestamp reload_since;         // The bound that gives all of their rows.
  bool is_included = false;       // Whether this feed has those rows.
};

struct ChangeFeed {
  Timestamp watermark;  // The next read's bound.
  std::vector<Reset> resets;
  // Together they give the rows.
  std::string query;
  query::SqlOptions options;
  std::int64_t files_read = 0;
};

// Reads no rows: it makes the query that does. Throws a usage error for an unknown wiki.
ChangeFeed PlanChanges(const store::HistoryTable& table, const ChangesRequest& request);

}  // namespace mwhist::analytics
