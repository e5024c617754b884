#pragma once

#include <chrono>
#include <functional>
#include <optional>

#include "load/follow/follow.h"
#include "load/wiki/hole_filler.h"

namespace mwhist::load {

// Work that is repeated beside the streams, so that they are not held up by it.
struct PeriodicJob {
  std::chrono::milliseconds interval;
  std::function<void()> run;  // What it throws is a warning.
};

struct LiveRequest {
  FollowRequest follow;
  FillRequest fill;
  // Gives each thread a workspace of its own.
  std::function<store::Workspace()> open_workspace;
};

struct LiveReport {
  FollowReport followed;
  FillReport filled;
};

// Follows the feed, and asks the wikis for what it does not bring: at each interval, beside `also`;
// or at the end, if the feed is only to be caught up with.
LiveReport FollowAndFill(const store::Workspace& workspace, const LiveRequest& request,
                         const std::optional<PeriodicJob>& also = {});

}  // namespace mwhist::load
