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

class PlannedWiki : WikiPast, Statements {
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
    claims_.clear();
    facts_.clear();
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
      if (change.displaced != nullptr) {
        plan.log.push_back(Understudy(Reclaim(*stored, *change.displaced, text_), text_));
      }
      if (stored != nullptr && SameValues(row, *stored)) continue;
      ++(stored == nullptr ? effects.added : change.claim ? effects.replaced : effects.amended);
      std::string encoded;
      EncodeRow(row, encoded);
      rows_[change.key] = DecodeRow(text_.Keep(encoded));
    }
    for (Fact fact : plan.log) {
      fact.payload = text_.Keep(fact.payload);
      log_[{fact.kind, fact.subject}].push_back(fact);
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
    const auto keep = [&](const Change& patch) {
      std::string encoded;
      Encoder out(encoded);
      patch.amendment.Encode(out);
      Decoder in(text_.Keep(encoded));
      Change& merged =
          patches.try_emplace(patch.key, patch.key, nullptr, patch.stored).first->second;
      EXPECT_TRUE(merged.stored == patch.stored) << "patches to one row disagree on its place";
      merged.amendment.Merge(Amendment::Decode(in));
    };
    Plan plan = PlanWiki(
        claims_, facts_,
        {.past = *this, .has_baseline = settings_.baseline_end.has_value(), .patch = keep});
    for (const auto& [key, patch] : patches) {
      plan.changes.push_back(patch);
      if (const std::optional<Fact> fact = FactOf(patch)) plan.log.push_back(*fact);
    }
    return plan;
  }

  void Add(const Claim& claim) override {
    claims_.push_back({claim.sketch, claim.origin, text_.Keep(claim.row)});
  }
  void Add(const Fact& fact) override {
    facts_.emplace_back(fact).payload = text_.Keep(fact.payload);
  }

  std::optional<StoredRow> Find(Key key) override {
    const auto found = rows_.find(key);
    if (found == rows_.end()) return std::nullopt;
    const Row& row = found->second;
    return StoredRow{PlaceOf(row), row.revision_text_bytes, row.source == kSourceSnapshot};
  }
  std::span<const Fact> Facts(FactKind kind, Key subject) override { return log_[{kind, subject}]; }
  void RevisionsSince(std::int64_t page_id, Timestamp time, const RevisionVisitor& visit) override {
    VisitRevisions(page_id, visit, [&](const Revision& stored) { return stored.time >= time; });
  }
  void RevisionsWith(std::int64_t page_id, ContentId content,
                     const RevisionVisitor& visit) override {
    VisitRevisions(page_id, visit,
                   [&](const Revision& stored) { return stored.content == content; });
  }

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
  std::map<std::pair<FactKind, Key>, std::vector<Fact>> log_;
  std::vector<Claim> claims_;
  std::vector<Fact> facts_;
  Arena text_;
};

}  // namespace mwhist::model
