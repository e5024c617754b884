#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "load/wiki/api_job.h"
#include "load/wiki/crawler.h"

namespace mwhist::load {

// Keeps a crawl file equal to a whole wiki.
//
// A *round* reads all of the wiki's lists side by side, newest first, a request at a time. The
// first round is the crawl. Later ones are rechecks, for what changes with no public log entry.
// Each poll reads what is new and takes a round one request further, or to its end if it is due.
class Crawl {
 public:
  // What it knows of its progress. These members' names are the crawl file's keys.
  struct State {
    std::map<std::string, std::string> cursors;  // For each list that the round has not finished.
    std::int64_t round_began = 0;                // In this poll. 0 between rounds.
    std::int64_t slices = 0;                     // The requests that it has taken.
    bool is_whole = false;                       // The first round is over.
    bool is_due = false;                         // This round is to be finished now.
    bool has_gap = false;               // The ids show something that only a new round can find.
    std::int64_t gap_rechecked_at = 0;  // When the last round for a gap began, by our clock.
    std::int64_t rechecked_at = 0;      // When the last round ended, by our clock.
    std::int64_t read_at = 0;           // The last reading of the newest, by the wiki's.
    // Gaps in the ids up to these have been looked into.
    std::int64_t revisions_checked = 0;
    std::int64_t log_checked = 0;
  };

  Crawl(sources::WikiApi& api, CrawlFile& file, const ApiJobOptions& options,
        const Runtime& runtime);

  // A due recheck gets at most `most_requests`, and goes on in the next poll. The first round is
  // always finished. Throws a usage error if that would take more requests than the options allow.
  void Poll(std::int64_t most_requests);
  // Starts a new round, to be finished now. Throws as Poll does.
  void Recheck();

  bool is_rechecking() const { return state_.is_due || state_.has_gap; }
  Timestamp read_at() const { return FromMicros(state_.read_at); }
  Timestamp rechecked_at() const { return FromMicros(state_.rechecked_at); }

 private:
  bool IsRoundRead() const { return state_.round_began != 0 && state_.cursors.empty(); }
  void ReadSlice(bool probes);
  std::string RevisionsToProbe();
  void AskWhatUpgradeLacks();
  void ReadNews();
  void LookIntoGaps(Timestamp last_read);
  void RecheckForGap(std::int64_t most_requests);
  void BeginDueRound();
  std::int64_t RequestsPerRound();
  void RequireAffordable(std::string_view work, std::int64_t requests);
  void FinishRound(std::int64_t most_requests);
  void EndRound();
  void DropVanished();
  void Save();

  sources::WikiApi& api_;
  CrawlFile& file_;
  const ApiJobOptions& options_;
  const Runtime& runtime_;
  Crawler crawler_;
  State state_;
};

}  // namespace mwhist::load
