#pragma once

#include <map>
#include <set>
#include <string>

#include "load/follow/follow.h"
#include "load/wiki/fill.h"

namespace mwhist::load {

struct FillRequest {
  std::map<std::string, sources::WikiApiOptions> apis;  // By wiki. Empty to ask none.
  // Those whose address the user gave. The others are a help that a job can do without.
  std::set<std::string> named;
  ApiJobOptions job;
  std::function<void(const std::string& wiki, const store::RowCounts&)> on_fill;  // Optional.
};

struct FillReport {
  std::int64_t requests = 0;
  store::RowCounts rows;
};

// Asks wikis for what their streams have not brought: the ledger's holes, the streams that the feed
// lacks, and the revisions that the rows show to be missing.
class HoleFiller {
 public:
  // The requests must outlive it.
  HoleFiller(store::Workspace workspace, const FillRequest& request, const FollowRequest& follow);

  // Throws if a wiki that the user named cannot be read, or is another.
  void CheckNamed();
  // Once the feed has caught up, whatever it has not covered is a hole. Until then, and while it is
  // followed, only what it has passed is.
  void FillAll(bool has_caught_up);

  FillReport report() const;

 private:
  struct Wiki {
    std::unique_ptr<sources::WikiApi> api;
    Timestamp fills_from = kLongAgo;  // Later if the rest costs too much.
    bool was_rechecked = false;
    bool calls_for_recheck = false;
    // While the feed is followed, the earliest times for a shallow recheck, and for another search
    // of the rows for missing revisions.
    std::chrono::steady_clock::time_point next_recheck;
    std::chrono::steady_clock::time_point next_search;
  };

  sources::WikiApi& Connect(const std::string& name);
  void FillWiki(const std::string& name, bool has_caught_up);
  FillPlan PlanHoles(const std::string& name, const store::Ledger& ledger, bool has_caught_up);
  void KeepAffordable(const std::string& name, FillPlan& plan);
  void AskForMissing(const FillContext& fill, bool has_caught_up);
  void Recheck(const FillContext& fill, bool has_caught_up);
  void Count(const std::string& name, const FillOutcome& filled);

  store::Workspace workspace_;
  const FillRequest& request_;
  const FollowRequest& follow_;
  BatchExpiry expiry_;
  std::map<std::string, Wiki> wikis_;
  store::RowCounts rows_;
};

}  // namespace mwhist::load
