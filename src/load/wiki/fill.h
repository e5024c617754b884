#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "load/follow/batch_maintenance.h"
#include "load/wiki/api_job.h"
#include "store/run/writer.h"

namespace mwhist::load {

// What to read of a wiki whose baseline is a dump, and whose news comes from the streams. Its
// members' names are keys in the crawl file.
struct FillPlan {
  model::PerStream<Periods> holes;  // The last may have no end.
  // Revisions that the table lacks, and the highest id whose row was searched for such.
  std::vector<std::int64_t> missing;
  std::int64_t asked_until = 0;
  std::int64_t estimated_requests = 0;
  // How many requests go to a search for what is now hidden. A fill that is resumed leaves that
  // out.
  std::int64_t recheck_requests = 0;
};

struct FillContext {
  const store::Workspace& workspace;
  sources::WikiApi& api;
  std::string wiki;
  const ApiJobOptions& options;
  // How far behind the present a hole must end.
  std::chrono::milliseconds grace;
  BatchExpiry& expiry;
};

// Each request of a recheck reads the next newest revisions and log entries.
inline constexpr std::int64_t kShallowRecheckRequests = 10;
inline constexpr std::int64_t kDeepRecheckRequests = 200;

struct FillOutcome {
  store::RunOutcome run;
  // Something may have been hidden with no event. If it was in a hole with skipped log ids, the
  // ledger also has a deep recheck as due.
  bool calls_for_recheck = false;
};

// Reads what the plan names, and publishes it with the holes as covered.
FillOutcome RunFill(const FillContext& fill, const FillPlan& plan);
// Finishes a fill that was cut short, if there is one.
FillOutcome ResumeFill(const FillContext& fill);

}  // namespace mwhist::load
