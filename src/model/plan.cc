#include "model/plan.h"

#include <algorithm>

#include "model/planner.h"
#include "model/row_codec.h"

namespace mwhist::model {

Change& Planner::Append(Key key) {
  ++appended_;
  return plan.changes.emplace_back(key);
}

Change* Planner::Find(Key key) {
  const auto end = plan.changes.begin() + static_cast<std::ptrdiff_t>(appended_);
  const auto found = std::ranges::lower_bound(plan.changes.begin(), end, key, {}, &Change::key);
  if (found != end && found->key == key) return &*found;
  const auto revisited = revisited_.find(key);
  return revisited == revisited_.end() ? nullptr : revisited->second;
}

Change& Planner::Revisit(Key key, const Place& place) {
  if (Change* change = Find(key)) return *change;
  Change& change = plan.changes.emplace_back(Change{.key = key, .stored = place});
  revisited_[key] = &change;
  return change;
}

Plan PlanWiki(std::span<const Claim> claims, std::span<const Fact> facts, WikiPast& past,
              bool has_baseline) {
  Planner planner(past, has_baseline);
  SettleKeys(claims, facts, planner);
  SettlePages(facts, planner);
  return std::move(planner.plan);
}

Row Apply(const Change& change, const Row* stored, const NamespaceMap& namespaces) {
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
