#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "load/follow/progress.h"
#include "sources/live/feed.h"
#include "store/run/writer.h"
#include "store/table/workspace.h"

namespace mwhist::load {

struct FollowBatch {
  model::PerStream<std::int64_t> events;
  std::int64_t rejects = 0;
  store::RunOutcome outcome;
  // The delivery time of each stream's newest message so far.
  model::PerStream<Timestamp> reached;
  std::chrono::duration<double> took{};
};

struct FollowRequest {
  std::shared_ptr<sources::Feed> feed;
  store::Wikis wikis;  // Empty for all.
  // Where a first start begins. Unset for the end of the oldest baseline, or now if there is none.
  // A time before an earlier first start makes this a first start.
  std::optional<Timestamp> since;
  std::vector<std::string> namespace_paths;
  std::vector<std::string> implicit_groups;        // Empty for the table's.
  std::optional<store::Streams> required_streams;  // Unset for all that the feed has.
  FollowTiming timing;
  std::chrono::milliseconds interval = std::chrono::seconds(60);
  // A stream that is silent so long earns a warning.
  std::chrono::milliseconds silence = std::chrono::hours(2);
  int snapshots_kept = 100;
  bool until_caught_up = false;
  bool serves_metrics = true;
  std::optional<std::pair<std::string, int>> listen;  // Unset for loopback, if the port is free.
  std::function<void(const FollowBatch&)> on_batch;
};

struct FollowReport {
  std::int64_t events = 0;
  std::int64_t rejects = 0;
  std::int64_t commits = 0;
  store::RowCounts rows;
  bool was_stopped = false;
};

// Ingests a feed in batches, each published together with the feed's position. It holds the writer
// slot only during a batch. Asked to stop, it publishes what it has and returns.
FollowReport Follow(const store::Workspace& workspace, const FollowRequest& request);

}  // namespace mwhist::load
