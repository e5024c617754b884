#include <algorithm>
#include <ranges>

#include "model/planner.h"
#include "model/settle_reverts.h"

namespace mwhist::model {
namespace {

// One thing that happens on a page. Exactly one pointer is set.
struct PageNews {
  std::int64_t page_id = 0;
  Change* arrives = nullptr;
  const Change* leaves = nullptr;
  Change* shown_or_hidden = nullptr;
  const LogEntry* deletion = nullptr;
};

class PageSettler {
 public:
  explicit PageSettler(Planner& planner)
      : planner_(planner), past_(planner.wiki.past), reverts_(planner) {}

  void Settle(std::span<const PageNews> news) {
    page_.page_id = news.front().page_id;
    page_.arrivals.clear();
    page_.departures.clear();
    for (const PageNews& item : news) {
      if (item.arrives != nullptr) page_.arrivals.push_back(item.arrives);
      if (item.leaves != nullptr) page_.departures.push_back(item.leaves);
    }
    std::ranges::sort(page_.arrivals, {}, &Change::key);
    std::ranges::sort(page_.departures, {}, &Change::key);
    reverts_.Settle(page_);
    SettleDeletions(news);
  }

 private:
  // Every distinct deletion is logged: one that loses by its date may outlive the winner.
  void SettleDeletions(std::span<const PageNews> news) {
    deletions_.clear();
    std::optional<Deletion> latest;
    for (const LogEntry& entry :
         past_.LogEntries(LogEntryKind::kDeletion, Key::OfPage(page_.page_id))) {
      KeepLatest(latest, deletions_.emplace_back(Deletion::Of(entry)));
    }
    bool latest_is_new = false;
    std::optional<Timestamp> newly_suppressed_until;
    for (const PageNews& item : news) {
      if (item.deletion == nullptr) continue;
      const Deletion deletion = Deletion::Of(*item.deletion);
      if (std::ranges::contains(deletions_, deletion)) continue;
      deletions_.push_back(deletion);
      planner_.plan.log.push_back(*item.deletion);
      latest_is_new |= KeepLatest(latest, deletion);
      if (deletion.suppresses) {
        newly_suppressed_until = std::max(newly_suppressed_until, std::optional(deletion.time));
      }
    }
    if (!latest) return;

    for (Change* change : page_.arrivals) {
      if (change->candidate->summary.time <= latest->time) change->patch.deletion = latest;
      Suppress(change->candidate->summary.time, change->patch.visibility);
    }
    for (const PageNews& item : news) {
      Change* change = item.shown_or_hidden;
      if (change != nullptr && change->stored) {
        Suppress(change->stored->time, change->patch.visibility);
      }
    }
    if (!latest_is_new && !newly_suppressed_until) return;
    past_.RevisionsSince(page_.page_id, Timestamp::min(), [&](const Revision& revision) {
      if (page_.Departs(revision.id)) return;
      RowPatch patch;
      if (latest_is_new && revision.time <= latest->time) patch.deletion = latest;
      if (revision.time <= newly_suppressed_until) patch.visibility = SuppressionOf(revision);
      if (!patch.deletion && !patch.visibility) return;
      planner_.Patch(revision.id, {page_.page_id, revision.time}, patch);
    });
  }

  // Nothing if a later change of its own is in the row already, with what events have shown since;
  // or if the plan has one, against which the suppressions have competed.
  std::optional<Visibility> SuppressionOf(const Revision& stored) {
    const Key key = Key::OfRevision(stored.id);
    if (planner_.Find(key) != nullptr) return std::nullopt;
    std::optional<Visibility> last =
        Latest<Visibility>(past_.LogEntries(LogEntryKind::kVisibility, key));
    Suppress(stored.time, last);
    return last->hidden == kAllHidden ? last : std::nullopt;
  }

  // Lets the page's suppressions compete with a revision's own visibility events.
  void Suppress(Timestamp revision_time, std::optional<Visibility>& visibility) const {
    for (const Deletion& deletion : deletions_) {
      if (!deletion.suppresses || revision_time > deletion.time) continue;
      KeepLatest(visibility, {deletion.delivered, kAllHidden, Stream::kPageChange});
    }
  }

  Planner& planner_;
  WikiPast& past_;
  RevertSettler reverts_;

  // The page being settled.
  PageEdits page_;
  std::vector<Deletion> deletions_;
};

}  // namespace

void SettlePages(std::span<const LogEntry> entries, Planner& planner) {
  std::vector<PageNews> news;
  news.reserve(planner.plan.changes.size());
  for (Change& change : planner.plan.changes) {
    if (!change.key.is_revision()) continue;
    const std::optional<std::int64_t> stored_on = change.stored.and_then(&Place::page_id);
    if (change.candidate != nullptr) {
      if (const auto page = change.candidate->summary.page_id) {
        news.push_back({.page_id = *page, .arrives = &change});
      }
      if (stored_on) news.push_back({.page_id = *stored_on, .leaves = &change});
    } else if (stored_on && change.patch.visibility) {
      news.push_back({.page_id = *stored_on, .shown_or_hidden = &change});
    }
  }
  for (const LogEntry& entry : entries) {
    if (entry.kind == LogEntryKind::kDeletion) {
      news.push_back({.page_id = entry.subject.low, .deletion = &entry});
    }
  }
  std::ranges::sort(news, {}, &PageNews::page_id);

  PageSettler settler(planner);
  const auto same_page = [](const PageNews& a, const PageNews& b) {
    return a.page_id == b.page_id;
  };
  for (const auto page : news | std::views::chunk_by(same_page)) settler.Settle(page);
}

}  // namespace mwhist::model
