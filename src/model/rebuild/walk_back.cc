#include <algorithm>
#include <map>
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
      if (revision.parent_id <= 0) beginnings_.emplace(revision.page, revision.time);
    }
  }

  void Undo(GroupEntry& entry) {
    using enum GroupEntry::Kind;
    Holder holder = std::exchange(holders_[entry.kind == kMove ? entry.target : entry.title], {});
    // A restoration gives a page its old id back. Any other page at the title is a newer one.
    const bool is_newer = entry.kind == kDelete && !holder.was_restored;
    if (is_newer || (entry.page != 0 && entry.page != holder.page)) holder = {};
    if (holder.page == 0) holder.page = entry.page != 0 ? entry.page : PageKeyOfEntry(entry.id);
    if (entry.page == 0) {
      entry.page = holder.page;
      if (entry.kind == kDelete || !holder.guesses.empty()) holder.guesses.push_back(&entry);
    }
    if (entry.kind == kCreate) return CheckGuesses(holder, entry);
    if (entry.kind == kRestore) holder.was_restored = true;
    if (entry.kind == kDelete || entry.kind == kMove) holder.was_restored = false;
    holders_[entry.title] = std::move(holder);
  }

 private:
  struct Holder {
    PageKey page = 0;
    bool was_restored = false;
    // The entries that have this page only if the restoration after them brought it back.
    std::vector<GroupEntry*> guesses;
  };

  // If the restored page lacks the revision of this creation, it is an older page of the title.
  void CheckGuesses(const Holder& holder, const GroupEntry& creation) const {
    if (beginnings_.contains({holder.page, creation.time})) return;
    for (GroupEntry* entry : holder.guesses) entry->page = PageKeyOfEntry(creation.id);
  }

  std::map<TitleId, Holder> holders_;
  std::set<std::pair<PageKey, Timestamp>> beginnings_;
};

}  // namespace

void WalkBack(TitleGroup& group) {
  if (!std::ranges::contains(group.entries, 0, &GroupEntry::page)) return;
  BackwardWalk walk(group);
  for (GroupEntry& entry : group.entries | std::views::reverse) walk.Undo(entry);
}

}  // namespace mwhist::model
