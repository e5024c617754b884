#include "model/rebuild/replayed_wiki.h"

#include <utility>

namespace mwhist::model {

ReplayedPage& ReplayedWiki::Create(TitleId title, std::int64_t first_revision_id) {
  Vacate(title);
  pages_.push_back({.key = PageKeyOfRevision(first_revision_id),
                    .title = title,
                    .first_revision_id = first_revision_id});
  return *(At(title).page = &pages_.back());
}

ReplayedPage* ReplayedWiki::Named(PageKey key) {
  ReplayedPage* page = named_[key];
  return page != nullptr && !page->is_deleted ? page : nullptr;
}

void ReplayedWiki::Fetch(const GroupEntry& entry) {
  ReplayedPage* page = Named(entry.page);
  if (page == nullptr || At(entry.title).page == page) return;
  // A suppression sets the id free for a restoration under another title.
  const bool was_suppressed = entry.kind == GroupEntry::Kind::kRestore &&
                              At(page->title).page == page && !page->revisions.empty() &&
                              page->revisions.back()->facts->is_suppressed;
  was_suppressed ? Delete(page->title) : Move(*page, entry.title);
}

ReplayedPage& ReplayedWiki::Claim(const GroupEntry& entry) {
  ReplayedPage* page = At(entry.title).page;
  const auto is_another = [&] {
    return page->is_named && page->key > 0 && entry.page > 0 && page->key != entry.page;
  };
  if (page == nullptr || is_another()) page = &Create(entry.title, 0);
  if (page->key < 0) page->key = entry.page;
  page->is_named = true;
  return *(named_[entry.page] = page);
}

void ReplayedWiki::Move(ReplayedPage& page, TitleId target) {
  if (At(page.title).page == &page) At(page.title).page = nullptr;
  Vacate(target);
  page.title = target;
  At(target).page = &page;
}

void ReplayedWiki::Delete(TitleId title) {
  ReplayedPage* page = std::exchange(At(title).page, nullptr);
  if (page == nullptr) return;
  page->is_deleted = true;
  for (ReplayedRevision* revision : std::exchange(page->revisions, {})) Archive(*revision, *page);
}

void ReplayedWiki::Vacate(TitleId title) {
  ReplayedPage*& page = At(title).page;
  if (page != nullptr && page->goes_on) page = nullptr;
  Delete(title);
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
