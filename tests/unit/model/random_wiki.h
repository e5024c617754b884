#pragma once

// A small wiki's baseline and events, full of what makes order matter: ties, copies that disagree,
// lost and late events, and few contents, so that reverts abound.

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <random>
#include <vector>

#include "base/arena.h"
#include "model/event.h"
#include "model/row.h"

namespace mwhist::model {

// The revert rule by its definition, over the revisions of any pages.
class NaiveReverts {
 public:
  explicit NaiveReverts(std::vector<Row> revisions) : rows_(std::move(revisions)) {
    std::ranges::sort(rows_, {}, &Order);
  }

  bool IsRevert(const Row& row) const {
    const Row* previous = nullptr;
    for (const Row& other : rows_) {
      if (Alike(other, row) && Order(other) < Order(row)) previous = &other;
    }
    return previous != nullptr && row.revision_parent_id != previous->revision_id;
  }

  // The first revert to content from before `row`, or null.
  const Row* RevertOf(const Row& row) const {
    for (const Row& later : rows_) {
      if (later.page_id != row.page_id || Order(later) <= Order(row)) continue;
      if (!IsRevert(later) || (Alike(later, row) && IsRevert(row))) continue;
      const auto is_base = [&](const Row& r) { return Alike(r, later) && Order(r) < Order(row); };
      if (std::ranges::any_of(rows_, is_base)) return &later;
    }
    return nullptr;
  }

 private:
  static std::pair<Timestamp, std::int64_t> Order(const Row& row) {
    return {*row.event_timestamp, *row.revision_id};
  }
  static bool Alike(const Row& a, const Row& b) {
    return a.page_id == b.page_id && a.revision_text_sha1 &&
           a.revision_text_sha1 == b.revision_text_sha1;
  }

  std::vector<Row> rows_;
};

class RandomWiki {
 public:
  explicit RandomWiki(unsigned seed) : random_(seed) {
    if (!OneIn(4)) {
      for (int i = 0; i < 8; ++i) AddToBaseline();
      JudgeBaseline();
      baseline_end = kMarch;
    }
    // Some events are then delivered in the month after their own.
    now_ = EndOf(MonthOf(kMarch)) - std::chrono::seconds(12);
    for (int i = 0; i < 30; ++i) AddEvent();
  }

  std::optional<Timestamp> baseline_end;
  std::vector<Row> baseline;
  std::vector<Event> events;  // Roughly in the order of time.

  int Below(std::size_t limit) { return static_cast<int>(random_() % limit); }
  bool OneIn(int chances) { return Below(chances) == 0; }

  // Not std::shuffle, whose result depends on the library.
  void Shuffle(std::vector<Event>& items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[Below(i)]);
  }

 private:
  static constexpr Timestamp kMarch = FirstDay(std::chrono::year(2026) / 3);
  static constexpr int kPages = 2;

  // Often by nothing.
  void Tick() { now_ += std::chrono::seconds(Below(3)); }
  Hidden SomeParts() { return {.text = OneIn(2), .user = OneIn(2)}; }

  RevisionState NextRevision(int page) {
    constexpr std::array<std::string_view, 7> kHashes = {"a", "a", "b", "b", "c", "d", ""};
    latest_[page] = {.id = ++last_id_,
                     .time = now_,
                     .parent_id = latest_[page].id,
                     .bytes = Below(100),
                     .sha1 = kHashes[Below(kHashes.size())],
                     .editor = User{.id = 1 + Below(3)}};
    return latest_[page];
  }

  void AddToBaseline() {
    Tick();
    const int page = Below(kPages);
    const RevisionState revision = NextRevision(page);
    Row& row = baseline.emplace_back();
    row.source = kSourceSnapshot;
    row.wiki_id = "w";
    row.event_entity = kEntityRevision;
    row.event_timestamp = revision.time;
    row.page_id = page + 1;
    row.page_is_deleted = row.revision_is_deleted_by_page_deletion = false;
    row.revision_id = revision.id;
    row.revision_parent_id = revision.parent_id.value_or(0);
    row.revision_text_bytes = revision.bytes;
    if (revision.sha1 != "") row.revision_text_sha1 = revision.sha1;
    row.revision_deleted_parts = TextList();
  }

  void JudgeBaseline() {
    const NaiveReverts reverts(baseline);
    for (Row& row : baseline) {
      const Row* revert = reverts.RevertOf(row);
      row.revision_is_identity_revert = reverts.IsRevert(row);
      row.revision_is_identity_reverted = revert != nullptr;
      if (revert == nullptr) continue;
      row.revision_first_identity_reverting_revision_id = revert->revision_id;
      row.revision_seconds_to_identity_revert =
          (*revert->event_timestamp - *row.event_timestamp) / std::chrono::seconds(1);
    }
  }

  void AddEvent() {
    constexpr std::array<std::string_view, 4> kTags = {"", "x\377", "y\377", "x\377y\377"};
    Tick();
    const int kind = Below(10);
    // It may be one that is yet to come.
    const std::int64_t revision_id = std::max<std::int64_t>(1, last_id_ + 1 - Below(6));
    if (kind < 5) return AddEdit(Below(kPages));
    if (kind < 7) return Deliver(TagsChange{revision_id, TextList(kTags[Below(kTags.size())])});
    if (kind < 9) return Deliver(VisibilityChange{revision_id, SomeParts()});
    AddDeletion(Below(kPages));
  }

  void AddEdit(int page) {
    using enum PageChange::Kind;
    const RevisionState prior = latest_[page];
    PageChange edit = {.kind = !prior.id  ? kCreate
                               : OneIn(8) ? kMove
                                          : kEdit,
                       .time = now_,
                       .page_id = page + 1,
                       .revision = NextRevision(page),
                       .prior_revision = prior};
    if (OneIn(8)) edit.prior_revision.hidden = SomeParts();
    if (!OneIn(6)) Deliver(edit);
    if (!OneIn(4)) return;
    // A copy that is redacted, or that tells of other content or another page.
    if (OneIn(2)) edit.revision.editor.reset();
    if (OneIn(2)) edit.revision.sha1 = "b";
    if (OneIn(4)) edit.page_id = kPages - page;
    Deliver(edit);
  }

  void AddDeletion(int page) {
    if (!latest_[page].id) return;
    PageChange change = {.kind = OneIn(3) ? PageChange::Kind::kUndelete : PageChange::Kind::kDelete,
                         .time = now_,
                         .page_id = page + 1,
                         .performer = User{.id = 9},
                         .revision = latest_[page]};
    if (OneIn(4)) {
      change.performer.reset();
      change.revision.hidden = {.text = true, .comment = true, .user = true};
    }
    Deliver(change);
  }

  void Deliver(const decltype(Event::change)& change) {
    const std::chrono::seconds delay(OneIn(3) ? Below(8) : 0);
    events.push_back({"w", text_.Keep(fmt::format("{}", Below(1000))), now_ + delay, change});
  }

  std::mt19937 random_;
  Timestamp now_ = kMarch - std::chrono::hours(1);
  std::int64_t last_id_ = 0;
  std::array<RevisionState, kPages> latest_{};
  Arena text_;
};

}  // namespace mwhist::model
