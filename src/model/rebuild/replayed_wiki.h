#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <vector>

#include "model/rebuild/title_log.h"

namespace mwhist::model {

struct ReplayedPage;

// Where a revision is during the replay, and what is known of its way.
struct ReplayedRevision {
  GroupRevision* facts = nullptr;
  ReplayedRevision* parent = nullptr;
  const GroupEntry* made_by = nullptr;
  // On the first of a chain of revisions: the first entry that made one of the others.
  const GroupEntry* first_entry = nullptr;
  const ReplayedRevision* last_child = nullptr;

  ReplayedPage* page =
      nullptr;  // Its page, or that which it was deleted from. Null until it is saved.
  bool is_archived = false;
  // When it last passed to a page with another id.
  Timestamp changed_page = Timestamp::min();
  // The page that it was last deleted from under the title where it is deleted today.
  const ReplayedPage* deleted_from = nullptr;
  // The page that it would have instead, had a partial restoration taken other revisions.
  const ReplayedPage* other_page = nullptr;
};

// A page, from its creation or restoration to its deletion.
struct ReplayedPage {
  PageKey key = 0;
  bool is_named = false;  // An entry has given its key.
  bool goes_on = false;   // Its next entry, or the present, finds it still there.
  bool is_deleted = false;
  TitleId title = 0;
  std::int64_t first_revision_id = 0;  // 0 if a restoration made it.
  std::vector<ReplayedRevision*> revisions;
};

struct ReplayedTitle {
  ReplayedPage* page = nullptr;
  std::vector<ReplayedRevision*> archive;
};

// MediaWiki's tables of pages, revisions and deleted revisions, for one group of titles.
class ReplayedWiki {
 public:
  ReplayedTitle& At(TitleId title) { return titles_[title]; }
  // The page with that key, if an entry has named it and it is not deleted.
  ReplayedPage* Named(PageKey key);
  std::deque<ReplayedPage>& pages() { return pages_; }

  ReplayedPage& Create(TitleId title, std::int64_t first_revision_id);
  // Brings the entry's page to its title, if a hidden move must have done so.
  void Fetch(const GroupEntry& entry);
  // The page that an entry found at its title. Makes it, if there is none.
  ReplayedPage& Claim(const GroupEntry& entry);
  void Move(ReplayedPage& page, TitleId target);
  void Delete(TitleId title);
  // Takes away the page that is in another's way. It was deleted or moved with no public entry.
  void Vacate(TitleId title);
  static void Put(ReplayedRevision& revision, ReplayedPage& page, Timestamp time);
  void Archive(ReplayedRevision& revision, ReplayedPage& page);

 private:
  std::map<TitleId, ReplayedTitle> titles_;
  std::deque<ReplayedPage> pages_;
  std::map<PageKey, ReplayedPage*> named_;  // The last page of each key.
};

// Takes out of the title's archive what a restoration most likely brought back.
std::vector<ReplayedRevision*> TakeRestored(ReplayedTitle& title, const GroupEntry& entry,
                                            const ReplayedPage& page, const TitleLog& log);

}  // namespace mwhist::model
