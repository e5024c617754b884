#include <algorithm>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "model/rebuild/replayed_wiki.h"

namespace mwhist::model {
namespace {

// Whether a revision was among those restored, from the surest yes to the surest no.
enum class Odds : std::uint8_t { kYes, kLikely, kOpen, kNo };

struct Archived {
  Odds odds = Odds::kOpen;
  bool is_of_other_page = false;
  ReplayedRevision* revision = nullptr;
};

Odds OddsOf(const ReplayedRevision& revision, const TitleLog& log, const GroupEntry& entry) {
  const GroupRevision& facts = *revision.facts;
  const bool is_here_today = facts.is_deleted && facts.title == entry.title;
  const bool is_deleted_again = log.Next(GroupEntry::Kind::kDelete, entry) != nullptr;
  if (is_here_today && !is_deleted_again && !facts.is_suppressed) return Odds::kNo;

  // A later time at which it was live, if any is known.
  std::optional<Timestamp> live_at;
  const ReplayedRevision* child = revision.last_child;
  if (child != nullptr && child->page == nullptr) {
    live_at = child->facts->saved;
  } else if (facts.is_deleted && facts.page != 0 && facts.seen_on_page > entry.time) {
    live_at = facts.seen_on_page;
  } else if (!is_here_today) {
    live_at = Timestamp::max();
  }
  if (!live_at) return Odds::kOpen;
  const GroupEntry* next = log.Next(GroupEntry::Kind::kRestore, entry);
  return next == nullptr || *live_at < next->time ? Odds::kYes : Odds::kLikely;
}

// A restoration that makes a page gives it the id of the newest revision restored, if that is free.
void UseIdOfNewPage(std::vector<Archived>& archive, std::int64_t count) {
  Timestamp newest = Timestamp::min();
  for (const Archived& one : archive) {
    if (!one.is_of_other_page) newest = std::max(newest, one.revision->facts->time);
  }
  if (newest == Timestamp::min()) return;
  const auto others = std::ranges::count_if(
      archive, [](const Archived& one) { return one.is_of_other_page && one.odds == Odds::kYes; });
  for (Archived& one : archive) {
    if (!one.is_of_other_page || one.odds == Odds::kYes) continue;
    if (others + 1 >= count || one.revision->facts->time > newest) one.odds = Odds::kNo;
  }
}

}  // namespace

std::vector<ReplayedRevision*> TakeRestored(ReplayedTitle& title, const GroupEntry& entry,
                                            const ReplayedPage& page, const TitleLog& log) {
  std::vector<Archived> archive;
  for (ReplayedRevision* revision : std::exchange(title.archive, {})) {
    archive.push_back({OddsOf(*revision, log, entry), revision->page->key != page.key, revision});
  }
  const std::int64_t all = std::ssize(archive);
  const std::int64_t count = std::clamp<std::int64_t>(entry.restored_count.value_or(all), 0, all);
  if (count < all && page.revisions.empty()) UseIdOfNewPage(archive, count);
  std::ranges::sort(archive, {}, [](const Archived& one) {
    return std::tuple(one.odds, one.is_of_other_page, -one.revision->facts->id);
  });
  const auto end_of = [&](Odds odds) {
    return std::ranges::upper_bound(archive, odds, {}, &Archived::odds);
  };
  const auto end = std::clamp(archive.begin() + count, end_of(Odds::kYes), end_of(Odds::kOpen));
  const bool is_guess = end > end_of(Odds::kYes) && end < end_of(Odds::kOpen);

  std::vector<ReplayedRevision*> restored;
  for (auto one = archive.begin(); one != archive.end(); ++one) {
    ReplayedRevision& revision = *one->revision;
    if (count == all || one->odds == Odds::kYes) {
      revision.other_page = nullptr;
    } else if (is_guess && one->odds == Odds::kOpen && one->is_of_other_page) {
      revision.other_page = one < end ? revision.page : &page;
      // So that an earlier sighting of it does not settle the matter.
      revision.changed_page = entry.time;
    }
    (one < end ? restored : title.archive).push_back(&revision);
  }
  return restored;
}

}  // namespace mwhist::model
