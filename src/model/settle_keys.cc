#include <algorithm>
#include <ranges>

#include "model/planner.h"

namespace mwhist::model {
namespace {

// A claim or a fact, by its key.
struct Statement {
  Key key;
  const Claim* claim = nullptr;
  const Fact* fact = nullptr;
};

// Baselines end with months, so only a later month lets one claim outlive another.
Month LastMonth(const Sketch& row, const Origin& origin) { return MonthOf(Expiry(row, origin)); }
Month LastMonth(const Claim& claim) { return LastMonth(claim.sketch, claim.origin); }

class KeySettler {
 public:
  explicit KeySettler(Planner& planner) : planner_(planner), past_(planner.wiki.past) {}

  void Settle(std::span<const Statement> statements) {
    key_ = statements.front().key;
    stored_ = past_.Find(key_);
    change_ = nullptr;
    claims_.clear();
    for (const Statement& statement : statements) {
      if (statement.claim != nullptr) claims_.push_back(statement.claim);
    }
    if (!claims_.empty()) ChooseRow();
    if (!key_.is_revision()) return;
    SettlePatch(FactKind::kTags, statements, &Amendment::tags);
    SettleVisibility(statements);
    if (change_ == nullptr) return;
    if (change_->claim != nullptr) {
      NoteKin(*change_);
    } else if (!change_->amendment.visibility) {
      planner_.wiki.patch(*change_);
      planner_.plan.changes.pop_back();
    }
  }

  // A recovered revision's byte diff comes from its parent's row, whichever of the two came first.
  void SettleDiffs() {
    for (Change* child : recovered_) {
      const Sketch& sketch = child->claim->sketch;
      child->amendment.parent = ParentOn(sketch.page_id, sketch.parent_id);
    }
    for (const auto& [parent_id, child_id] : waiting_) {
      const Key child = Key::OfRevision(child_id);
      const Change* change = planner_.Find(child);
      if (change != nullptr && change->claim != nullptr) continue;
      const std::optional<StoredRow> stored = past_.Find(child);
      if (!stored || !OriginOf(child, stored->place.time, past_).recovered) continue;
      planner_.Patch(child_id, stored->place,
                     {.parent = ParentOn(stored->place.page_id, parent_id)});
    }
  }

 private:
  Change& Touch() {
    if (change_ == nullptr) change_ = &planner_.Append(key_);
    if (stored_) change_->stored = stored_->place;
    return *change_;
  }

  void ChooseRow() {
    std::ranges::sort(claims_, [](const Claim* first, const Claim* second) {
      if (Outranks(first->origin, second->origin)) return true;
      return !Outranks(second->origin, first->origin) && first->row < second->row;
    });
    const Claim& best = *claims_.front();
    if (!stored_) {
      const bool waits = best.origin.recovered && !planner_.wiki.has_baseline;
      return waits ? KeepUnderstudies(std::nullopt) : Adopt(best);
    }
    // A later baseline may lack the revision.
    if (stored_->from_snapshot) return KeepUnderstudies(std::nullopt);
    if (best.origin.recovered && past_.Facts(FactKind::kStandIn, key_).empty()) return;

    Origin incumbent = OriginOf(key_, stored_->place.time, past_);
    const Month last_month = LastMonth({.key = key_, .time = stored_->place.time}, incumbent);
    if (!Outranks(best.origin, incumbent)) return KeepUnderstudies(last_month);
    if (last_month > LastMonth(best)) {
      incumbent.meta_id = planner_.plan.text.Keep(incumbent.meta_id);
      Touch().displaced = &planner_.plan.origins.emplace_back(incumbent);
    }
    Adopt(best);
  }

  void Adopt(const Claim& claim) {
    Touch().claim = &claim;
    const Origin& origin = claim.origin;
    const bool stands_in =
        key_.is_revision() &&
        (origin.recovered || (origin.delivered < claim.sketch.time &&
                              MonthOf(origin.delivered) < MonthOf(claim.sketch.time)));
    payload_.clear();
    Encoder encoder(payload_);
    origin.Encode(encoder);
    planner_.Log(stands_in ? FactKind::kStandIn : FactKind::kOrigin, key_, origin.delivered,
                 payload_);
    if (claims_.size() > 1) KeepUnderstudies(LastMonth(claim));
  }

  // Logs each claim that outlives all better ones. `covered` is the winner's last month.
  void KeepUnderstudies(std::optional<Month> covered) {
    for (const Claim* claim : claims_) {
      if (LastMonth(*claim) <= covered) continue;
      covered = LastMonth(*claim);
      const auto as_good = [&](const Fact& fact) {
        Decoder payload(fact.payload);
        const Claim logged = Claim::Decode(payload);
        return !Outranks(claim->origin, logged.origin) && LastMonth(logged) >= covered;
      };
      if (std::ranges::none_of(past_.Facts(FactKind::kUnderstudy, key_), as_good)) {
        planner_.plan.log.push_back(Understudy(*claim, planner_.plan.text));
      }
    }
  }

  // A patch that loses can never matter: whatever baseline ends the winner ends it too.
  template <typename Patch>
  void SettlePatch(FactKind kind, std::span<const Statement> statements,
                   std::optional<Patch> Amendment::* aspect) {
    const auto is_kind = [&](const Statement& s) {
      return s.fact != nullptr && s.fact->kind == kind;
    };
    const bool new_row = change_ != nullptr && change_->claim != nullptr;
    if (!new_row && std::ranges::none_of(statements, is_kind)) return;

    std::optional<Patch> latest = Latest<Patch>(past_.Facts(kind, key_));
    const Fact* winner = nullptr;
    for (const Statement& statement : statements) {
      if (is_kind(statement) && KeepLatest(latest, Patch::Of(*statement.fact))) {
        winner = statement.fact;
      }
    }
    if (winner != nullptr) {
      planner_.plan.log.push_back(*winner);
    } else if constexpr (std::is_same_v<Patch, Tags>) {
      if (latest) latest->tags = TextList(planner_.plan.text.Keep(latest->tags.packed()));
    }
    if (new_row || (stored_ && winner != nullptr)) Touch().amendment.*aspect = latest;
  }

  // The last change of visibility sets the hidden parts, and what events show since adds to them.
  void SettleVisibility(std::span<const Statement> statements) {
    SettlePatch(FactKind::kVisibility, statements, &Amendment::visibility);
    const auto is_shown = [](const Statement& s) {
      return s.fact != nullptr && s.fact->kind == FactKind::kShownHidden;
    };
    bool is_due =
        change_ != nullptr && (change_->claim != nullptr || change_->amendment.visibility);
    if (!is_due && std::ranges::none_of(statements, is_shown)) return;

    shown_.clear();
    for (const Fact& fact : past_.Facts(FactKind::kShownHidden, key_)) {
      shown_.push_back(Visibility::Of(fact));
    }
    for (const Statement& statement : statements | std::views::filter(is_shown)) {
      const Visibility shown = Visibility::Of(*statement.fact);
      const Hidden known = ShownSince(shown.delivered).hidden;
      if ((known | shown.hidden) == known) continue;
      shown_.push_back(shown);
      planner_.plan.log.push_back(*statement.fact);
      is_due = is_due || stored_;
    }
    if (!is_due || shown_.empty()) return;
    std::optional<Visibility> last =
        change_ != nullptr ? change_->amendment.visibility : std::nullopt;
    if (!last) last = Latest<Visibility>(past_.Facts(FactKind::kVisibility, key_));
    const Visibility since = ShownSince(last ? last->delivered : Timestamp::min());
    if (since.hidden.any()) Touch().amendment.shown_hidden = since;
  }

  Visibility ShownSince(Timestamp time) const {
    Visibility all{.stream = Stream::kPageChange};
    for (const Visibility& shown : shown_) {
      if (shown.delivered < time) continue;
      all.delivered = std::max(all.delivered, shown.delivered);
      all.hidden = all.hidden | shown.hidden;
    }
    return all;
  }

  void NoteKin(Change& change) {
    for (const Fact& fact : past_.Facts(FactKind::kRecoveredChild, key_)) {
      waiting_.emplace_back(key_.low, Decoder(fact.payload).Signed());
    }
    const Claim& claim = *change.claim;
    if (!claim.origin.recovered || claim.sketch.parent_id == 0) return;
    recovered_.push_back(&change);
    payload_.clear();
    Encoder(payload_).Signed(key_.low);
    planner_.Log(FactKind::kRecoveredChild, Key::OfRevision(claim.sketch.parent_id),
                 claim.origin.delivered, payload_);
  }

  Parent ParentOn(std::optional<std::int64_t> page_id, std::int64_t id) {
    const Change* change = planner_.Find(Key::OfRevision(id));
    if (change != nullptr && change->claim != nullptr) {
      const Sketch& sketch = change->claim->sketch;
      return {id, sketch.page_id == page_id ? sketch.bytes : std::nullopt};
    }
    const std::optional<StoredRow> stored = past_.Find(Key::OfRevision(id));
    return {id, stored && stored->place.page_id == page_id ? stored->bytes : std::nullopt};
  }

  Planner& planner_;
  WikiPast& past_;
  std::vector<Change*> recovered_;
  // Ids of a new row and of a stored recovered revision that names it as its parent.
  std::vector<std::pair<std::int64_t, std::int64_t>> waiting_;
  std::string payload_;

  // The key being settled.
  Key key_;
  std::optional<StoredRow> stored_;
  std::vector<const Claim*> claims_;
  std::vector<Visibility> shown_;
  Change* change_ = nullptr;
};

}  // namespace

void SettleKeys(std::span<const Claim> claims, std::span<const Fact> facts, Planner& planner) {
  std::vector<Statement> statements;
  statements.reserve(claims.size() + facts.size());
  for (const Claim& claim : claims) statements.push_back({claim.sketch.key, &claim, nullptr});
  for (const Fact& fact : facts) {
    if (fact.subject.is_revision()) statements.push_back({fact.subject, nullptr, &fact});
  }
  std::ranges::sort(statements, {}, &Statement::key);

  planner.plan.log.reserve(statements.size());
  KeySettler settler(planner);
  const auto same_key = [](const Statement& a, const Statement& b) { return a.key == b.key; };
  for (const auto group : statements | std::views::chunk_by(same_key)) settler.Settle(group);
  settler.SettleDiffs();
}

}  // namespace mwhist::model
