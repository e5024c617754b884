#pragma once

// What the ledger says of some wikis' days. Whatever calls a period complete or final asks here.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "store/table/ledger.h"

namespace mwhist::store {

// A period for which the table lacks the events of some streams.
struct Hole {
  Timestamp from;
  Timestamp until;  // Exclusive.
  Streams streams;

  bool operator==(const Hole&) const = default;
};

// Such as `tags from 2026-03-01T00:00:00Z until 2026-03-04T09:30:00Z`.
std::string Describe(const Hole& hole);

enum class DayState : std::uint8_t {
  kReconciled,  // It lies within every baseline.
  kComplete,    // Its events are all in.
  kFresh,       // The events do not reach its end yet.
  kGap,
};

class Completeness {
 public:
  // Of those wikis together, or of all if there are none. A wiki that the table lacks has nothing.
  // Among all, one with no baseline counts from its first event on. The ledger must outlive this.
  Completeness(const Ledger& ledger, const Wikis& wikis);

  // What neither events nor a baseline cover of the period, for some wiki. In order.
  std::vector<Hole> Holes(Period period) const;
  Periods Holes(Period period, model::Stream stream) const;
  // Empty if the day is complete. With no streams required, it takes page_change and those that
  // any of its runs named.
  Streams MissingStreams(Day day, const std::optional<Streams>& required = {}) const;
  DayState StateOf(Day day) const;

  // What some baseline seems to lack. These are among the holes.
  const Periods& doubts() const { return doubts_; }
  // No row before this comes from events.
  Timestamp reconciled_until() const { return reconciled_until_; }
  // How far the edits of any of the wikis reach.
  std::optional<Timestamp> known_until() const { return known_until_; }
  // From where the wikis' events should start, or a doubt does, to the last time that any stream
  // covers or a doubt does. Earlier and later, there is nothing to report.
  Period tracked() const { return tracked_; }
  // The last time that any stream covers.
  std::optional<Timestamp> covered_until() const { return covered_until_; }

 private:
  // Wikis that the ledger treats alike.
  struct Group {
    Timestamp needs_events_from = kLongAgo;
    Periods doubts;
    std::vector<const Coverage*> coverage;
    model::PerStream<Periods> holes;
  };

  void AddAllWikis(const Ledger& ledger);
  // The two times apply if the wiki has no baseline.
  void AddWiki(const Ledger& ledger, std::string_view wiki, Timestamp has_events_from,
               Timestamp needs_events_from);
  void Add(Group group);

  std::vector<Group> groups_;
  Periods doubts_;
  Timestamp reconciled_until_ = kFarAhead;
  std::optional<Timestamp> known_until_;
  std::optional<Timestamp> covered_until_;
  Period tracked_ = kNever;
};

// Both word for the user the first thing that the table lacks, and are empty if it has everything:
// each of the wikis; and for them, each day from the first to the last, complete.
std::string LackOfWikis(const Ledger& ledger, const Wikis& wikis);
std::string LackOfDays(const Ledger& ledger, const Wikis& wikis, std::pair<Day, Day> days,
                       const std::optional<Streams>& required);

// Throws a usage error if one of the wikis is not among those `known`, but is nearly one of them.
// For commands that may name a wiki before the table has it. `remedy` says how to name such a one.
void RefuseMisspeltWikis(const Wikis& wikis, const std::vector<std::string>& known,
                         std::string_view remedy);

}  // namespace mwhist::store
