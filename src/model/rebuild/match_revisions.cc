#include <algorithm>
#include <chrono>
#include <vector>

#include "model/rebuild/title_group.h"

namespace mwhist::model {
namespace {

// A revision is saved just before its entry, and each reads the clock for itself.
constexpr std::chrono::seconds kLongestLogDelay(2);
constexpr int kMostRevisionsTried = 32;

HistoryPosition PositionOf(const GroupRevision* revision) { return {revision->time, revision->id}; }

bool BeginsPage(const GroupRevision& revision) { return revision.parent_id <= 0; }

// Moves, protections and imports leave a minor revision with its parent's content.
bool MayChangeNothing(const TitleGroup& group, const GroupRevision& revision) {
  if (!revision.is_minor || revision.parent_id == 0) return false;
  const GroupRevision* parent = group.Find(revision.parent_id);
  return parent == nullptr || parent->content == revision.content ||
         parent->content == kUnknownContent || revision.content == kUnknownContent;
}

// Entries and their revisions come in the same order, so each search starts after the last match.
class RevisionMatcher {
 public:
  explicit RevisionMatcher(const TitleGroup& group) : group_(group) {
    for (const GroupRevision& revision : group.revisions) {
      if (BeginsPage(revision) || MayChangeNothing(group, revision)) by_time_.push_back(&revision);
    }
    std::ranges::sort(by_time_, {}, PositionOf);
  }

  void Match(GroupEntry& entry) {
    using enum GroupEntry::Kind;
    if (entry.kind == kDelete || entry.kind == kRestore || entry.kind == kMerge) return;
    if (entry.revision_id == 0) {
      entry.revision_id = Search(entry, [&](const GroupRevision& revision) {
        return entry.kind == kCreate ? BeginsPage(revision) && revision.time == entry.time
                                     : MayChangeNothing(group_, revision);
      });
    }
    Pass(entry.revision_id);
    if (entry.kind == kMove && entry.leaves_redirect) {
      entry.redirect_id = Search(entry, BeginsPage);
      Pass(entry.redirect_id);
    }
  }

 private:
  std::int64_t Search(const GroupEntry& entry, auto fits) const {
    const HistoryPosition after = std::max(last_, {entry.time - kLongestLogDelay, 0});
    auto next = std::ranges::upper_bound(by_time_, after, {}, PositionOf);
    for (int tried = 0; next != by_time_.end() && tried < kMostRevisionsTried; ++next, ++tried) {
      const GroupRevision& revision = **next;
      if (revision.time > entry.time) break;
      const bool by_another =
          entry.actor_id && !revision.hides_author && entry.actor_id != revision.author_id;
      if (!by_another && fits(revision)) return revision.id;
    }
    return 0;
  }

  void Pass(std::int64_t id) {
    if (const GroupRevision* revision = group_.Find(id)) last_ = PositionOf(revision);
  }

  const TitleGroup& group_;
  std::vector<const GroupRevision*> by_time_;
  HistoryPosition last_ = {Timestamp::min()};
};

}  // namespace

void MatchRevisions(TitleGroup& group) {
  if (group.entries.empty()) return;
  RevisionMatcher matcher(group);
  for (GroupEntry& entry : group.entries) matcher.Match(entry);
}

}  // namespace mwhist::model
