#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "load/follow/batch_maintenance.h"
#include "load/wiki/wiki_reading.h"
#include "store/run/writer.h"

namespace mwhist::load {

// What to read of a wiki whose baseline is a dump, and whose news comes from the streams. These
// members' names are the crawl file's keys.
struct FillPlan {
  model::PerStream<Periods> holes;  // The last may have no end.
  Period covers;                    // They are covered only within this.
  // Revisions that the table lacks, and the highest id whose row was searched for such.
  std::vector<std::int64_t> missing;
  std::int64_t asked_until = 0;
  // How many requests go to a search for hidden revisions, if the log gives no cause for more.
  std::int64_t recheck_requests = 0;
  std::int64_t estimated_requests = 0;
};

struct Fill {
  const store::Workspace& workspace;
  sources::WikiApi& api;
  std::string wiki;
  const WikiReading& options;
  // How far behind the present a hole must end.
  std::chrono::milliseconds grace;
  BatchExpiry& expiry;
};

// Each request of a search for hidden revisions reads the next newest, and as many deleted ones
// and log entries.
inline constexpr std::int64_t kShallowRecheckRequests = 10;
inline constexpr std::int64_t kDeepRecheckRequests = 200;

// Reads what the plan names, and publishes it with the holes as covered.
store::RunOutcome RunFill(const Fill& fill, const FillPlan& plan);
// Finishes a fill that was cut short, if there is one.
store::RunOutcome ResumeFill(const Fill& fill);

}  // namespace mwhist::load
