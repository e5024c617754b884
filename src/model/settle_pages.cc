#include <algorithm>
#include <ranges>
#include <set>
#include <utility>

#include "base/prefetch.h"
#include "base/word_sort.h"
#include "model/deletions.h"
#include "model/planner.h"
#include "model/revision_statements.h"
#include "model/settle_reverts.h"

namespace mwhist::model {
namespace {

// A candidate's revision comes to a page, or the row that it replaces leaves one.
struct PageNews {
  std::int64_t page_id = 0;
  Change* change = nullptr;
  bool arrives = false;
};

class PageSettler {
 public:
  PageSettler(std::span<const LogEntry> entries, Planner& planner)
      : planner_(planner),
        past_(planner.wiki.past),
        deletions_(entries, planner),
        placed_(planner.wiki.sort_space) {}

  void Run() {
    for (const std::int64_t page_id : deletions_.joined()) {
      Join(page_id);
      reworked_.insert(page_id);
    }
    PlaceChanges();
    std::set<std::int64_t> pages = deletions_.concerned();
    pages.insert_range(reworked_);
    for (const std::int64_t page_id : pages) PlaceOthersOn(page_id);
    SettleReverts();
  }

 private:
  bool IsJoined(std::int64_t page_id) {
    return newly_joined_.contains(page_id) ||
           !past_.LogEntries(LogEntryKind::kJoinedPage, Key::OfPage(page_id)).empty();
  }

  void Join(std::optional<std::int64_t> page_id) {
    if (!page_id || IsJoined(*page_id)) return;
    newly_joined_.insert(*page_id);
    reworked_.insert(*page_id);
    planner_.Log(LogEntryKind::kJoinedPage, Key::OfPage(*page_id), {}, {});
  }

  // Places the revisions that have changes in the plan, and leaves their news in order of page.
  void PlaceChanges() {
    news_.reserve(planner_.plan.changes.size());
    for (Change& change : planner_.plan.changes) {
      if (!change.key.is_revision()) continue;
      if (change.candidate == nullptr) {
        PlaceStatedRevision(change);
        continue;
      }
      if (const auto page_id = change.stored.and_then(&Place::page_id)) {
        news_.push_back({*page_id, &change});
      }
      if (change.has_statements) PlaceCandidate(change);
      if (const auto page_id = change.page_id()) news_.push_back({*page_id, &change, true});
    }
    SortNews();
    bool has_moves = false;
    for (PageNews& item : news_) {
      if (!item.arrives || !deletions_.HasAny(item.page_id) || item.change->has_statements)
        continue;
      PlaceCandidate(*item.change);
      has_moves |= std::exchange(item.page_id, *item.change->page_id()) != item.change->page_id();
    }
    if (has_moves) SortNews();
  }

  void SortNews() {
    SortByWords(news_, 1, [](const PageNews& item, std::size_t) { return item.page_id; });
  }

  void PlaceCandidate(Change& change) {
    const RowSummary& row = change.candidate->summary;
    RevisionStatements stated;
    if (change.has_statements) stated = RevisionStatements::Of(change.key, planner_);
    const Whereabouts where = deletions_.Trace({row.page_id, row.time}, false, stated.readings);
    change.patch.deletion = where.deletion;
    stated.PatchVisibility(where.suppressed, std::nullopt, change.patch);
    if (!where.has_moved) return;
    change.patch.placement = {*where.page_id};
    if (!change.candidate->origin.page_id) LogFirstPage(row, change.candidate->origin);
  }

  void LogFirstPage(const RowSummary& row, Origin origin) {
    origin.page_id = row.page_id;
    planner_.LogOrigin(row, origin);
  }

  // For a stored revision with new statements.
  void PlaceStatedRevision(Change& change) {
    const std::optional<std::int64_t> from = change.stored->page_id;
    PlaceStored(change.key, *past_.Find(change.key), from && IsJoined(*from), change.patch);
    const std::optional<std::int64_t> to = change.page_id();
    if (to == from) return;
    reworked_.insert(*to);
    if (from) {
      reworked_.insert(*from);
    } else {
      placed_.Add({*to, past_.RevisionWithoutPage(change.key.low)});
    }
  }

  // Only a revision on a joined page, or one with readings, can have moved before.
  void PlaceStored(Key key, const StoredRow& row, bool is_on_joined_page, RowPatch& patch) {
    const RevisionStatements stated = RevisionStatements::Of(key, planner_);
    std::optional<BaselineState> before;
    if (is_on_joined_page || !stated.readings.empty()) before = StateBeforeMoves(key, row, past_);
    const Place origin = {before ? before->page_id : row.place.page_id, row.place.time};
    for (const RevisionReading& reading : stated.readings) {
      if (!row.from_snapshot || !reading.page_id || reading.page_id == origin.page_id) continue;
      Join(origin.page_id);
      Join(reading.page_id);
    }

    const Whereabouts where = deletions_.Trace(origin, row.from_snapshot, stated.readings);
    patch.deletion = where.deletion;
    std::optional<Visibility> initial;
    if (before && where.deletion) initial = {where.deletion->delivered, before->hidden};
    stated.PatchVisibility(where.suppressed, initial, patch);
    if (!where.page_id || (!where.has_moved && !before)) return;
    patch.placement = {*where.page_id, row.from_snapshot && !before};
    if (!row.from_snapshot && !before) {
      LogFirstPage({key, origin.time, origin.page_id}, OriginOf(key, origin.time, past_));
    }
    if (where.page_id != row.place.page_id && where.deletion) {
      last_move_ = std::max(last_move_, where.deletion->delivered);
    }
  }

  // Places the page's other stored revisions. Those of a reworked page go only to such pages.
  void PlaceOthersOn(std::int64_t page_id) {
    const bool is_concerned = deletions_.concerned().contains(page_id);
    const bool is_reworked = reworked_.contains(page_id);
    const bool is_joined = IsJoined(page_id);
    past_.RevisionsSince(page_id, Timestamp::min(), [&](const Revision& revision) {
      const Key key = Key::OfRevision(revision.id);
      const StoredRow row = {.place = {page_id, revision.time},
                             .from_snapshot = revision.from_snapshot};
      Change own = {.key = key, .stored = row.place};
      const Change* change = planner_.Find(key);
      if (change != nullptr && change->candidate != nullptr) return;
      if (change == nullptr && is_concerned) {
        PlaceStored(key, row, is_joined, own.patch);
        if (own.patch.deletion) planner_.wiki.on_patch(own);
      }
      if (is_reworked) placed_.Add({*(change != nullptr ? *change : own).page_id(), revision});
    });
  }

  void SettleReverts() {
    RevertSettler reverts(planner_);
    PageEdits page = {.last_delivery = last_move_};
    auto item = news_.begin();
    for (auto reworked = reworked_.begin(); item != news_.end() || reworked != reworked_.end();) {
      const bool is_reworked =
          reworked != reworked_.end() && (item == news_.end() || *reworked <= item->page_id);
      page.page_id = is_reworked ? *reworked++ : item->page_id;
      page.is_joined = IsJoined(page.page_id);
      page.arrivals.clear();
      page.departures.clear();
      for (; item != news_.end() && item->page_id == page.page_id; ++item) {
        if (std::cmp_greater(news_.end() - item, 2 * kPrefetchDistance)) {
          Prefetch(&item[2 * kPrefetchDistance].change->candidate);
          Prefetch(item[kPrefetchDistance].change->candidate);
        }
        item->arrives ? page.arrivals.push_back(item->change)
                      : page.departures.push_back(item->change);
      }
      std::ranges::sort(page.arrivals, {}, &Change::key);
      std::ranges::sort(page.departures, {}, &Change::key);
      is_reworked ? reverts.SettleAfresh(page, placed_) : reverts.Settle(page);
    }
    Assert(placed_.Peek() == nullptr, "stored revisions move only between reworked pages");
  }

  Planner& planner_;
  WikiPast& past_;
  Deletions deletions_;
  std::vector<PageNews> news_;
  std::set<std::int64_t> newly_joined_;
  // The pages whose reverts are worked out afresh, and their stored revisions.
  std::set<std::int64_t> reworked_;
  ExternalSorter<RevisionOnPage> placed_;
  Timestamp last_move_;
};

}  // namespace

void SettlePages(std::span<const LogEntry> entries, Planner& planner) {
  PageSettler(entries, planner).Run();
}

}  // namespace mwhist::model
