#include "model/rebuild/replayed_wiki.h"

#include <algorithm>
#include <utility>

namespace mwhist::model {

const GroupEntry* ReplayedTitle::RestorationAfter(const GroupEntry& entry) const {
  const auto next = std::ranges::upper_bound(restorations, &entry);
  return next == restorations.end() ? nullptr : *next;
}

ReplayedPage& ReplayedWiki::Create(TitleId title, std::int64_t first_revision_id) {
  Delete(title);
  pages_.push_back({.key = PageKeyOfRevision(first_revision_id),
                    .title = title,
                    .first_revision_id = first_revision_id});
  return *(At(title).page = &pages_.back());
}

ReplayedPage& ReplayedWiki::Claim(const GroupEntry& entry) {
  ReplayedPage*& named = named_[entry.page];
  if (named != nullptr && named->key == entry.page && named->title != entry.title &&
      At(named->title).page == named) {
    // A restoration takes an id only while no page has it.
    entry.kind == GroupEntry::Kind::kRestore ? Delete(named->title) : Move(*named, entry.title);
  }
  ReplayedPage* page = At(entry.title).page;
  const auto is_another = [&] {
    return page->is_named && page->key > 0 && entry.page > 0 && page->key != entry.page;
  };
  if (page == nullptr || is_another()) page = &Create(entry.title, 0);
  if (page->key < 0) page->key = entry.page;
  page->is_named = true;
  return *(named = page);
}

void ReplayedWiki::Move(ReplayedPage& page, TitleId target) {
  At(page.title).page = nullptr;
  Delete(target);
  page.title = target;
  At(target).page = &page;
}

void ReplayedWiki::Delete(TitleId title) {
  ReplayedPage* page = std::exchange(At(title).page, nullptr);
  if (page == nullptr) return;
  for (ReplayedRevision* revision : std::exchange(page->revisions, {})) Archive(*revision, *page);
}

void ReplayedWiki::Put(ReplayedRevision& revision, ReplayedPage& page, Timestamp time) {
  if (revision.page != nullptr && revision.page->key != page.key) revision.changed_page = time;
  revision.page = &page;
  revision.is_archived = false;
  page.revisions.push_back(&revision);
}

void ReplayedWiki::Archive(ReplayedRevision& revision, ReplayedPage& page) {
  revision.page = &page;
  revision.is_archived = true;
  if (revision.facts->title == page.title) revision.deleted_from = &page;
  At(page.title).archive.push_back(&revision);
}

}  // namespace mwhist::model
