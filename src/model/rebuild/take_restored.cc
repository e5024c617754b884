#include <algorithm>
#include <tuple>
#include <utility>
#include <vector>

#include "model/rebuild/replayed_wiki.h"

namespace mwhist::model {
namespace {

// Whether a revision was among those restored, from the surest yes to the surest no.
enum class Odds : std::uint8_t { kYes, kLikely, kOpen, kNo };

Odds OddsOf(const ReplayedRevision& revision, const ReplayedTitle& title, const GroupEntry& entry) {
  const GroupRevision& facts = *revision.facts;
  const bool is_here_today = facts.is_deleted && facts.title == entry.title;
  const bool is_deleted_again = title.last_deletion != nullptr && title.last_deletion > &entry;
  if (is_here_today && !is_deleted_again && !facts.is_suppressed) return Odds::kNo;
  const bool was_seen = facts.is_deleted && facts.page != 0 && facts.seen_on_page > entry.time;
  if (!is_here_today || was_seen || revision.last_child > entry.time) {
    return title.last_restoration == &entry ? Odds::kYes : Odds::kLikely;
  }
  return Odds::kOpen;
}

}  // namespace

std::vector<ReplayedRevision*> TakeRestored(ReplayedTitle& title, const GroupEntry& entry,
                                            const ReplayedPage& page) {
  std::vector<ReplayedRevision*> restored = std::exchange(title.archive, {});
  const auto odds = [&](const ReplayedRevision* one) { return OddsOf(*one, title, entry); };
  const auto is_own = [&](const ReplayedRevision* one) { return one->page->key == page.key; };
  // A restored page takes the id of its newest revision, so its own are the likelier.
  std::ranges::sort(restored, {}, [&](const ReplayedRevision* one) {
    return std::tuple(odds(one), !is_own(one), -one->facts->id);
  });
  const auto end_of = [&](Odds most) {
    return std::ranges::partition_point(restored, [&](auto* one) { return odds(one) <= most; });
  };
  const auto count = std::min(entry.restored_count.value_or(std::ssize(restored)),  //
                              std::ssize(restored));
  const auto end = std::clamp(restored.begin() + std::max<std::int64_t>(count, 0),
                              end_of(Odds::kYes), end_of(Odds::kOpen));

  const bool splits_equals =
      end != restored.begin() && end != restored.end() && odds(*end) == odds(*(end - 1));
  for (auto one = restored.begin(); one != restored.end(); ++one) {
    ReplayedRevision& revision = **one;
    if (splits_equals && odds(&revision) == Odds::kOpen && odds(*end) == Odds::kOpen) {
      if (revision.other_page == nullptr) revision.other_page = one < end ? revision.page : &page;
    } else if (count == std::ssize(restored)) {
      revision.other_page = nullptr;
    }
  }
  title.archive.assign(end, restored.end());
  restored.erase(end, restored.end());
  return restored;
}

}  // namespace mwhist::model
