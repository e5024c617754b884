#include <algorithm>
#include <chrono>
#include <cstddef>
#include <ranges>
#include <set>
#include <utility>
#include <vector>

#include "model/rebuild/replayed_wiki.h"

namespace mwhist::model {
namespace {

// Restorations and merges may look at so many revisions. Later ones are passed over, which keeps
// the time linear where one page is deleted and restored without end.
constexpr std::int64_t kStepsPerRecord = 32;
constexpr std::int64_t kFreeSteps = 10'000;

class LogReplay {
 public:
  explicit LogReplay(TitleGroup& group)
      : group_(group),
        log_(group),
        steps_left_(kFreeSteps +
                    (kStepsPerRecord * (std::ssize(group.revisions) + std::ssize(group.entries)))) {
    revisions_.reserve(group.revisions.size());
    for (GroupRevision& revision : group.revisions) {
      revisions_.push_back({&revision});
      if (!revision.is_deleted) live_pages_.insert(revision.page);
    }
    LinkEntries();
    LinkRevisions();
  }

  std::vector<PageStart> Run() {
    for (const GroupEntry& entry : group_.entries) {
      while (next_ < revisions_.size() && ComesBefore(revisions_[next_], entry)) SaveNext(&entry);
      Apply(entry);
    }
    while (next_ < revisions_.size()) SaveNext(nullptr);
    NamePages();
    for (const ReplayedRevision& revision : revisions_) {
      if (revision.facts->is_deleted) Conclude(revision);
    }
    std::vector<PageStart> starts;
    for (const ReplayedPage& page : wiki_.pages())
      starts.push_back({page.first_revision_id, page.key});
    return starts;
  }

 private:
  using enum GroupEntry::Kind;

  ReplayedRevision* Find(std::int64_t id) {
    const GroupRevision* found = group_.Find(id);
    return found == nullptr ? nullptr : &revisions_[found - group_.revisions.data()];
  }

  void LinkEntries() {
    for (const GroupEntry& entry : group_.entries) {
      for (const std::int64_t id : {entry.revision_id, entry.redirect_id}) {
        if (ReplayedRevision* made = Find(id)) made->made_by = &entry;
      }
      if (entry.kind == kImport) LinkImported(entry);
    }
  }

  // What was imported has the ids just before the revision that marks the import.
  void LinkImported(const GroupEntry& entry) {
    const GroupRevision* next = nullptr;
    for (std::int64_t id = entry.revision_id - 1; ReplayedRevision* made = Find(id); --id) {
      const GroupRevision& facts = *made->facts;
      const bool is_of_another =
          next != nullptr && next->parent_id != id && next->title != facts.title;
      if (made->made_by != nullptr || !facts.is_backdated() || is_of_another) break;
      made->made_by = &entry;
      next = &facts;
    }
  }

  void LinkRevisions() {
    for (ReplayedRevision& revision : revisions_ | std::views::reverse) {
      const GroupRevision& facts = *revision.facts;
      if (revision.made_by != nullptr) revision.first_entry = revision.made_by;
      if (facts.parent_id < facts.id) revision.parent = Find(facts.parent_id);
      if (revision.parent == nullptr) continue;
      if (revision.parent->last_child == nullptr) revision.parent->last_child = &revision;
      if (revision.first_entry != nullptr) revision.parent->first_entry = revision.first_entry;
    }
  }

  // The title under which a revision with no parent is saved, if that is before `next`.
  TitleId FirstTitle(const ReplayedRevision& revision, const GroupEntry* next) {
    const GroupRevision& facts = *revision.facts;

    if (revision.first_entry != nullptr) return revision.first_entry->title;
    const bool may_be_here = facts.is_deleted && wiki_.At(facts.title).page != nullptr;
    if (next == nullptr || may_be_here) return facts.title;
    const TitleId title = log_.TitleBefore(*next, facts, steps_left_);
    // A hidden move may be yet to bring the page there.
    const GroupEntry* first = log_.FirstAtTitle(title, *next);
    const ReplayedPage* page =
        first != nullptr && first->title == title ? wiki_.Named(first->page) : nullptr;
    return page != nullptr && facts.is_backdated() ? page->title : title;
  }

  // Times have whole seconds. Within one, a revision is saved as soon as it can have been.
  bool ComesBefore(const ReplayedRevision& revision, const GroupEntry& entry) {
    const GroupRevision& facts = *revision.facts;
    if (revision.made_by != nullptr) return revision.made_by < &entry;
    if (facts.id < entry.revision_id) return true;
    if (revision.parent != nullptr) {
      return facts.time < entry.time || (facts.time == entry.time && !revision.parent->is_archived);
    }
    if (facts.saved > entry.time) return false;
    if ((facts.is_backdated() ? facts.saved_by : facts.time) < entry.time) return true;
    const TitleId title = FirstTitle(revision, &entry);
    const bool is_entrys_title = title == entry.title;
    if (wiki_.At(title).page == nullptr) return !is_entrys_title || entry.kind != kCreate;
    const bool waits = is_entrys_title && entry.kind == kDelete && IsAfterDeletion(facts, entry);
    return facts.is_backdated() && !waits;
  }

  // Whether an import with no entry made a new page after this deletion.
  bool IsAfterDeletion(const GroupRevision& imported, const GroupEntry& deletion) const {
    const GroupEntry* next = log_.NextAtTitle(deletion);
    if (next == nullptr) return !imported.is_deleted;
    const bool makes_page = next->kind == kCreate || next->kind == kRestore ||
                            next->kind == kImport ||
                            (next->kind == kMove && next->target == deletion.title);
    return !makes_page;
  }

  void SaveNext(const GroupEntry* next) {
    ReplayedRevision& revision = revisions_[next_++];
    const GroupRevision& facts = *revision.facts;
    if (revision.parent == nullptr) {
      const TitleId title = FirstTitle(revision, next);
      ReplayedPage* page = wiki_.At(title).page;
      const bool is_imported =
          revision.made_by != nullptr ? revision.made_by->kind == kImport : facts.is_backdated();
      if (page == nullptr || (facts.parent_id == 0 && !is_imported)) {
        page = &wiki_.Create(title, facts.id);
      }
      return ReplayedWiki::Put(revision, *page, facts.time);
    }
    // A parent is on its child's page when the child is saved.
    ReplayedPage& parents = *revision.parent->page;
    ReplayedPage* page = revision.parent->is_archived ? wiki_.At(parents.title).page : &parents;
    if (page == nullptr) return wiki_.Archive(revision, parents);
    ReplayedWiki::Put(revision, *page, facts.time);
  }

  void SaveThrough(std::int64_t id, const GroupEntry& entry) {
    while (next_ < revisions_.size() && revisions_[next_].facts->id <= id) SaveNext(&entry);
  }

  void Apply(const GroupEntry& entry) {
    wiki_.Fetch(entry);
    if (entry.kind == kRestore) return Restore(entry);
    if (entry.kind == kCreate || (entry.kind == kImport && IsAnotherPage(entry)))
      wiki_.Vacate(entry.title);
    SaveThrough(entry.revision_id, entry);
    // A title can be protected against creation.
    if (entry.kind == kProtect && wiki_.At(entry.title).page == nullptr) return;
    ReplayedPage& page = Claim(entry);
    if (entry.kind == kDelete) wiki_.Delete(entry.title);
    if (entry.kind == kMerge) Merge(page, entry);
    if (entry.kind == kMove) {
      wiki_.Move(page, entry.target);
      SaveThrough(entry.redirect_id, entry);
    }
  }

  ReplayedPage& Claim(const GroupEntry& entry) {
    ReplayedPage& page = wiki_.Claim(entry);
    const GroupEntry* next = log_.NextOfPage(entry);
    const TitleId title = entry.kind == kMove ? entry.target : entry.title;
    page.goes_on = next != nullptr ? next->kind != kRestore || next->title != title
                                   : live_pages_.contains(page.key);
    return page;
  }

  bool IsAnotherPage(const GroupEntry& entry) {
    const ReplayedPage* page = wiki_.At(entry.title).page;
    return page != nullptr && page->key > 0 && entry.page > 0 && page->key != entry.page;
  }

  bool MayHandle(const std::vector<ReplayedRevision*>& revisions) {
    steps_left_ -= std::ssize(revisions);
    return steps_left_ >= 0;
  }

  void Restore(const GroupEntry& entry) {
    ReplayedTitle& title = wiki_.At(entry.title);
    if (entry.restored_count == 0 || !MayHandle(title.archive)) return;
    const auto is_own = [&](const ReplayedRevision* one) { return one->page->key == entry.page; };
    const bool lacks_some = entry.restored_count > std::ssize(title.archive);
    if (title.page != nullptr && !title.page->is_named &&
        std::ranges::any_of(title.archive, is_own)) {
      wiki_.Delete(entry.title);
    } else if (title.page != nullptr && title.archive.empty() && lacks_some) {
      // The page was suppressed, and this brings it back.
      Claim(entry);
      wiki_.Delete(entry.title);
    }
    ReplayedPage& page = Claim(entry);
    for (ReplayedRevision* revision : TakeRestored(title, entry, page, log_)) {
      ReplayedWiki::Put(*revision, page, entry.time);
    }
  }

  void Merge(ReplayedPage& source, const GroupEntry& entry) {
    ReplayedPage* target = wiki_.At(entry.target).page;
    if (target == nullptr || target == &source || source.revisions.empty() ||
        !MayHandle(source.revisions) || !MayHandle(target->revisions)) {
      return;
    }
    Timestamp until = entry.until.value_or(entry.time);
    for (const ReplayedRevision* one : target->revisions) until = std::min(until, one->facts->time);
    // The redirect that a merge leaves may have the very time up to which it reaches.
    const ReplayedRevision* newest = std::ranges::max(source.revisions, {}, [](const auto* one) {
      return HistoryPosition{one->facts->time, one->facts->id};
    });
    for (ReplayedRevision* revision : std::exchange(source.revisions, {})) {
      const bool stays = revision->facts->time > until ||
                         (revision == newest && revision->facts->time >= entry.time);
      ReplayedWiki::Put(*revision, stays ? source : *target, entry.time);
    }
  }

  // A page that no entry names has the id on which its revisions are, or were seen.
  void NamePages() {
    for (const ReplayedRevision& revision : revisions_ | std::views::reverse) {
      const GroupRevision& facts = *revision.facts;
      const bool is_on_it = facts.is_deleted ? HasFreshHint(revision) : !revision.is_archived;
      if (is_on_it && revision.page->key < 0) revision.page->key = facts.page;
    }
  }

  static bool HasFreshHint(const ReplayedRevision& revision) {
    const GroupRevision& facts = *revision.facts;
    return facts.page != 0 &&
           revision.changed_page < std::chrono::floor<std::chrono::seconds>(facts.seen_on_page);
  }

  void Conclude(const ReplayedRevision& revision) const {
    GroupRevision& facts = *revision.facts;
    if (HasFreshHint(revision)) return;
    const ReplayedPage* page = revision.page;
    const bool fits = page->title == facts.title && (revision.is_archived || facts.is_suppressed);
    if (!fits && revision.deleted_from != nullptr) page = revision.deleted_from;
    facts.page = page->key;
    facts.is_in_doubt = revision.other_page != nullptr && revision.other_page->key != page->key;
    if (fits || revision.deleted_from != nullptr || facts.is_suppressed) return;
    // The replay has lost its way.
    const auto deletions = log_.DeletionsOf(facts);
    if (deletions.empty()) return;
    facts.page = deletions.back()->page;
    facts.is_in_doubt = deletions.size() > 1;
  }

  TitleGroup& group_;
  TitleLog log_;
  std::set<PageKey> live_pages_;
  std::vector<ReplayedRevision> revisions_;  // As in the group.
  std::size_t next_ = 0;                     // The first that is not saved yet.
  ReplayedWiki wiki_;
  std::int64_t steps_left_;
};

}  // namespace

std::vector<PageStart> ReplayLog(TitleGroup& group) { return LogReplay(group).Run(); }

}  // namespace mwhist::model
