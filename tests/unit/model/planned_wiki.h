#pragma once

// One wiki's rows and patch log in memory, kept by PlanWiki as the store keeps the real ones. The
// property tests use the plan's interface only through this.

#include <gtest/gtest.h>

#include <map>
#include <set>
#include <span>
#include <vector>

#include "model/derive.h"
#include "model/plan.h"
#include "model/row_codec.h"

namespace mwhist::model {

class PlannedWiki : WikiPast, RowSink {
 public:
  // The baseline's text must outlive the wiki.
  PlannedWiki(std::optional<Timestamp> baseline_end, std::span<const Row> baseline)
      : settings_{.baseline_end = baseline_end} {
    for (const Row& row : baseline) rows_[*KeyOf(row)] = row;
  }

  struct Effects {
    int added = 0;
    int replaced = 0;
    int amended = 0;
    int logged = 0;

    bool operator==(const Effects&) const = default;
  };

  // Fails the test if the plan would leave two rows with one key.
  Effects Run(std::span<const Event> events) {
    candidates_.clear();
    log_entries_.clear();
    for (const Event& event : events) Deriver().Derive(event, settings_, *this);
    Plan plan = PlanWithPatches();

    Effects effects;
    std::set<Key> changed;
    for (const Change& change : plan.changes) {
      const auto found = rows_.find(change.key);
      const Row* stored = found == rows_.end() ? nullptr : &found->second;
      EXPECT_TRUE(changed.insert(change.key).second) << "two changes to one key";
      EXPECT_TRUE(change.stored == (stored ? std::optional(PlaceOf(*stored)) : std::nullopt))
          << "the stored row would not be found, and so be kept as well";
      const Row row = Apply(change, stored, {});
      EXPECT_TRUE(KeyOf(row) == change.key);
      if (stored != nullptr) {
        if (const auto entry = LogEntryOf(change, *stored, text_)) plan.log.push_back(*entry);
      }
      if (stored != nullptr && SameValues(row, *stored)) continue;
      ++(stored == nullptr ? effects.added : change.candidate ? effects.replaced : effects.amended);
      std::string encoded;
      EncodeRow(row, encoded);
      rows_[change.key] = DecodeRow(text_.Keep(encoded));
    }
    for (LogEntry entry : plan.log) {
      entry.payload = text_.Keep(entry.payload);
      log_[{entry.kind, entry.subject}].push_back(entry);
      ++effects.logged;
    }
    return effects;
  }

  const std::map<Key, Row>& rows() const { return rows_; }

 private:
  static Place PlaceOf(const Row& row) { return {row.page_id, *row.event_timestamp}; }

  // The patches to each row are merged in order, as one more change.
  Plan PlanWithPatches() {
    std::map<Key, Change> patches;
    const auto keep = [&](const Change& change) {
      std::string encoded;
      Encoder out(encoded);
      change.patch.Encode(out);
      Decoder in(text_.Keep(encoded));
      Change& merged =
          patches.try_emplace(change.key, change.key, nullptr, change.stored).first->second;
      EXPECT_TRUE(merged.stored == change.stored) << "patches to one row disagree on its place";
      merged.patch.Merge(RowPatch::Decode(in));
    };
    Plan plan = PlanWiki(
        candidates_, log_entries_,
        {.past = *this, .has_baseline = settings_.baseline_end.has_value(), .on_patch = keep});
    for (const auto& [key, change] : patches) {
      plan.changes.push_back(change);
      if (const std::optional<LogEntry> entry = LogEntryOf(change)) plan.log.push_back(*entry);
    }
    return plan;
  }

  void Add(const CandidateRow& candidate) override {
    candidates_.push_back({candidate.summary, candidate.origin, text_.Keep(candidate.row)});
  }
  void Add(const LogEntry& entry) override {
    log_entries_.emplace_back(entry).payload = text_.Keep(entry.payload);
  }

  std::optional<StoredRow> Find(Key key) override {
    const auto found = rows_.find(key);
    if (found == rows_.end()) return std::nullopt;
    const Row& row = found->second;
    return StoredRow{PlaceOf(row), row.revision_text_bytes, row.source == kSourceSnapshot};
  }
  bool MayHaveLogEntries(LogEntryKind /*kind*/) override { return true; }
  std::span<const LogEntry> LogEntries(LogEntryKind kind, Key subject) override {
    return log_[{kind, subject}];
  }
  void RevisionsSince(std::int64_t page_id, Timestamp time, const RevisionVisitor& visit) override {
    VisitRevisions(page_id, visit, [&](const Revision& stored) { return stored.time >= time; });
  }
  void RevisionsWith(std::int64_t page_id, ContentId content,
                     const RevisionVisitor& visit) override {
    VisitRevisions(page_id, visit,
                   [&](const Revision& stored) { return stored.content == content; });
  }

  // Its events give every revision a page, and its baseline has only revisions.
  Revision RevisionWithoutPage(std::int64_t) override { throw Failure("each has a page"); }
  std::vector<Key> RowsAbout(SubjectId) override { throw Failure("there are no readings"); }
  TitleId TitleDeletedInBaseline(std::int64_t) override { return kUnknownTitle; }
  std::vector<std::int64_t> PagesDeletedInBaseline(TitleId) override { return {}; }

  template <typename Wanted>
  void VisitRevisions(std::int64_t page_id, const RevisionVisitor& visit, Wanted wanted) const {
    for (const auto& [key, row] : rows_) {
      if (!key.is_revision() || row.page_id != page_id) continue;
      const Revision revision = {.time = *row.event_timestamp,
                                 .id = key.low,
                                 .parent_id = row.revision_parent_id.value_or(0),
                                 .content = ContentOf(row),
                                 .from_snapshot = row.source == kSourceSnapshot,
                                 .reverted = row.revision_is_identity_reverted == true};
      if (wanted(revision)) visit(revision);
    }
  }

  WikiSettings settings_;
  std::map<Key, Row> rows_;
  std::map<std::pair<LogEntryKind, Key>, std::vector<LogEntry>> log_;
  std::vector<CandidateRow> candidates_;
  std::vector<LogEntry> log_entries_;
  Arena text_;
};

}  // namespace mwhist::model
