#include "model/rebuild/page_rows.h"

#include <algorithm>
#include <chrono>
#include <limits>
#include <utility>

#include "base/parallel.h"
#include "model/log_entry.h"
#include "model/rebuild/record_sorter.h"

namespace mwhist::model {
namespace {

std::string_view PageRowType(GroupEntry::Kind kind) {
  using enum GroupEntry::Kind;
  if (kind == kCreate) return "create-page";
  if (kind == kMove) return "move";
  if (kind == kDelete) return "delete";
  return kind == kRestore ? "restore" : "merge";
}

}  // namespace

// The rows of one page.
class PageRows::Page {
 public:
  Page(Share& share, ByteDiffs& diffs, const Accounts& accounts, const RowOutput& out, PageKey key)
      : share_(share), diffs_(diffs), accounts_(accounts), out_(out), key_(key) {}

  void Write() {
    ReadEntries();
    ReadRevisions();
    Conclude();
    WriteRevisions();
    for (const Entry& entry : entries_) WriteEntry(entry, PageRowType(entry.placed.kind));
  }

 private:
  using enum GroupEntry::Kind;

  struct Entry {
    PlacedEntry placed;
    std::optional<Actor> actor;
    Title title;  // After it.
  };
  // A title that the page had until some point in its history.
  struct EarlierTitle {
    HistoryPosition end;
    Title title;
  };

  void ReadEntries() {
    for (; const auto* next = share_.entries.Peek(); share_.entries.Pop()) {
      const PlacedEntry& placed = next->key;
      if (placed.page != key_) break;
      auto record = DecodeRecord<LogRecord>(next->payload);
      // A restoration can bring the id back under a title that the page had left.
      if (placed.kind == kRestore && !entries_.empty() && entries_.back().title != record.title) {
        titles_.push_back({placed.revision, entries_.back().title});
      }
      if (placed.kind == kMove) titles_.push_back({placed.revision, *record.title});
      entries_.push_back({placed, placed.hides_actor ? std::nullopt : std::move(record.actor),
                          std::move(placed.kind == kMove ? *record.target : *record.title)});
    }
    std::ranges::stable_sort(titles_, {}, &EarlierTitle::end);
  }

  void ReadRevisions() {
    for (; const auto* next = share_.revisions.Peek(); share_.revisions.Pop()) {
      PlacedRevision revision = next->key;
      if (revision.page != key_) break;
      if (revision.parent_id == GroupRevision::kUnknownParent && !out_.settings.since) {
        revision.parent_id = newest_ ? newest_->id : 0;
      }
      share_.judge.Add({revision.time, revision.id, revision.parent_id, revision.content});
      share_.newest_first.Add(revision, next->payload);
      newest_ = revision;
      if (revision.is_deleted) continue;
      has_live_ = true;
      // Records may be of several readings, and the newest revision's is of the last.
      is_redirect_ = revision.page_is_redirect;
    }
  }

  void Conclude() {
    const bool ends_deleted = !entries_.empty() && entries_.back().placed.kind == kDelete;
    const bool ends_suppressed = newest_ && newest_->is_suppressed;
    if (!out_.settings.since) {
      is_deleted_ = !has_live_;
      // A page can leave the wiki with no public entry only by suppression.
      is_suppressed_ = is_deleted_ && (newest_ ? ends_suppressed : !ends_deleted);
      return;
    }
    // A window may have none of a page's live revisions.
    const bool is_shown_live =
        !entries_.empty() &&
        !(ends_suppressed && newest_->time >= entries_.back().placed.revision.time);
    is_deleted_ = !has_live_ && (ends_deleted || !is_shown_live);
    is_suppressed_ = is_deleted_ && ends_suppressed;
  }

  void SetPage(RebuiltRow& made, const Title& title, bool hides_title) const {
    made.present.page_is_redirect = is_redirect_;
    Row& row = made.row;
    if (key_ > 0) row.page_id = key_;
    if (!hides_title && !is_suppressed_) row.page_title_historical = title.text;
    row.page_namespace_historical = title.namespace_id;
    row.page_namespace_is_content_historical =
        out_.settings.content_namespaces.contains(title.namespace_id);
    row.page_is_deleted = is_deleted_;
  }

  // After the last move, the record's own title is as good as any, and it shows hidden moves.
  const Title& TitleOf(const RevisionRecord& record) const {
    const auto earlier = std::ranges::upper_bound(titles_, HistoryPosition{record.time, record.id},
                                                  {}, &EarlierTitle::end);
    return earlier == titles_.end() ? record.title : earlier->title;
  }

  void WriteRevisions() {
    std::optional<RevisionRecord> oldest;
    PlacedRevision placed;
    while (const std::optional<Verdict> verdict = share_.judge.Next()) {
      placed = share_.newest_first.Peek()->key;
      oldest = DecodeRecord<RevisionRecord>(share_.newest_first.Peek()->payload);
      share_.newest_first.Pop();
      WriteRevision(placed, *oldest, *verdict);
    }
    share_.judge.Clear();
    share_.newest_first.Clear();

    const auto logged =
        std::ranges::find(entries_, kCreate, [](const Entry& entry) { return entry.placed.kind; });
    const bool is_whole = !out_.settings.since;
    if (logged != entries_.end() && !(is_whole && oldest && oldest->time < logged->placed.time)) {
      WriteEntry(*logged, "create");
    } else if (oldest && (is_whole || placed.parent_id == 0) && out_.Covers(oldest->time)) {
      RebuiltRow made = out_.NewRow(kEntityPage, "create", oldest->time);
      made.revision_id = oldest->id;
      accounts_.SetActor(made.row, oldest->actor, {oldest->time, 0, oldest->id}, groups_);
      SetPage(made, TitleOf(*oldest), placed.is_suppressed);
      out_.Take(made);
    }
  }

  void WriteRevision(const PlacedRevision& placed, const RevisionRecord& record,
                     const Verdict& verdict) {
    RebuiltRow made = out_.NewRow(kEntityRevision, "create", record.time);
    Row& row = made.row;
    accounts_.SetActor(row, record.actor, {record.time, 0, record.id}, groups_);
    if (placed.author_count != 0) row.event_user_revision_count = placed.author_count;
    SetPage(made, TitleOf(record), placed.is_suppressed);
    if (placed.is_in_doubt) {
      row.page_id.reset();
      row.page_is_deleted.reset();
      made.present.page_is_redirect.reset();
    }
    row.revision_id = record.id;
    if (placed.parent_id >= 0) row.revision_parent_id = placed.parent_id;
    row.revision_minor_edit = record.is_minor;
    if (placed.content != kUnknownContent) row.revision_text_sha1 = record.sha1;
    row.revision_deleted_parts = PartsOf(record.hidden);
    row.revision_is_deleted_by_page_deletion = record.is_deleted;
    tags_.clear();
    for (const std::string& tag : record.tags) TextList::Append(tags_, tag);
    if (!tags_.empty()) row.revision_tags = TextList(tags_);

    row.revision_is_identity_revert = verdict.is_revert;
    row.revision_is_identity_reverted = verdict.reverted_by.has_value();
    if (verdict.reverted_by) {
      row.revision_first_identity_reverting_revision_id = verdict.reverted_by->id;
      row.revision_seconds_to_identity_revert =
          std::chrono::floor<std::chrono::seconds>(verdict.reverted_by->time - record.time).count();
    }

    if (placed.bytes == kUnknownBytes) return out_.Take(made);
    row.revision_text_bytes = placed.bytes;
    const auto* previous = share_.newest_first.Peek();
    if (placed.parent_id == 0) {
      row.revision_text_bytes_diff = placed.bytes;
    } else if (previous != nullptr && previous->key.id == placed.parent_id) {
      const std::int64_t before = previous->key.bytes;
      if (before != kUnknownBytes) row.revision_text_bytes_diff = placed.bytes - before;
    } else if (placed.parent_id > 0) {
      return diffs_.Hold(made);
    }
    out_.Take(made);
  }

  void WriteEntry(const Entry& entry, std::string_view type) {
    const PlacedEntry& placed = entry.placed;
    if (!out_.Covers(placed.time)) return;
    RebuiltRow made = out_.NewRow(kEntityPage, type, placed.time);
    made.log_id = placed.log_id;
    made.revision_id = placed.revision.id;
    accounts_.SetActor(made.row, entry.actor, {placed.time, placed.log_id}, groups_);
    SetPage(made, entry.title, placed.hides_title);
    out_.Take(made);
  }

  Share& share_;
  ByteDiffs& diffs_;
  const Accounts& accounts_;
  const RowOutput& out_;
  PageKey key_;
  std::vector<Entry> entries_;
  std::vector<EarlierTitle> titles_;
  std::optional<PlacedRevision> newest_;
  bool has_live_ = false;
  bool is_deleted_ = false;
  bool is_suppressed_ = false;
  std::optional<bool> is_redirect_;
  std::string tags_;
  std::string groups_;
};

PageRows::PageRows(const SortSpace& space, int workers) : diffs_(space) {
  for (int i = 0; i < workers; ++i)
    shares_.emplace_back(SortSpace{space.memory_bytes / workers, space.scratch_dir});
}

PageRows::Share& PageRows::ShareOf(PageKey page) {
  // By a digest, as a wiki with several database servers may have only even ids.
  return shares_[XXH3_64bits(&page, sizeof page) % shares_.size()];
}

void PageRows::Add(const PlacedRevision& revision, std::string_view encoded) {
  ShareOf(revision.page).revisions.Add(revision, encoded);
  diffs_.AddSize(revision.id, revision.bytes);
}

void PageRows::Add(const PlacedEntry& entry, std::string_view encoded) {
  ShareOf(entry.page).entries.Add(entry, encoded);
}

void PageRows::WriteRows(const Accounts& accounts, const RowOutput& out) {
  const auto page_of = [](const auto* next) {
    return next != nullptr ? next->key.page : std::numeric_limits<PageKey>::max();
  };
  ParallelFor(static_cast<int>(shares_.size()), shares_.size(), [&](std::size_t worker) {
    Share& share = shares_[worker];
    const RowOutput own = {out.settings, out.take_row, static_cast<int>(worker)};
    while (share.revisions.Peek() != nullptr || share.entries.Peek() != nullptr) {
      const PageKey key = std::min(page_of(share.revisions.Peek()), page_of(share.entries.Peek()));
      Page(share, diffs_, accounts, own, key).Write();
    }
  });
  diffs_.WriteRows(out);
}

}  // namespace mwhist::model
