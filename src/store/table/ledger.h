#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/period.h"
#include "model/namespace_map.h"
#include "model/stream.h"

namespace mwhist::store {

using Streams = std::set<model::Stream>;
using Wikis = std::set<std::string, std::less<>>;

inline Streams AllStreams() { return {model::kStreams.begin(), model::kStreams.end()}; }
std::vector<std::string> NamesOf(const Streams& streams);

// The table has every event that some streams delivered for some wikis in a period.
struct Coverage {
  Timestamp from;
  Timestamp until;  // Exclusive.
  Streams streams;
  Streams required;         // Those that the run said make a day complete.
  Wikis wikis;              // Empty for all.
  bool is_vouched = false;  // By an operator, whatever the evidence.

  Period period() const { return {from, until}; }
  bool IsFor(std::string_view wiki) const { return wikis.empty() || wikis.contains(wiki); }
  bool operator==(const Coverage&) const = default;
};

// How far one partition of a topic has been read. The first three are the latest seen.
struct TopicPosition {
  Timestamp logged;      // By the broker's clock, which is the one to resume by.
  Timestamp delivered;   // By the events' own.
  Timestamp last_event;  // The same without canaries.
  // Messages from before this may have been dropped before they were read.
  Timestamp sound_from;
  Timestamp first_event;  // The first since then, or zero.
  Timestamp lost_from;    // None was dropped before this, of those that are not covered yet.

  bool operator==(const TopicPosition&) const = default;
};

// Where `follow` stands for one choice of wikis.
struct Follower {
  Timestamp origin;  // Where a topic with no position starts.
  std::map<std::pair<std::string, int>, TopicPosition> topics;  // By name and partition.
  model::PerStream<Timestamp> covered_until;

  bool operator==(const Follower&) const = default;
};

// Which events mentioned some revisions: those of one day, by their tags or as parents of edits.
struct MentionsKey {
  Day of_revisions;
  Day of_events;
  bool by_tags = false;

  auto operator<=>(const MentionsKey&) const = default;
};

// Of a sample of the revisions mentioned, those that have no event of their own yet.
struct AwaitedRevisions {
  struct Revision {
    std::string wiki;
    std::int64_t id = 0;
    Timestamp time;

    bool operator==(const Revision&) const = default;
  };

  std::int64_t sample_size = 0;
  std::vector<Revision> revisions;  // By wiki and id.

  bool operator==(const AwaitedRevisions&) const = default;
};

// The periods for which each wiki's baseline seems to lack rows.
using Doubts = std::map<std::string, Periods, std::less<>>;

// Signs that revisions or log entries were lost or suppressed.
struct Gaps {
  std::int64_t parents = 0;       // Revisions whose parent is missing.
  std::int64_t revision_ids = 0;  // Ids that are skipped.
  std::int64_t log_ids = 0;

  bool operator==(const Gaps&) const = default;
};

// What mwhist has read of a wiki through its API.
struct Crawl {
  std::string address;  // As it was given.
  std::string api_url;
  // The crawl file that the rows reflect, and its version then. Empty unless the baseline is from
  // it.
  std::string file_id;
  std::int64_t file_version = 0;
  std::int64_t rebuilt_version = 0;  // The one that the baseline reflects.
  // Those that the wiki was asked about and did not fill: of all that the crawl file has, or else
  // only those in the log's ids, as far as that was read since the last reconcile.
  Gaps gaps;
  std::int64_t last_log_id = 0;
  // The wiki has been asked about the revisions that those up to this id showed to be missing.
  std::int64_t asked_until = 0;
  Timestamp read_at;       // By the wiki's clock.
  Timestamp rechecked_at;  // When it last looked for suppressions, by ours.

  bool operator==(const Crawl&) const = default;
};

struct RunRecord {
  std::string job;     // Such as `ingest` or `reconcile`.
  std::string period;  // Its day or month, if it had one.
  Timestamp finished;
  std::int64_t rows_added = 0;
  std::int64_t rows_patched = 0;
  std::int64_t rows_removed = 0;

  bool operator==(const RunRecord&) const = default;
};

// What has gone into the table. Completeness says what follows from it.
struct Ledger {
  // Every wiki that has been seen, and the end of its baseline if it has one. Events that were
  // delivered before that are ignored.
  std::map<std::string, std::optional<Timestamp>, std::less<>> wikis;
  // The baselines that are not monthly, and the stamp of their rows.
  std::map<std::string, Timestamp, std::less<>> instant_baselines;
  // The baselines from XML with no log dump, which do not say when accounts were made.
  Wikis without_log;
  // The baselines whose state was worked out from their stored rows, and so lacks what only their
  // snapshot could tell.
  Wikis derived_state;
  // For a wiki with no baseline, the first day on which an event of it was delivered.
  std::map<std::string, Day, std::less<>> first_days;
  Doubts doubts;
  std::vector<Coverage> coverage;  // By their start.
  // Only where they are too many for their day to be complete.
  std::map<MentionsKey, AwaitedRevisions> awaited;
  // The groups that events rows leave out. Unset until a run has said.
  std::optional<std::set<std::string>> implicit_groups;
  std::optional<Timestamp> highest_stamp;
  // The highest stamp as of each wiki's last reconcile.
  std::map<std::string, Timestamp, std::less<>> reconciled_at;
  // The stamp of the last run that took out a wiki's reading for an event's row.
  std::map<std::string, Timestamp, std::less<>> removed_at;
  std::map<Wikis, Follower> followers;
  std::map<std::string, Crawl, std::less<>> crawls;
  std::vector<RunRecord> runs;  // The last few, oldest first.

  std::optional<Timestamp> BaselineEnd(std::string_view wiki) const;
  // The last month that the baseline holds whole.
  std::optional<Month> BaselineOf(std::string_view wiki) const;
  // The same, but unset unless the baseline is a monthly snapshot.
  std::optional<Month> SnapshotOf(std::string_view wiki) const;
  // Such as `2026-02`, `until 2026-03-20T09:30:00Z` or `none`.
  std::string DescribeBaseline(std::string_view wiki) const;
  // Those that it has seen, and those that a run has named.
  std::vector<std::string> WikiNames() const;

  void Cover(Coverage period);
  // Takes back what runs have covered of one stream for any of the wikis, unless it is vouched for.
  void Uncover(Period period, model::Stream stream, const Wikis& of_wikis);

  void Record(RunRecord run);

  std::string ToJson() const;
  static Ledger FromJson(std::string_view text);
  bool operator==(const Ledger&) const = default;
};

// How many rows each wiki's baseline has in each month.
using Extents = std::map<std::string, std::map<Month, std::int64_t>, std::less<>>;

// These two change rarely and are large, so they are stored apart. Empty text holds no wikis.
std::string ToJson(const Extents& extents);
Extents ExtentsFromJson(std::string_view text);
std::string ToJson(const model::NamespaceMap& namespaces);
model::NamespaceMap NamespacesFromJson(std::string_view text);

}  // namespace mwhist::store
