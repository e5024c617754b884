#pragma once

// The passes of PlanWiki, and what they share.

#include <span>
#include <string>
#include <vector>

#include "model/plan.h"

namespace mwhist::model {

// A plan in the making.
struct Planner {
  // Requires keys in ascending order.
  Change& Append(Key key);
  // Null if the key has no change in the plan.
  const Change* Find(Key key) const;

  // Patches a stored revision that no candidate replaces.
  void Patch(std::int64_t revision_id, const Place& place, const RowPatch& patch) const {
    wiki.on_patch({.key = Key::OfRevision(revision_id), .stored = place, .patch = patch});
  }

  void Log(LogEntryKind kind, Key subject, Timestamp delivered, std::string_view payload) {
    plan.log.push_back({kind, subject, delivered, plan.text.Keep(payload)});
  }

  void LogOrigin(const RowSummary& row, const Origin& origin);

  const PlanContext& wiki;
  Plan plan;
  // What the patch log gains about revisions' visibility, and its new readings; in order of key.
  std::vector<LogEntry> statements;
  std::string payload;  // Reused from entry to entry.
};

// What its snapshot or its origin said of a stored revision. Nothing if it has kept to that page.
std::optional<BaselineState> StateBeforeMoves(Key key, const StoredRow& row, WikiPast& past);

// Key by key: which candidate gives the row, and its tags and byte diff. Of the changes with no
// candidate, it leaves in the plan only those with new statements.
void SettleKeys(std::span<const CandidateRow> candidates, std::span<const LogEntry> entries,
                Planner& planner);

// Then subject by subject: which page and user readings have rows, as no event stands for them.
void SettleRowReadings(std::span<const CandidateRow> candidates, Planner& planner);

// Then page by page: where each revision is, whether deleted or hidden, and reverts.
void SettlePages(std::span<const LogEntry> entries, Planner& planner);

// Keeps in `latest` whichever of it and `other` takes precedence. Returns whether that is `other`.
template <typename Patch>
bool KeepLatest(std::optional<Patch>& latest, const Patch& other) {
  if (latest && !Supersedes(other, *latest)) return false;
  latest = other;
  return true;
}

template <typename Patch>
std::optional<Patch> Latest(std::span<const LogEntry> entries) {
  std::optional<Patch> latest;
  for (const LogEntry& entry : entries) KeepLatest(latest, Patch::Of(entry));
  return latest;
}

}  // namespace mwhist::model
