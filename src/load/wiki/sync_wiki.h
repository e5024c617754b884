#pragma once

#include "load/follow/follow.h"
#include "load/reconcile/reconcile.h"
#include "load/wiki/api_job.h"

namespace mwhist::load {

struct WikiSyncRequest {
  sources::WikiApiOptions api;
  std::string wiki;  // Its name in the table. Empty for its database's.
  ApiJobOptions job;
  bool keeps_following = false;
  // Takes the wiki as it is, though it has lost revisions that the table has.
  bool assume_complete = false;
  // For the interval, the grace, the implicit groups, the snapshots to keep and the monitoring.
  FollowRequest follow;
  // Both are optional. One of them is called after each poll.
  std::function<void(const ReconcileReport&)> on_rebuild;
  std::function<void(const FollowBatch&)> on_poll;
};

struct WikiSyncReport {
  std::string wiki;
  std::int64_t requests = 0;
  bool rebuilt = false;
  bool is_rechecking = false;  // A recheck is due, and not finished.
  std::int64_t commits = 0;
  store::RowCounts rows;
};

// Keeps a wiki's rows from its API alone. The first run crawls it and rebuilds its baseline. Later
// ones publish what is new as events rows, or rebuild again if the past has changed.
WikiSyncReport SyncWiki(const store::Workspace& workspace, const WikiSyncRequest& request);

}  // namespace mwhist::load
