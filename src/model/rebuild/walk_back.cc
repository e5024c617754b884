#include <algorithm>
#include <map>
#include <optional>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include "model/rebuild/title_group.h"

namespace mwhist::model {
namespace {

class BackwardWalk {
 public:
  explicit BackwardWalk(const TitleGroup& group) {
    // A page's last revision was read last, so it has the newest title.
    std::set<PageKey> placed;
    for (const GroupRevision& revision : group.revisions | std::views::reverse) {
      if (revision.is_deleted) continue;
      if (placed.insert(revision.page).second) {
        holders_.try_emplace(revision.title, Holder{revision.page});
      }
      edits_.emplace(revision.page, revision.time);
    }
  }

  void Undo(GroupEntry& entry) {
    using enum GroupEntry::Kind;
    Holder holder = std::exchange(holders_[entry.kind == kMove ? entry.target : entry.title], {});
    if (entry.kind == kRestore || entry.kind == kMerge) holder.may_lack_edits = true;
    if ((entry.kind == kDelete ? !CameBack(holder, entry) : IsNewer(holder, entry)) ||
        (entry.page != 0 && entry.page != holder.page))
      holder = {};
    if (holder.page == 0) holder.page = entry.page != 0 ? entry.page : PageKeyOfEntry(entry.id);
    if (entry.page == 0) {
      entry.page = holder.page;
      if (entry.kind == kDelete || !holder.guesses.empty()) holder.guesses.push_back(&entry);
    }
    if (entry.kind == kCreate) return CheckGuesses(holder, entry);
    if (entry.kind == kRestore) holder.restored = entry.time;
    if (entry.kind == kDelete || entry.kind == kMove) holder.restored.reset();
    holders_[entry.title] = std::move(holder);
  }

 private:
  struct Holder {
    PageKey page = 0;
    std::optional<Timestamp> restored;
    bool may_lack_edits = false;  // Its first revisions may be elsewhere today.
    // The entries that have this page only if the restoration after them brought it back.
    std::vector<GroupEntry*> guesses;
  };

  // As is the redirect that a hidden move has left.
  bool IsNewer(const Holder& holder, const GroupEntry& entry) const {
    const auto first = edits_.lower_bound({holder.page, Timestamp::min()});
    return !holder.may_lack_edits && first != edits_.end() && first->first == holder.page &&
           first->second > entry.time;
  }

  // A restoration gives a page its old id back, unless a newer page was made in the meantime.
  bool CameBack(const Holder& holder, const GroupEntry& deletion) const {
    const auto edit = edits_.upper_bound({holder.page, deletion.time});
    return holder.restored &&
           (edit == edits_.end() || *edit >= std::pair(holder.page, *holder.restored));
  }

  // If the restored page lacks the revision of this creation, it is an older page of the title.
  void CheckGuesses(const Holder& holder, const GroupEntry& creation) const {
    if (edits_.contains({holder.page, creation.time})) return;
    for (GroupEntry* entry : holder.guesses) entry->page = PageKeyOfEntry(creation.id);
  }

  std::map<TitleId, Holder> holders_;
  std::set<std::pair<PageKey, Timestamp>> edits_;
};

}  // namespace

void WalkBack(TitleGroup& group) {
  if (!std::ranges::contains(group.entries, 0, &GroupEntry::page)) return;
  BackwardWalk walk(group);
  for (GroupEntry& entry : group.entries | std::views::reverse) walk.Undo(entry);
}

}  // namespace mwhist::model
