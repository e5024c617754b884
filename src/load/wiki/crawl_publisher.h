#pragma once

#include <chrono>
#include <string>

#include "load/wiki/crawl.h"
#include "load/wiki/readings.h"
#include "load/wiki/sync_wiki.h"

namespace mwhist::load {

// Brings a wiki's rows up to its crawl file: by readings if those can tell what has changed, and
// else by a rebuild.
class CrawlPublisher {
 public:
  struct Outcome {
    store::RunOutcome run;
    bool is_rebuilt = false;
  };

  // Both must outlive it.
  CrawlPublisher(const store::Workspace& workspace, const WikiSyncRequest& request,
                 std::string wiki)
      : workspace_(workspace),
        request_(request),
        wiki_(std::move(wiki)),
        expiry_(request.follow.snapshots_kept) {}

  Outcome Publish(const sources::WikiSite& site, const Crawl& crawl, CrawlFile& file,
                  bool must_rebuild);

 private:
  // The ledger's record of the wiki, as it is and as it is to be.
  struct Step {
    const sources::WikiSite& site;
    CrawlFile& file;
    store::Crawl before;
    store::Crawl after;
  };

  store::RunOutcome Rebuild(Step& step);
  store::RunOutcome PublishNews(Step& step, Timestamp baseline_end);
  store::RunOutcome RecordIdlePoll(const Step& step, Timestamp baseline_end);
  store::RunOutcome Commit(const Step& step, Timestamp baseline_end, Readings readings);

  const store::Workspace& workspace_;
  const WikiSyncRequest& request_;
  std::string wiki_;
  BatchExpiry expiry_;
  std::chrono::steady_clock::time_point next_rebuild_;  // The earliest time for one.
};

}  // namespace mwhist::load
