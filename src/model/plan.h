#pragma once

// What new claims and facts do to one wiki's rows, given its past.

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/arena.h"
#include "base/external_sorter.h"
#include "model/amendment.h"
#include "model/claim.h"
#include "model/fact.h"
#include "model/namespace_map.h"
#include "model/revision.h"

namespace mwhist::model {

// Where a row lies in the table's order, within its wiki.
struct Place {
  std::optional<std::int64_t> page_id;
  Timestamp time;

  auto operator<=>(const Place&) const = default;
};

struct StoredRow {
  Place place;
  std::optional<std::int64_t> bytes;
  bool from_snapshot = false;
};

// One wiki's rows and patch log so far. Questions of each kind are cheapest in ascending order.
class WikiPast {
 public:
  virtual ~WikiPast() = default;

  virtual std::optional<StoredRow> Find(Key key) = 0;
  // Valid until the next call for that kind.
  virtual std::span<const Fact> Facts(FactKind kind, Key subject) = 0;

  // Both show a page's revisions in no set order. The visitor may call only Find and Facts.
  using RevisionVisitor = std::function<void(const Revision&)>;
  virtual void RevisionsSince(std::int64_t page_id, Timestamp time,
                              const RevisionVisitor& visit) = 0;
  virtual void RevisionsWith(std::int64_t page_id, ContentId content,
                             const RevisionVisitor& visit) = 0;
};

// A row to add, to replace or to amend. The outcome may still equal the stored row.
struct Change {
  Key key;
  const Claim* claim = nullptr;  // The key's new row. Null if the stored one is only amended.
  std::optional<Place> stored;
  // Set if the stored row loses to `claim`, but must be kept as an understudy.
  const Origin* displaced = nullptr;
  Amendment amendment;
};

// It points into the claims and facts that it was made from, and grows only with those.
struct Plan {
  std::deque<Change> changes;  // In order of key. PlanWiki leaves only those that have a claim.
  std::vector<Fact> log;       // What the patch log gains.
  std::deque<Origin> origins;
  Arena text;
};

// What the rules are given of a wiki, beside its claims and facts.
struct PlanContext {
  WikiPast& past;
  // Without one, recovered revisions get no rows yet: most would be from long before the events.
  bool has_baseline = false;
  // Receives each change that only amends a stored revision; one event can cause millions. Its text
  // lasts only for the call. Several to one row are to be merged in order, and the patch log gains
  // the FactOf the outcome.
  std::function<void(const Change&)> patch;
  // For each of four sorters of a page's history.
  SortSpace sort_space;
};

// The outcome depends on the set of all claims and facts ever planned, not on their order.
Plan PlanWiki(std::span<const Claim> claims, std::span<const Fact> facts, const PlanContext& wiki);

// What the patch log must remember of a patch, if anything.
std::optional<Fact> FactOf(const Change& patch);

// The row after the change, not yet stamped. `stored` may be null only if it has a claim.
Row Apply(const Change& change, const Row* stored, const NamespaceMap& namespaces);

// Lets the map say whether an events row's page is content, unless its event has said so.
void ApplyNamespaces(Row& row, const Origin& origin, const NamespaceMap& namespaces);

// The event that a stored events row came from. A row that another engine wrote gets a guess.
Origin OriginOf(Key key, Timestamp time, WikiPast& past);

// A stored events row, as a claim to its key once more. Its text lives in `arena`.
Claim Reclaim(const Row& row, const Origin& origin, Arena& arena);

// The fact that keeps a losing claim. Its text lives in `arena`.
Fact Understudy(const Claim& claim, Arena& arena);

}  // namespace mwhist::model
