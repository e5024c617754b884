#pragma once

// The two passes of PlanWiki, and what they share.

#include <map>
#include <span>
#include <vector>

#include "model/plan.h"

namespace mwhist::model {

// A plan in the making.
class Planner {
 public:
  Planner(WikiPast& past, bool has_baseline) : past(past), has_baseline(has_baseline) {}

  // Requires keys in ascending order, and all before any call to Revisit.
  Change& Append(Key key);
  // Null if the key has no change yet.
  Change* Find(Key key);
  // The stored row's change, made if there is none yet.
  Change& Revisit(Key key, const Place& place);

  void Log(FactKind kind, Key subject, Timestamp delivered, std::string_view payload) {
    plan.log.push_back({kind, subject, delivered, plan.text.Keep(payload)});
  }

  WikiPast& past;
  bool has_baseline;
  Plan plan;

 private:
  std::size_t appended_ = 0;
  std::map<Key, Change*> revisited_;
};

// Key by key: which claim gives the row, and its tags, visibility and byte diff.
void SettleKeys(std::span<const Claim> claims, std::span<const Fact> facts, Planner& planner);

// Then page by page: reverts, deletion and suppression.
void SettlePages(std::span<const Fact> facts, Planner& planner);

// Keeps in `latest` whichever of it and `other` takes precedence. Returns whether that is `other`.
template <typename Patch>
bool KeepLatest(std::optional<Patch>& latest, const Patch& other) {
  if (latest && !Supersedes(other, *latest)) return false;
  latest = other;
  return true;
}

template <typename Patch>
std::optional<Patch> Latest(std::span<const Fact> facts) {
  std::optional<Patch> latest;
  for (const Fact& fact : facts) KeepLatest(latest, Patch::Of(fact));
  return latest;
}

}  // namespace mwhist::model
