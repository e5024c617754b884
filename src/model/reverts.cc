#include "model/reverts.h"

#include <algorithm>
#include <ranges>

namespace mwhist::model {

void OpenReverts::Open(const Verdict& revert) {
  if (stack_.size() == stack_.capacity()) {
    DropOutdone();
    stack_.reserve(2 * stack_.size());
  }
  stack_.push_back({revert.revision.position(), revert.base});
}

// A revert can never be the first to span a revision if a nearer one has its content, or if two
// nearer ones with different contents both reach further back.
void OpenReverts::DropOutdone() {
  constexpr HistoryPosition kNone = {.time = Timestamp::max()};
  HistoryPosition furthest = kNone;
  HistoryPosition second = kNone;
  auto kept = stack_.end();
  for (const Revert revert : stack_ | std::views::reverse) {
    if (revert.base >= second || revert.base == furthest) continue;
    second = std::max(revert.base, furthest);
    furthest = std::min(revert.base, furthest);
    *--kept = revert;
  }
  stack_.erase(stack_.begin(), kept);
}

std::optional<HistoryPosition> OpenReverts::FirstSpanning(const Verdict& verdict) {
  const auto closed = [&](const Revert& revert) {
    return revert.base >= verdict.revision.position();
  };
  const auto own_group = [&](const Revert& revert) {
    return verdict.is_revert && revert.base == verdict.base;
  };
  const auto top = [&] {
    return stack_.empty() ? std::nullopt : std::optional(stack_.back().position);
  };
  while (!stack_.empty() && closed(stack_.back())) stack_.pop_back();
  if (stack_.empty() || !own_group(stack_.back())) return top();
  // A revert is not reverted by its own group. The group's nearest revert stands for the rest.
  const Revert nearest = stack_.back();
  while (!stack_.empty() && (closed(stack_.back()) || own_group(stack_.back()))) stack_.pop_back();
  const std::optional<HistoryPosition> other = top();
  stack_.push_back(nearest);
  return other;
}

void RevertJudge::MarkReverts() {
  Marked previous;
  for (; by_content_.Peek() != nullptr; by_content_.Pop()) {
    const Revision& revision = by_content_.Peek()->key;
    if (revision.content != kUnknownContent && revision.content == previous.revision.content) {
      previous = {revision, previous.base, IsRevert(revision, previous.revision.id)};
    } else {
      previous = {revision, revision.position()};
    }
    newest_first_.Add(previous);
  }
  is_marked_ = true;
}

std::optional<Verdict> RevertJudge::Next() {
  if (!is_marked_) MarkReverts();
  if (newest_first_.Peek() == nullptr) return std::nullopt;
  const Marked& marked = newest_first_.Peek()->key;
  Verdict verdict = {marked.revision, marked.is_revert, marked.base};
  newest_first_.Pop();

  const bool from_snapshot = verdict.revision.from_snapshot;
  verdict.reverted_by = (from_snapshot ? from_events_ : all_).FirstSpanning(verdict);
  if (verdict.is_revert) all_.Open(verdict);
  if (verdict.is_revert && !from_snapshot) from_events_.Open(verdict);
  return verdict;
}

void RevertJudge::Clear() {
  by_content_.Clear();
  newest_first_.Clear();
  is_marked_ = false;
  all_.Clear();
  from_events_.Clear();
}

}  // namespace mwhist::model
