#include <algorithm>
#include <ranges>

#include "model/planner.h"

namespace mwhist::model {
namespace {

// A candidate or a log entry, by its key.
struct Statement {
  Key key;
  const CandidateRow* candidate = nullptr;
  const LogEntry* entry = nullptr;
};

// Baselines end with months, so only a later month lets one candidate outlive another.
Month LastMonth(const RowSummary& row, const Origin& origin) {
  return MonthOf(Expiry(row, origin));
}
Month LastMonth(const CandidateRow& candidate) {
  return LastMonth(candidate.summary, candidate.origin);
}

class KeySettler {
 public:
  explicit KeySettler(Planner& planner) : planner_(planner), past_(planner.wiki.past) {}

  void Settle(std::span<const Statement> statements) {
    key_ = statements.front().key;
    stored_ = past_.Find(key_);
    change_ = nullptr;
    candidates_.clear();
    for (const Statement& statement : statements) {
      if (statement.candidate != nullptr) candidates_.push_back(statement.candidate);
    }
    if (!candidates_.empty()) ChooseRow();
    if (!key_.is_revision()) return;
    SettlePatch(LogEntryKind::kTags, statements, &RowPatch::tags);
    SettleVisibility(statements);
    if (change_ == nullptr) return;
    if (change_->candidate != nullptr) {
      NoteKin(*change_);
    } else if (!change_->patch.visibility) {
      planner_.wiki.on_patch(*change_);
      planner_.plan.changes.pop_back();
    }
  }

  // A recovered revision's byte diff comes from its parent's row, whichever of the two came first.
  void SettleDiffs() {
    for (Change* child : recovered_) {
      const RowSummary& summary = child->candidate->summary;
      child->patch.parent = ParentOn(summary.page_id, summary.parent_id);
    }
    for (const auto& [parent_id, child_id] : waiting_) {
      const Key child = Key::OfRevision(child_id);
      const Change* change = planner_.Find(child);
      if (change != nullptr && change->candidate != nullptr) continue;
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
    std::ranges::sort(candidates_, [](const CandidateRow* first, const CandidateRow* second) {
      if (Outranks(first->origin, second->origin)) return true;
      return !Outranks(second->origin, first->origin) && first->row < second->row;
    });
    const CandidateRow& best = *candidates_.front();
    if (!stored_) {
      const bool waits = best.origin.recovered && !planner_.wiki.has_baseline;
      return waits ? KeepRunnersUp(std::nullopt) : Adopt(best);
    }
    // A later baseline may lack the revision.
    if (stored_->from_snapshot) return KeepRunnersUp(std::nullopt);
    if (best.origin.recovered && past_.LogEntries(LogEntryKind::kContestableOrigin, key_).empty())
      return;

    Origin incumbent = OriginOf(key_, stored_->place.time, past_);
    const Month last_month = LastMonth({.key = key_, .time = stored_->place.time}, incumbent);
    if (!Outranks(best.origin, incumbent)) return KeepRunnersUp(last_month);
    if (last_month > LastMonth(best)) {
      incumbent.meta_id = planner_.plan.text.Keep(incumbent.meta_id);
      Touch().displaced = &planner_.plan.origins.emplace_back(incumbent);
    }
    Adopt(best);
  }

  void Adopt(const CandidateRow& candidate) {
    Touch().candidate = &candidate;
    const Origin& origin = candidate.origin;
    const bool stands_in =
        key_.is_revision() &&
        (origin.recovered || (origin.delivered < candidate.summary.time &&
                              MonthOf(origin.delivered) < MonthOf(candidate.summary.time)));
    payload_.clear();
    Encoder encoder(payload_);
    origin.Encode(encoder);
    planner_.Log(stands_in ? LogEntryKind::kContestableOrigin : LogEntryKind::kOrigin, key_,
                 origin.delivered, payload_);
    if (candidates_.size() > 1) KeepRunnersUp(LastMonth(candidate));
  }

  // Logs each candidate that outlives all better ones. `covered` is the winner's last month.
  void KeepRunnersUp(std::optional<Month> covered) {
    for (const CandidateRow* candidate : candidates_) {
      if (LastMonth(*candidate) <= covered) continue;
      covered = LastMonth(*candidate);
      const auto as_good = [&](const LogEntry& entry) {
        Decoder payload(entry.payload);
        const CandidateRow logged = CandidateRow::Decode(payload);
        return !Outranks(candidate->origin, logged.origin) && LastMonth(logged) >= covered;
      };
      if (std::ranges::none_of(past_.LogEntries(LogEntryKind::kRunnerUp, key_), as_good)) {
        planner_.plan.log.push_back(RunnerUp(*candidate, planner_.plan.text));
      }
    }
  }

  // A patch that loses can never matter: whatever baseline ends the winner ends it too.
  template <typename Patch>
  void SettlePatch(LogEntryKind kind, std::span<const Statement> statements,
                   std::optional<Patch> RowPatch::* aspect) {
    const auto is_kind = [&](const Statement& s) {
      return s.entry != nullptr && s.entry->kind == kind;
    };
    const bool new_row = change_ != nullptr && change_->candidate != nullptr;
    if (!new_row && std::ranges::none_of(statements, is_kind)) return;

    std::optional<Patch> latest = Latest<Patch>(past_.LogEntries(kind, key_));
    const LogEntry* winner = nullptr;
    for (const Statement& statement : statements) {
      if (is_kind(statement) && KeepLatest(latest, Patch::Of(*statement.entry))) {
        winner = statement.entry;
      }
    }
    if (winner != nullptr) {
      planner_.plan.log.push_back(*winner);
    } else if constexpr (std::is_same_v<Patch, Tags>) {
      if (latest) latest->tags = TextList(planner_.plan.text.Keep(latest->tags.packed()));
    }
    if (new_row || (stored_ && winner != nullptr)) Touch().patch.*aspect = latest;
  }

  // The last change of visibility sets the hidden parts, and what events show since adds to them.
  void SettleVisibility(std::span<const Statement> statements) {
    SettlePatch(LogEntryKind::kVisibility, statements, &RowPatch::visibility);
    const auto is_shown = [](const Statement& s) {
      return s.entry != nullptr && s.entry->kind == LogEntryKind::kShownHidden;
    };
    bool is_due =
        change_ != nullptr && (change_->candidate != nullptr || change_->patch.visibility);
    if (!is_due && std::ranges::none_of(statements, is_shown)) return;

    shown_.clear();
    for (const LogEntry& entry : past_.LogEntries(LogEntryKind::kShownHidden, key_)) {
      shown_.push_back(Visibility::Of(entry));
    }
    for (const Statement& statement : statements | std::views::filter(is_shown)) {
      const Visibility shown = Visibility::Of(*statement.entry);
      const Hidden known = ShownSince(shown.delivered).hidden;
      if ((known | shown.hidden) == known) continue;
      shown_.push_back(shown);
      planner_.plan.log.push_back(*statement.entry);
      is_due = is_due || stored_;
    }
    if (!is_due || shown_.empty()) return;
    std::optional<Visibility> last = change_ != nullptr ? change_->patch.visibility : std::nullopt;
    if (!last) last = Latest<Visibility>(past_.LogEntries(LogEntryKind::kVisibility, key_));
    const Visibility since = ShownSince(last ? last->delivered : Timestamp::min());
    if (since.hidden.any()) Touch().patch.shown_hidden = since;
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
    for (const LogEntry& entry : past_.LogEntries(LogEntryKind::kRecoveredChild, key_)) {
      waiting_.emplace_back(key_.low, Decoder(entry.payload).Signed());
    }
    const CandidateRow& candidate = *change.candidate;
    if (!candidate.origin.recovered || candidate.summary.parent_id == 0) return;
    recovered_.push_back(&change);
    payload_.clear();
    Encoder(payload_).Signed(key_.low);
    planner_.Log(LogEntryKind::kRecoveredChild, Key::OfRevision(candidate.summary.parent_id),
                 candidate.origin.delivered, payload_);
  }

  Parent ParentOn(std::optional<std::int64_t> page_id, std::int64_t id) {
    const Change* change = planner_.Find(Key::OfRevision(id));
    if (change != nullptr && change->candidate != nullptr) {
      const RowSummary& summary = change->candidate->summary;
      return {id, summary.page_id == page_id ? summary.bytes : std::nullopt};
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
  std::vector<const CandidateRow*> candidates_;
  std::vector<Visibility> shown_;
  Change* change_ = nullptr;
};

}  // namespace

void SettleKeys(std::span<const CandidateRow> candidates, std::span<const LogEntry> entries,
                Planner& planner) {
  std::vector<Statement> statements;
  statements.reserve(candidates.size() + entries.size());
  for (const CandidateRow& candidate : candidates)
    statements.push_back({candidate.summary.key, &candidate, nullptr});
  for (const LogEntry& entry : entries) {
    if (entry.subject.is_revision()) statements.push_back({entry.subject, nullptr, &entry});
  }
  std::ranges::sort(statements, {}, &Statement::key);

  planner.plan.log.reserve(statements.size());
  KeySettler settler(planner);
  const auto same_key = [](const Statement& a, const Statement& b) { return a.key == b.key; };
  for (const auto group : statements | std::views::chunk_by(same_key)) settler.Settle(group);
  settler.SettleDiffs();
}

}  // namespace mwhist::model
