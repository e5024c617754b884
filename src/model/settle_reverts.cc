#include "model/settle_reverts.h"

#include <algorithm>

namespace mwhist::model {
namespace {

RevertStatus StatusOf(const Verdict& verdict) {
  RevertStatus status{.is_revert = verdict.is_revert};
  if (const std::optional<HistoryPosition>& by = verdict.reverted_by) {
    using std::chrono::floor, std::chrono::seconds;
    status.reverted_by = by->id;
    status.seconds = (floor<seconds>(by->time) - floor<seconds>(verdict.revision.time)).count();
  }
  return status;
}

}  // namespace

Change* PageEdits::Arrival(std::int64_t revision_id) const {
  const Key key = Key::OfRevision(revision_id);
  const auto found = std::ranges::lower_bound(arrivals, key, {}, &Change::key);
  return found != arrivals.end() && (*found)->key == key ? *found : nullptr;
}

bool PageEdits::Departs(std::int64_t revision_id) const {
  return std::ranges::binary_search(departures, Key::OfRevision(revision_id), {}, &Change::key);
}

RevertSettler::RevertSettler(Planner& planner)
    : planner_(planner),
      past_(planner.wiki.past),
      before_(planner.wiki.sort_space),
      after_(planner.wiki.sort_space) {}

void RevertSettler::Start(const PageEdits& page) {
  page_ = &page;
  earliest_ = {.time = Timestamp::max()};
  last_delivery_ = page.last_delivery;
  const auto note = [&](const Change* change) {
    earliest_ = std::min(earliest_, {change->candidate->summary.time, change->key.low});
    last_delivery_ = std::max(last_delivery_, change->candidate->origin.delivered);
  };
  std::ranges::for_each(page.arrivals, note);
  std::ranges::for_each(page.departures, note);
}

Revision RevertSettler::AsJudged(Revision stored) const {
  if (page_->is_joined) stored.from_snapshot = false;
  return stored;
}

// Whether it is the snapshot that says that the revision was reverted.
bool RevertSettler::HasOwnVerdict(const Revision& stored) {
  return stored.from_snapshot && stored.reverted &&
         past_.LogEntries(LogEntryKind::kRevertedByEvents, Key::OfRevision(stored.id)).empty();
}

void RevertSettler::SettleAfresh(const PageEdits& page, ExternalSorter<RevisionOnPage>& stored) {
  Start(page);
  for (; stored.Peek() != nullptr && stored.Peek()->key.page_id == page.page_id; stored.Pop()) {
    after_.Add(AsJudged(stored.Peek()->key.revision));
  }
  AddArrivals();
  while (const std::optional<Verdict> verdict = after_.Next()) {
    if (HasOwnVerdict(verdict->revision)) continue;
    Record(*verdict, past_.Find(Key::OfRevision(verdict->revision.id)).transform([](auto row) {
      return row.place;
    }));
  }
  after_.Clear();
}

void RevertSettler::Settle(const PageEdits& page) {
  if (page.arrivals.empty() && page.departures.empty()) return;
  Start(page);
  bool is_appended = page.departures.empty();
  if (is_appended) {
    past_.RevisionsSince(page.page_id, earliest_.time, [&](const Revision& stored) {
      if (stored.position() >= earliest_) is_appended = false;
    });
  }
  is_appended ? SettleAppended() : SettleRewritten();
}

void RevertSettler::AddArrivals() {
  for (const Change* change : page_->arrivals) {
    const RowSummary& row = change->candidate->summary;
    after_.Add({row.time, row.key.low, row.parent_id, row.content});
  }
}

// Revisions appended to a history only fill verdicts that were empty, and only after the earliest
// content that they bring back. Most bring back none.
void RevertSettler::SettleAppended() {
  if (!AddEndsOfContents()) return;
  AddArrivals();
  HistoryPosition first_base = earliest_;
  while (const std::optional<Verdict> verdict = after_.Next()) {
    if (verdict->revision.position() < earliest_) break;
    Record(*verdict);
    if (verdict->is_revert) first_base = std::min(first_base, verdict->base);
  }
  after_.Clear();
  if (first_base < earliest_) SettleRevertedSince(first_base.time);
}

// Of the stored revisions with an arrival's content, only the first and the last bear on the
// arrivals' verdicts. Returns whether any content repeats.
bool RevertSettler::AddEndsOfContents() {
  contents_.clear();
  for (const Change* change : page_->arrivals)
    contents_.push_back(change->candidate->summary.content);
  std::ranges::sort(contents_);
  contents_.erase(std::ranges::unique(contents_).begin(), contents_.end());
  bool repeats = contents_.size() < page_->arrivals.size();
  for (const ContentId content : contents_) {
    if (content == kUnknownContent) continue;
    std::optional<Revision> first;
    std::optional<Revision> last;
    past_.RevisionsWith(page_->page_id, content, [&](const Revision& stored) {
      if (!first || stored.position() < first->position()) first = stored;
      if (!last || stored.position() > last->position()) last = stored;
    });
    if (!first || !last) continue;
    repeats = true;
    after_.Add(AsJudged(*first));
    if (last->id != first->id) after_.Add(AsJudged(*last));
  }
  return repeats;
}

void RevertSettler::SettleRevertedSince(Timestamp since) {
  past_.RevisionsSince(page_->page_id, since,
                       [&](const Revision& stored) { after_.Add(AsJudged(stored)); });
  AddArrivals();
  while (std::optional<Verdict> verdict = after_.Next()) {
    const Revision& revision = verdict->revision;
    if (revision.position() >= earliest_) continue;
    if (revision.reverted || verdict->reverted_by < earliest_) continue;
    // Its content may also stand before the part of the history that was read.
    if (verdict->base == revision.position()) verdict->is_revert = IsEventsRevert(revision);
    Record(*verdict);
  }
  after_.Clear();
}

bool RevertSettler::IsEventsRevert(const Revision& stored) {
  if (stored.from_snapshot || stored.content == kUnknownContent) return false;
  std::optional<HistoryPosition> previous;
  past_.RevisionsWith(page_->page_id, stored.content, [&](const Revision& alike) {
    const std::optional position = alike.position();
    if (position < stored.position()) previous = std::max(previous, position);
  });
  return previous && IsRevert(stored, previous->id);
}

// A late or replaced revision can change any verdict, so compare them all, before and after.
void RevertSettler::SettleRewritten() {
  past_.RevisionsSince(page_->page_id, Timestamp::min(), [&](const Revision& stored) {
    before_.Add(AsJudged(stored));
    if (!page_->Departs(stored.id)) after_.Add(AsJudged(stored));
  });
  AddArrivals();
  while (const std::optional<Verdict> verdict = after_.Next()) {
    const Revision& revision = verdict->revision;
    if (page_->Arrival(revision.id) != nullptr) {
      Record(*verdict);
      continue;
    }
    std::optional<Verdict> old = before_.Next();
    while (old && old->revision.id != revision.id) old = before_.Next();
    Assert(old.has_value(), "a revision that stays was in the history before");
    RevertStatus before = StatusOf(*old);
    if (revision.from_snapshot) before.is_revert = verdict->is_revert;
    if (before.SameAs(StatusOf(*verdict))) continue;
    if (!HasOwnVerdict(revision)) Record(*verdict);
  }
  before_.Clear();
  after_.Clear();
}

void RevertSettler::Record(const Verdict& verdict, std::optional<Place> stored) {
  const Revision& revision = verdict.revision;
  RevertStatus status = StatusOf(verdict);
  Change* arrival = page_->Arrival(revision.id);
  const Change* cause = page_->Arrival(status.reverted_by);
  if (cause == nullptr) cause = arrival;
  status.delivered = cause != nullptr ? cause->candidate->origin.delivered : last_delivery_;
  status.is_first_by_events = revision.from_snapshot && !revision.reverted && verdict.reverted_by;
  status.overrules_snapshot = page_->is_joined;
  if (arrival != nullptr) {
    arrival->patch.reverts = status;
  } else {
    planner_.Patch(revision.id, stored.value_or(Place{page_->page_id, revision.time}),
                   {.reverts = status});
  }
}

}  // namespace mwhist::model
