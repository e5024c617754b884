#include "load/reconcile/doubts.h"

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <utility>

#include "base/parallel.h"
#include "model/sightings.h"

namespace mwhist::load {
namespace {

using std::chrono::days;

constexpr std::size_t kParentsAtOnce = 1 << 18;
// How far back a wiki's rate is sampled, and on how many days it must have had edits then.
constexpr days kSampleOfBusyWiki{28};
constexpr int kLeastDaysOfBusyWiki = 3;
constexpr days kSampleOfQuietWiki{730};
constexpr int kLeastDaysOfQuietWiki = 7;
// Old wikis have lost a revision here and there, and so some parents.
constexpr double kUsualShareOfADay = 0.1;
constexpr double kUsualShareOfAMonth = 0.03;

constexpr std::size_t kLastParentsKept = 32;
// A wiki numbers its revisions consecutively, and skips a number only now and then.
constexpr double kUsualShareOfSkips = 0.2;
constexpr std::int64_t kFewSkips = 20;
constexpr std::int64_t kFewRows = 20;

// Revisions of one day or month whose parents the snapshot lacks.
struct Orphans {
  std::int64_t revisions = 0;  // With parents or without.
  std::int64_t count = 0;
  std::int64_t least_parent = std::numeric_limits<std::int64_t>::max();
  // The greatest parent ids, with their children's times. Several, as some may be imports.
  std::map<std::int64_t, Timestamp> last_parents;

  void Add(const Orphans& other) {
    revisions += other.revisions;
    count += other.count;
    least_parent = std::min(least_parent, other.least_parent);
    last_parents.insert_range(other.last_parents);
    while (last_parents.size() > kLastParentsKept) last_parents.erase(last_parents.begin());
  }

  bool AreTooMany(double usual_share) const {
    return static_cast<double>(count) > 4 + (usual_share * static_cast<double>(revisions));
  }
};

std::map<Day, Orphans> FindOrphans(const store::RevisionIndex& index, std::string_view wiki) {
  std::map<Day, Orphans> by_day;
  // Parents that are not on their child's page, which is mostly the work of history merges.
  std::vector<std::pair<std::int64_t, Timestamp>> elsewhere;
  const auto look_up = [&] {
    ThrowIfStopRequested();
    std::ranges::sort(elsewhere);
    const std::unique_ptr<model::WikiPast> all = index.PastOf(wiki);
    for (const auto& [parent, time] : std::exchange(elsewhere, {})) {
      if (all->Find(model::Key::OfRevision(parent))) continue;
      by_day[DayOf(time)].Add(
          {.count = 1, .least_parent = parent, .last_parents = {{parent, time}}});
    }
  };
  index.VisitPages(wiki, [&](std::span<model::Revision> history) {
    std::ranges::sort(history, {}, &model::Revision::id);
    for (const model::Revision& revision : history) {
      if (revision.parent_id > 0 &&
          !std::ranges::binary_search(history, revision.parent_id, {}, &model::Revision::id)) {
        elsewhere.emplace_back(revision.parent_id, revision.time);
      }
    }
    if (elsewhere.size() >= kParentsAtOnce) look_up();
  });
  look_up();
  return by_day;
}

class WikiDoubts {
 public:
  WikiDoubts(const store::RevisionIndex& index, std::string_view wiki,
             const sources::WikiExtent& extent)
      : reaches_(extent.reaches), orphans_(FindOrphans(index, wiki)) {
    for (const auto& [day, orphans] : orphans_) time_before_[orphans.least_parent];
    auto next = time_before_.begin();
    // Ids grow with time, but for imports, which are dated earlier.
    Timestamp latest = kLongAgo;
    std::optional<std::int64_t> previous_id;
    Period month = kNever;
    Numbering* numbering = nullptr;
    index.VisitRevisions(wiki, [&](std::int64_t id, const model::StoredRow& row) {
      const Timestamp time = row.place.time;
      for (; next != time_before_.end() && next->first < id; ++next) next->second = latest;
      latest = std::max(latest, time);
      if (!month.Holds(time)) {
        month = Period::Of(MonthOf(time));
        numbering = &numbering_[MonthOf(time)];
      }
      ++numbering->revisions;
      if (previous_id && id - 1 != previous_id) ++numbering->skips;
      previous_id = id;
      if (time > reaches_ - kSampleOfQuietWiki) sightings_.AddEvent(time);
      if (!orphans_.empty()) ++revisions_[DayOf(time)];
    });
    for (; next != time_before_.end(); ++next) next->second = latest;
    last_revision_ = latest;
  }

  bool HasRevisions() const { return !numbering_.empty(); }

  // Whole pages that are missing leave no orphans.
  void AddSkippedIds(std::vector<Doubt>& doubts) const {
    Periods periods;
    for (const auto& [month, numbering] : numbering_) {
      if (static_cast<double>(numbering.skips - kFewSkips) >
          kUsualShareOfSkips * static_cast<double>(numbering.revisions)) {
        periods.push_back(Period::Of(month));
      }
    }
    for (const Period& period : Merged(std::move(periods))) {
      doubts.push_back({period, "many revision ids are skipped"});
    }
  }

  void AddMissingParents(std::vector<Doubt>& doubts) {
    std::map<Month, Orphans> by_month;
    std::vector<const Orphans*> too_many;
    std::int64_t count = 0;
    for (const auto& [day, revisions] : revisions_) {
      Orphans& orphans = orphans_[day];
      orphans.revisions = revisions;
      count += orphans.count;
      by_month[MonthOf(day)].Add(orphans);
      if (orphans.AreTooMany(kUsualShareOfADay)) too_many.push_back(&orphans);
    }
    for (const auto& [month, orphans] : by_month) {
      if (orphans.AreTooMany(kUsualShareOfAMonth)) too_many.push_back(&orphans);
    }
    for (const Period& period : PeriodsOfParents(too_many)) {
      doubts.push_back({period, fmt::format("the parents of {} revisions are missing", count)});
    }
  }

  void AddEarlyEnd(Timestamp end, std::vector<Doubt>& doubts) const {
    // Revisions that were cut for being after the month show that nothing stops early.
    if (reaches_ >= end) return;
    const Period silence{last_revision_ + std::chrono::seconds(1), end};
    if (silence.length() > model::kShortestBreak && EndsEarly(silence)) {
      doubts.push_back(
          {silence, "its revisions stop there, which is too early for their usual rate"});
    }
  }

 private:
  bool EndsEarly(Period silence) const {
    const model::Sightings recent = sightings_.During({.from = last_revision_ - kSampleOfBusyWiki});
    const model::Rhythm lately(recent);
    if (recent.days_with_events() >= kLeastDaysOfBusyWiki &&
        lately.IsBreak({silence.from, silence.from + days(2)})) {
      return lately.IsBreak(silence);
    }
    // A quiet wiki's other rows may go on without edits, and one that fell silent long ago is
    // closed.
    return MonthOf(reaches_) + std::chrono::months(1) >=
               MonthOf(silence.until - std::chrono::microseconds(1)) &&
           sightings_.days_with_events() >= kLeastDaysOfQuietWiki &&
           model::Rhythm(sightings_).IsBreak(silence.Within({.from = reaches_}));
  }

  // A parent was made before its own child, and before the child of any with a greater id.
  Periods PeriodsOfParents(const std::vector<const Orphans*>& groups) const {
    std::map<std::int64_t, Timestamp> made_before;
    for (const Orphans* orphans : groups) made_before.insert_range(orphans->last_parents);
    Timestamp earliest = kFarAhead;
    for (auto& [parent, time] : made_before | std::views::reverse)
      time = earliest = std::min(earliest, time);

    Periods periods;
    for (const Orphans* orphans : groups) {
      const Timestamp from = time_before_.at(orphans->least_parent);
      const Timestamp until = made_before.at(orphans->last_parents.begin()->first);
      // If the parents are imports, their ids tell nothing of their time.
      periods.push_back({from < until ? from : kLongAgo, until});
    }
    return Merged(std::move(periods));
  }

  struct Numbering {
    std::int64_t revisions = 0;
    std::int64_t skips = 0;  // Those whose id does not follow the one before.
  };

  Timestamp reaches_;
  Timestamp last_revision_;
  std::map<Month, Numbering> numbering_;
  std::map<Day, Orphans> orphans_;
  std::map<Day, std::int64_t> revisions_;          // Counted only if there are orphans.
  std::map<std::int64_t, Timestamp> time_before_;  // The latest time among lesser ids.
  model::Sightings sightings_;
};

}  // namespace

std::vector<Doubt> FindDoubts(const store::RevisionIndex& index, std::string_view wiki,
                              const sources::WikiExtent& extent, Timestamp end) {
  std::vector<Doubt> doubts;
  WikiDoubts found(index, wiki, extent);
  if (!found.HasRevisions()) {
    if (extent.rows > kFewRows) doubts.push_back({{.until = end}, "it has no revisions"});
    return doubts;
  }
  found.AddMissingParents(doubts);
  found.AddSkippedIds(doubts);
  found.AddEarlyEnd(end, doubts);
  return doubts;
}

}  // namespace mwhist::load
