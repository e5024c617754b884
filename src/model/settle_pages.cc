#include <algorithm>
#include <ranges>

#include "model/planner.h"

namespace mwhist::model {
namespace {

// One thing that happens on a page. Exactly one pointer is set.
struct PageNews {
  std::int64_t page_id = 0;
  Change* arrives = nullptr;
  const Change* leaves = nullptr;
  Change* shown_or_hidden = nullptr;
  const Fact* deletion = nullptr;
};

RevertStatus StatusAt(std::span<const Revision> history, std::span<const Verdict> verdicts,
                      std::size_t position) {
  RevertStatus status{.is_revert = verdicts[position].is_revert};
  if (const std::optional<std::size_t> by = verdicts[position].reverted_by) {
    using std::chrono::floor, std::chrono::seconds;
    status.reverted_by = history[*by].id;
    status.seconds =
        (floor<seconds>(history[*by].time) - floor<seconds>(history[position].time)).count();
  }
  return status;
}

class PageSettler {
 public:
  explicit PageSettler(Planner& planner) : planner_(planner), past_(planner.past) {}

  void Settle(std::span<const PageNews> news) {
    page_id_ = news.front().page_id;
    arrivals_.clear();
    departures_.clear();
    for (const PageNews& item : news) {
      if (item.arrives != nullptr) arrivals_.push_back(item.arrives);
      if (item.leaves != nullptr) departures_.push_back(item.leaves->key.low);
    }
    std::ranges::sort(arrivals_, {}, &Change::key);
    std::ranges::sort(departures_);
    if (!arrivals_.empty() || !departures_.empty()) SettleReverts(news);
    SettleDeletions(news);
  }

 private:
  Change* Arrival(std::int64_t revision_id) const {
    const auto found =
        std::ranges::lower_bound(arrivals_, Key::OfRevision(revision_id), {}, &Change::key);
    return found != arrivals_.end() && (*found)->key.low == revision_id ? *found : nullptr;
  }

  bool Departs(const Revision& revision) const {
    return std::ranges::binary_search(departures_, revision.id);
  }

  Amendment& Revisit(const Revision& revision) {
    return planner_.Revisit(Key::OfRevision(revision.id), {page_id_, revision.time}).amendment;
  }

  // Adds the arrivals to `history_`, and judges it.
  std::vector<Verdict> JudgeWithArrivals() {
    for (const Change* change : arrivals_) {
      const Sketch& row = change->claim->sketch;
      history_.push_back({row.time, row.key.low, row.parent_id, row.content});
    }
    SortHistory(history_);
    return JudgeReverts(history_);
  }

  void SettleReverts(std::span<const PageNews> news) {
    Timestamp earliest = Timestamp::max();
    last_delivery_ = Timestamp();
    for (const PageNews& item : news) {
      const Change* change = item.arrives != nullptr ? item.arrives : item.leaves;
      if (change == nullptr) continue;
      earliest = std::min(earliest, change->claim->sketch.time);
      last_delivery_ = std::max(last_delivery_, change->claim->origin.delivered);
    }
    history_.clear();
    if (departures_.empty()) past_.RevisionsSince(page_id_, earliest, history_);
    if (departures_.empty() && history_.empty()) {
      SettleAppended();
    } else {
      SettleRewritten();
    }
  }

  // Revisions appended to a history only fill verdicts that were empty, and only after the
  // earliest content that they bring back. Most bring back none.
  void SettleAppended() {
    contents_.clear();
    for (const Change* change : arrivals_) contents_.push_back(change->claim->sketch.content);
    std::ranges::sort(contents_);
    contents_.erase(std::ranges::unique(contents_).begin(), contents_.end());
    for (const ContentId content : contents_) {
      if (content != kUnknownContent) past_.RevisionsWith(page_id_, content, history_);
    }
    if (history_.empty() && contents_.size() == arrivals_.size()) return;

    const std::size_t stored = history_.size();
    std::vector<Verdict> verdicts = JudgeWithArrivals();
    std::size_t first_base = stored;
    for (const Verdict& verdict : verdicts | std::views::drop(stored)) {
      if (verdict.is_revert) first_base = std::min(first_base, verdict.base);
    }
    if (first_base < stored) {
      const Timestamp since = history_[first_base].time;
      history_.clear();
      past_.RevisionsSince(page_id_, since, history_);
      verdicts = JudgeWithArrivals();
    }
    const std::size_t first_arrival = history_.size() - arrivals_.size();
    for (std::size_t i = 0; i < history_.size(); ++i) {
      if (i < first_arrival) {
        if (history_[i].reverted || first_base == stored) continue;
        if (verdicts[i].reverted_by < first_arrival) continue;
        // Its content may also stand before the part of the history that was fetched.
        if (verdicts[i].base == i) verdicts[i].is_revert = IsEventsRevert(history_[i]);
      }
      Record(i, verdicts);
    }
  }

  bool IsEventsRevert(const Revision& stored) {
    if (stored.from_snapshot || stored.content == kUnknownContent) return false;
    std::vector<Revision> alike;
    past_.RevisionsWith(page_id_, stored.content, alike);
    SortHistory(alike);
    const auto position = std::ranges::find(alike, stored.id, &Revision::id) - alike.begin();
    return JudgeReverts(alike).at(position).is_revert;
  }

  // A late or replaced revision can change any verdict, so compare them all, before and after.
  void SettleRewritten() {
    history_.clear();
    past_.RevisionsSince(page_id_, Timestamp::min(), history_);
    SortHistory(history_);
    const std::vector<Revision> old_history = history_;
    const std::vector<Verdict> old_verdicts = JudgeReverts(old_history);
    std::erase_if(history_, [&](const Revision& revision) { return Departs(revision); });
    const std::vector<Verdict> verdicts = JudgeWithArrivals();

    std::size_t old = 0;
    for (std::size_t i = 0; i < history_.size(); ++i) {
      const Revision& revision = history_[i];
      if (Arrival(revision.id) != nullptr) {
        Record(i, verdicts);
        continue;
      }
      while (old_history[old].id != revision.id) ++old;
      RevertStatus before = StatusAt(old_history, old_verdicts, old);
      const RevertStatus after = StatusAt(history_, verdicts, i);
      if (revision.from_snapshot) before.is_revert = after.is_revert;
      if (before.SameAs(after)) continue;
      const bool keeps_own_verdict =
          revision.from_snapshot && revision.reverted &&
          (before.reverted_by == 0 ||
           past_.Facts(FactKind::kRevertedByEvents, Key::OfRevision(revision.id)).empty());
      if (!keeps_own_verdict) Record(i, verdicts);
    }
  }

  void Record(std::size_t position, std::span<const Verdict> verdicts) {
    const Revision& revision = history_[position];
    RevertStatus status = StatusAt(history_, verdicts, position);
    Change* arrival = Arrival(revision.id);
    const Change* cause = Arrival(status.reverted_by);
    if (cause == nullptr) cause = arrival;
    status.delivered = cause != nullptr ? cause->claim->origin.delivered : last_delivery_;
    (arrival != nullptr ? arrival->amendment : Revisit(revision)).reverts = status;
    if (revision.from_snapshot && !revision.reverted) {
      planner_.Log(FactKind::kRevertedByEvents, Key::OfRevision(revision.id), status.delivered, {});
    }
  }

  // Every distinct deletion is logged: one that loses by its date may outlive the winner.
  void SettleDeletions(std::span<const PageNews> news) {
    deletions_.clear();
    std::optional<Deletion> latest;
    for (const Fact& fact : past_.Facts(FactKind::kDeletion, Key::OfPage(page_id_))) {
      KeepLatest(latest, deletions_.emplace_back(Deletion::Of(fact)));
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

    for (Change* change : arrivals_) {
      if (change->claim->sketch.time <= latest->time) change->amendment.deletion = latest;
      Suppress(change->claim->sketch.time, change->amendment.visibility);
    }
    for (const PageNews& item : news) {
      Change* change = item.shown_or_hidden;
      if (change != nullptr && change->stored) {
        Suppress(change->stored->time, change->amendment.visibility);
      }
    }
    if (!latest_is_new && !newly_suppressed_until) return;
    history_.clear();
    past_.RevisionsSince(page_id_, Timestamp::min(), history_);
    for (const Revision& revision : history_) {
      if (Departs(revision)) continue;
      if (latest_is_new && revision.time <= latest->time) Revisit(revision).deletion = latest;
      if (revision.time > newly_suppressed_until) continue;
      std::optional<Visibility>& visibility = Revisit(revision).visibility;
      if (visibility) continue;
      std::optional<Visibility> last =
          Latest<Visibility>(past_.Facts(FactKind::kVisibility, Key::OfRevision(revision.id)));
      Suppress(revision.time, last);
      // A later change of its own is in the row already, with what events have shown since.
      if (last->hidden == kAllHidden) visibility = last;
    }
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

  // The page being settled.
  std::int64_t page_id_ = 0;
  std::vector<Change*> arrivals_;
  std::vector<std::int64_t> departures_;
  Timestamp last_delivery_;
  std::vector<Revision> history_;
  std::vector<ContentId> contents_;
  std::vector<Deletion> deletions_;
};

}  // namespace

void SettlePages(std::span<const Fact> facts, Planner& planner) {
  std::vector<PageNews> news;
  news.reserve(planner.plan.changes.size());
  for (Change& change : planner.plan.changes) {
    if (!change.key.is_revision()) continue;
    const std::optional<std::int64_t> stored_on = change.stored.and_then(&Place::page_id);
    if (change.claim != nullptr) {
      if (const auto page = change.claim->sketch.page_id) {
        news.push_back({.page_id = *page, .arrives = &change});
      }
      if (stored_on) news.push_back({.page_id = *stored_on, .leaves = &change});
    } else if (stored_on && change.amendment.visibility) {
      news.push_back({.page_id = *stored_on, .shown_or_hidden = &change});
    }
  }
  for (const Fact& fact : facts) {
    if (fact.kind == FactKind::kDeletion) {
      news.push_back({.page_id = fact.subject.low, .deletion = &fact});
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
