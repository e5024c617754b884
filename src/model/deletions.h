#pragma once

// Deletions and restorations. As in MediaWiki, a deletion files a page's revisions under its title,
// and a restoration gives all that is filed under a title to the page that it restores there.

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <vector>

#include "model/planner.h"

namespace mwhist::model {

// Where a revision is, after all of them and its readings.
struct Whereabouts {
  std::optional<std::int64_t> page_id;
  bool has_moved = false;                  // At any time, even if it has come back.
  std::optional<DeletionStatus> deletion;  // Unset if nothing concerns it.
  std::optional<Timestamp> suppressed;     // The delivery of its last suppression.
};

// The entry by which a title leads to a page with a Deletion under it. Its text lives in `arena`.
LogEntry PageOfTitle(TitleId title, std::int64_t page_id, Arena& arena);

// Those of one wiki. It reads from the patch log only what it is asked about.
class Deletions {
 public:
  // Logs the new ones among the entries.
  Deletions(std::span<const LogEntry> entries, Planner& planner);

  // The pages whose revisions the new ones may concern; and of those, the pages that share a
  // restored title with another, between which revisions may move.
  const std::set<std::int64_t>& concerned() const { return concerned_; }
  const std::set<std::int64_t>& joined() const { return joined_; }

  bool HasAny(std::int64_t page_id) { return !OfPage(page_id).empty(); }

  // For a revision that its own event or snapshot puts at `origin`. `readings` are oldest first.
  Whereabouts Trace(const Place& origin, bool from_snapshot,
                    std::span<const RevisionReading> readings);

 private:
  // A deletion, a restoration or a reading, with its members in the order that puts them in turn.
  struct Turn {
    Timestamp time;
    Timestamp delivered;
    bool is_reading = false;
    std::int64_t log_id = 0;
    bool deletes = false;
    std::int64_t page_id = 0;
    TitleId title = kUnknownTitle;
    bool suppresses = false;

    auto operator<=>(const Turn&) const = default;
  };
  class Tracer;

  static Turn TurnOf(const LogEntry& entry);
  // In turn. Valid until the page gains one.
  std::span<const Turn> OfPage(std::int64_t page_id);
  std::set<std::int64_t>& PagesOf(TitleId title);
  std::span<const Turn> RestorationsOf(TitleId title);
  void FollowTitles();

  WikiPast& past_;
  std::map<std::int64_t, std::vector<Turn>> of_page_;  // Only pages that have any.
  std::map<TitleId, std::set<std::int64_t>> pages_of_title_;
  std::map<TitleId, std::vector<Turn>> restorations_of_title_;
  std::set<std::int64_t> concerned_;
  std::set<std::int64_t> joined_;
};

}  // namespace mwhist::model
