#pragma once

// The two passes of PlanWiki, and what they share.

#include <span>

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

  const PlanContext& wiki;
  Plan plan;
};

// Key by key: which candidate gives the row, and its tags, visibility and byte diff. Of the changes
// with no candidate, it leaves in the plan only those of visibility, which a suppression may
// overrule.
void SettleKeys(std::span<const CandidateRow> candidates, std::span<const LogEntry> entries,
                Planner& planner);

// Then page by page: reverts, deletion and suppression.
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
