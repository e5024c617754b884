#include <algorithm>
#include <ranges>

#include "base/prefetch.h"
#include "base/word_sort.h"
#include "model/planner.h"
#include "model/revision_statements.h"

namespace mwhist::model {
namespace {

// A candidate or a log entry, by its key.
struct Statement {
  Key key;
  const CandidateRow* candidate = nullptr;
  const LogEntry* entry = nullptr;
};

// Whether a baseline can end what expires at `other`, and leave this. A reading is kept for
// monthly snapshots only, or it would be logged whole each time that it is read again: a baseline
// that ends between them is the wiki's own, and lacks no revision that the wiki has shown.
bool Outlives(const RowSummary& row, const Origin& origin, std::optional<Timestamp> other) {
  if (!other) return true;
  const Timestamp own = Expiry(row, origin);
  return origin.reading == Reading::kNone ? own > *other : MonthOf(own) > MonthOf(*other);
}

Timestamp ExpiryOf(const CandidateRow& candidate) {
  return Expiry(candidate.summary, candidate.origin);
}

bool IsRecovered(const CandidateRow* candidate) { return candidate->origin.recovered; }

auto IsOfKind(LogEntryKind kind) {
  return [kind](const Statement& s) { return s.entry != nullptr && s.entry->kind == kind; };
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
    const std::size_t known = planner_.statements.size();
    SettleTagsAndReadings(statements);
    LogVisibility(statements);
    if (planner_.statements.size() > known && (stored_ || IsNewRow()))
      Touch().has_statements = true;
    if (change_ == nullptr) return;
    if (IsNewRow()) {
      NoteKin(*change_);
    } else if (!change_->has_statements) {
      planner_.wiki.on_patch(*change_);
      planner_.plan.changes.pop_back();
    }
  }

  // A byte diff that comes from the parent's row does so whichever of the two came first.
  void SettleDiffs() {
    for (Change* child : without_diff_) {
      const CandidateRow& row = *child->candidate;
      child->patch.parent = ParentOf(row.origin, row.summary.page_id, row.summary.parent_id);
    }
    for (const auto& [parent_id, child_id] : waiting_) {
      const Key child = Key::OfRevision(child_id);
      const Change* change = planner_.Find(child);
      if (change != nullptr && change->candidate != nullptr) continue;
      const std::optional<StoredRow> stored = past_.Find(child);
      if (!stored) continue;
      const Origin origin = OriginOf(child, stored->place.time, past_);
      if (!origin.takes_diff_from_parent()) continue;
      const auto page_id = origin.page_id ? origin.page_id : stored->place.page_id;
      planner_.Patch(child_id, stored->place, {.parent = ParentOf(origin, page_id, parent_id)});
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
    // A later baseline may lack the revision.
    if (stored_ && stored_->from_snapshot) return KeepRunnersUp(std::nullopt);
    if (stored_ && std::ranges::all_of(candidates_, IsRecovered) &&
        past_.LogEntries(LogEntryKind::kContestableOrigin, key_).empty()) {
      return;
    }
    std::optional<Origin> incumbent;
    if (stored_) incumbent = OriginOf(key_, stored_->place.time, past_);
    const auto wins = [&] {
      return !incumbent || Outranks(candidates_.front()->origin, *incumbent);
    };
    if (!planner_.wiki.has_baseline && IsRecovered(candidates_.front()) && wins()) {
      KeepRunnersUp(std::nullopt);
      std::erase_if(candidates_, IsRecovered);
      if (candidates_.empty()) return;
    }
    const CandidateRow& best = *candidates_.front();
    if (incumbent) {
      const RowSummary row = {.key = key_, .time = stored_->place.time};
      if (!wins()) return KeepRunnersUp(Expiry(row, *incumbent));
      if (Outlives(row, *incumbent, ExpiryOf(best))) {
        incumbent->id.other = planner_.plan.text.Keep(incumbent->id.other);
        Touch().displaced = &planner_.plan.origins.emplace_back(*incumbent);
      }
    }
    Touch().candidate = &best;
    planner_.LogOrigin(best.summary, best.origin);
    if (candidates_.size() > 1) KeepRunnersUp(ExpiryOf(best));
  }

  // Logs each candidate that outlives all better ones. `covered` is the winner's expiry.
  void KeepRunnersUp(std::optional<Timestamp> covered) {
    for (const CandidateRow* candidate : candidates_) {
      if (!Outlives(candidate->summary, candidate->origin, covered)) continue;
      covered = ExpiryOf(*candidate);
      if (!IsLoggedAsGood(*candidate)) {
        planner_.plan.log.push_back(RunnerUp(*candidate, planner_.plan.text));
      }
    }
  }

  // Whether the best runner-up that lasts as long is no worse.
  bool IsLoggedAsGood(const CandidateRow& candidate) {
    const Origin& own = candidate.origin;
    std::optional<Origin> best;
    for (const LogEntry& entry : past_.LogEntries(LogEntryKind::kRunnerUp, key_)) {
      Decoder payload(entry.payload);
      const CandidateRow logged = CandidateRow::Decode(payload);
      if (Outlives(candidate.summary, own, ExpiryOf(logged))) continue;
      if (!best || Outranks(logged.origin, *best)) best = logged.origin;
    }
    return best && !Outranks(own, *best);
  }

  bool IsNewRow() const { return change_ != nullptr && change_->candidate != nullptr; }

  void LogStatement(const LogEntry& entry) {
    planner_.plan.log.push_back(entry);
    planner_.statements.push_back(entry);
  }

  // A new row takes on what the patch log has of its revision already.
  std::span<const LogEntry> StatementsLogged(LogEntryKind kind) {
    const std::span<const LogEntry> logged = past_.LogEntries(kind, key_);
    if (IsNewRow() && !logged.empty()) change_->has_statements = true;
    return logged;
  }

  // Returns the statement of that kind that beats `latest` and all others, if one does. One that
  // loses can never matter: whatever baseline ends the winner ends it too.
  template <typename Patch>
  static const LogEntry* NewWinner(LogEntryKind kind, std::span<const Statement> statements,
                                   std::optional<Patch>& latest) {
    const LogEntry* winner = nullptr;
    for (const Statement& statement : statements | std::views::filter(IsOfKind(kind))) {
      if (KeepLatest(latest, Patch::Of(*statement.entry))) winner = statement.entry;
    }
    return winner;
  }

  // Every distinct reading is logged, as each may bear on where the revision is.
  void SettleTagsAndReadings(std::span<const Statement> statements) {
    const auto is_reading = IsOfKind(LogEntryKind::kRevisionReading);
    if (!IsNewRow() && std::ranges::none_of(statements, IsOfKind(LogEntryKind::kTags)) &&
        std::ranges::none_of(statements, is_reading)) {
      return;
    }
    std::optional<Tags> latest = Latest<Tags>(past_.LogEntries(LogEntryKind::kTags, key_));
    const LogEntry* winner = NewWinner(LogEntryKind::kTags, statements, latest);
    if (winner != nullptr) planner_.plan.log.push_back(*winner);
    bool has_news = winner != nullptr;

    readings_.assign_range(StatementsLogged(LogEntryKind::kRevisionReading));
    for (const Statement& statement : statements | std::views::filter(is_reading)) {
      if (std::ranges::contains(readings_, *statement.entry)) continue;
      LogStatement(readings_.emplace_back(*statement.entry));
      has_news = true;
    }
    for (const LogEntry& entry : readings_) {
      KeepLatest(latest, {entry.delivered, RevisionReading::Of(entry).tags, true});
    }
    if (!latest || !(IsNewRow() || (stored_ && has_news))) return;
    if (winner == nullptr || latest->is_set) {
      latest->tags = TextList(planner_.plan.text.Keep(latest->tags.packed()));
    }
    Touch().patch.tags = latest;
  }

  void LogVisibility(std::span<const Statement> statements) {
    if (IsNewRow() || std::ranges::any_of(statements, IsOfKind(LogEntryKind::kVisibility))) {
      std::optional latest = Latest<Visibility>(StatementsLogged(LogEntryKind::kVisibility));
      const LogEntry* winner = NewWinner(LogEntryKind::kVisibility, statements, latest);
      if (winner != nullptr) LogStatement(*winner);
    }
    const auto is_shown = IsOfKind(LogEntryKind::kShownHidden);
    if (!IsNewRow() && std::ranges::none_of(statements, is_shown)) return;
    shown_.assign_range(StatementsLogged(LogEntryKind::kShownHidden) |
                        std::views::transform(Visibility::Of));
    for (const Statement& statement : statements | std::views::filter(is_shown)) {
      const Visibility shown = Visibility::Of(*statement.entry);
      const Hidden known = ShownSince(shown_, shown.delivered).hidden;
      if ((known | shown.hidden) == known) continue;
      shown_.push_back(shown);
      LogStatement(*statement.entry);
    }
  }

  void NoteKin(Change& change) {
    for (const LogEntry& entry : past_.LogEntries(LogEntryKind::kRecoveredChild, key_)) {
      waiting_.emplace_back(key_.low, Decoder(entry.payload).Signed());
    }
    const CandidateRow& candidate = *change.candidate;
    if (!candidate.origin.takes_diff_from_parent() || candidate.summary.parent_id == 0) return;
    without_diff_.push_back(&change);
    std::string payload;
    Encoder(payload).Signed(key_.low);
    const Key parent = Key::OfRevision(candidate.summary.parent_id);
    if (stored_ && std::ranges::contains(past_.LogEntries(LogEntryKind::kRecoveredChild, parent),
                                         payload, &LogEntry::payload)) {
      return;
    }
    planner_.Log(LogEntryKind::kRecoveredChild, parent, candidate.origin.delivered, payload);
  }

  // A recovered revision counts its parent only if both were given the same page.
  Parent ParentOf(const Origin& child, std::optional<std::int64_t> page_id, std::int64_t id) {
    const bool on_any_page = !child.recovered;
    const Key key = Key::OfRevision(id);
    const Change* change = planner_.Find(key);
    if (change != nullptr && change->candidate != nullptr) {
      const RowSummary& summary = change->candidate->summary;
      return {id, on_any_page || summary.page_id == page_id ? summary.bytes : std::nullopt};
    }
    const std::optional<StoredRow> stored = past_.Find(key);
    if (!stored) return {id};
    const std::optional<BaselineState> before = StateBeforeMoves(key, *stored, past_);
    const bool is_on_page = (before ? before->page_id : stored->place.page_id) == page_id;
    return {id, on_any_page || is_on_page ? stored->bytes : std::nullopt};
  }

  Planner& planner_;
  WikiPast& past_;
  std::vector<Change*> without_diff_;
  // Ids of a new row and of a stored revision that takes its byte diff from it.
  std::vector<std::pair<std::int64_t, std::int64_t>> waiting_;

  // The key being settled.
  Key key_;
  std::optional<StoredRow> stored_;
  std::vector<const CandidateRow*> candidates_;
  std::vector<Visibility> shown_;
  std::vector<LogEntry> readings_;
  Change* change_ = nullptr;
};

}  // namespace

void SettleKeys(std::span<const CandidateRow> candidates, std::span<const LogEntry> entries,
                Planner& planner) {
  const auto statement_at = [&](std::size_t i) -> Statement {
    if (i < candidates.size()) return {candidates[i].summary.key, &candidates[i], nullptr};
    return {entries[i - candidates.size()].subject, nullptr, &entries[i - candidates.size()]};
  };
  const WordSort order(candidates.size() + entries.size(), 2,
                       [&](std::size_t i, std::size_t place) {
                         return place == 0 ? statement_at(i).key.high : statement_at(i).key.low;
                       });

  planner.plan.log.reserve(order.size());
  KeySettler settler(planner);
  std::vector<Statement> of_key;
  for (std::size_t place = 0; place < order.size(); ++place) {
    if (place + kPrefetchDistance < order.size()) {
      const std::size_t soon = order[place + kPrefetchDistance];
      soon < candidates.size() ? Prefetch(&candidates[soon])
                               : Prefetch(&entries[soon - candidates.size()]);
    }
    const Statement statement = statement_at(order[place]);
    const bool is_settled_here = statement.candidate != nullptr
                                     ? statement.candidate->origin.reading != Reading::kPageOrUser
                                     : statement.key.is_revision();
    if (!is_settled_here) continue;
    if (!of_key.empty() && of_key.front().key != statement.key) {
      settler.Settle(of_key);
      of_key.clear();
    }
    of_key.push_back(statement);
  }
  if (!of_key.empty()) settler.Settle(of_key);
  settler.SettleDiffs();
}

}  // namespace mwhist::model
