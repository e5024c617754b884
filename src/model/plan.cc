#include "model/plan.h"

#include <algorithm>

#include "model/planner.h"
#include "model/row_codec.h"

namespace mwhist::model {

Change& Planner::Append(Key key) {
  Assert(plan.changes.empty() || plan.changes.back().key < key, "keys are settled in order");
  return plan.changes.emplace_back(key);
}

const Change* Planner::Find(Key key) const {
  const auto found = std::ranges::lower_bound(plan.changes, key, {}, &Change::key);
  return found != plan.changes.end() && found->key == key ? &*found : nullptr;
}

Plan PlanWiki(std::span<const Claim> claims, std::span<const Fact> facts, const PlanContext& wiki) {
  Planner planner{wiki};
  SettleKeys(claims, facts, planner);
  SettlePages(facts, planner);
  std::erase_if(planner.plan.changes, [&](const Change& change) {
    if (change.claim == nullptr) wiki.patch(change);
    return change.claim == nullptr;
  });
  return std::move(planner.plan);
}

std::optional<Fact> FactOf(const Change& patch) {
  const std::optional<RevertStatus>& status = patch.amendment.reverts;
  if (!status || !status->is_first_by_events) return std::nullopt;
  return Fact{FactKind::kRevertedByEvents, patch.key, status->delivered};
}

Row Apply(const Change& change, const Row* stored, const NamespaceMap& namespaces) {
  Assert(change.claim != nullptr || stored != nullptr, "a change has a claim or a stored row");
  Row row = change.claim != nullptr ? DecodeRow(change.claim->row) : *stored;
  if (change.claim != nullptr) {
    ResetPatches(row, change.claim->origin.hidden);
    ApplyNamespaces(row, change.claim->origin, namespaces);
  }
  Amend(row, change.amendment);
  return row;
}

void ApplyNamespaces(Row& row, const Origin& origin, const NamespaceMap& namespaces) {
  std::optional<bool>& is_content = row.page_namespace_is_content_historical;
  if (!row.page_namespace_historical || (is_content && !origin.uses_namespace_map)) return;
  is_content.reset();
  const auto wiki = namespaces.find(row.wiki_id.value_or(""));
  if (wiki == namespaces.end()) return;
  const auto found = wiki->second.find(*row.page_namespace_historical);
  if (found != wiki->second.end()) is_content = found->second;
}

Origin OriginOf(Key key, Timestamp time, WikiPast& past) {
  std::optional<Origin> best;
  for (const FactKind kind : {FactKind::kOrigin, FactKind::kStandIn}) {
    for (const Fact& fact : past.Facts(kind, key)) {
      Decoder payload(fact.payload);
      const Origin origin = Origin::Decode(payload);
      if (!best || Outranks(origin, *best)) best = origin;
    }
  }
  return best.value_or(Origin{.delivered = time});
}

Claim Reclaim(const Row& row, const Origin& origin, Arena& arena) {
  const std::optional<Sketch> sketch = Sketch::Of(row);
  if (!sketch) throw Failure("an events row has no key or no time; run `mwhist check`");
  std::string encoded;
  EncodeRow(row, encoded);
  return {*sketch, origin, arena.Keep(encoded)};
}

Fact Understudy(const Claim& claim, Arena& arena) {
  std::string payload;
  Encoder encoder(payload);
  claim.Encode(encoder);
  return {FactKind::kUnderstudy, claim.sketch.key, claim.origin.delivered, arena.Keep(payload)};
}

}  // namespace mwhist::model
