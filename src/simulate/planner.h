#pragma once

#include <cstdint>
#include <deque>
#include <span>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "model/event.h"
#include "simulate/history.h"
#include "simulate/simulate.h"
#include "simulate/wiki.h"

namespace mwhist::simulate {

struct Occasion {
  const Wiki* wiki = nullptr;
  std::int64_t millis = 0;  // When the event is delivered.
  Editor performer;

  Seconds time() const { return static_cast<Seconds>(millis / 1000); }
};

// An event of the page_change, tags or visibility stream.
struct PageEvent : Occasion {
  Id page = 0;
  std::uint32_t moves = 0;
  Revision revision;
  // On the visibility stream, kVisibilityChange hides the comment and any other kind the text.
  model::PageChange::Kind kind = model::PageChange::Kind::kEdit;
  Revision prior;  // page_change only.
  // Tags only. If false, the event gives a new revision its first tags.
  bool marks_reverted = false;
};

struct UserEvent : Occasion {
  model::UserChange::Kind kind = model::UserChange::Kind::kCreate;
  Id account = 0;
  Seconds registered = 0;
};

// Each stream is in order of delivery.
struct Hour {
  Seconds start = 0;
  std::vector<PageEvent> page_changes;
  std::vector<PageEvent> tags;
  std::vector<PageEvent> visibility;
  std::vector<UserEvent> user_changes;
};

// Decides what happens after the snapshot. Remembers the tip of each page that it has touched.
class Planner {
 public:
  // About how much that takes for a day of scale 1.
  static constexpr std::int64_t kBytesPerDay = std::int64_t{120} << 20;

  Planner(const Scenario& scenario, std::span<const Wiki> wikis);

  Hour NextHour();

 private:
  struct Page {
    const Wiki* wiki = nullptr;
    std::uint32_t rank = 0;
    Id id = 0;
    std::uint32_t moves = 0;
    Revision last;
    Revision before_last;
    bool is_deleted = false;
  };

  // What a wiki has gained since the snapshot, and how its pages are chosen.
  struct Growth {
    Id last_revision = 0;
    std::uint32_t pages = 0;
    Id last_account = 0;
    std::vector<double> class_weights;  // Running sums.
  };

  // Each adds one page_change event, or returns false if it finds no suitable page.
  bool CreatePage();
  bool EditPage();
  bool RevertFreshEdit();
  bool RevertOldEdits();
  bool MovePage();
  bool DeletePage();
  bool UndeletePage();
  bool HideLastComment();

  void ChangeSomePage();
  void HideSomeText();
  void ChangeSomeAccount();

  const Wiki& PickWiki();
  Page& Load(const Wiki& wiki, std::uint32_t rank);
  // These return a page that exists and passes `fits`, or null after a few tries.
  template <typename Test>
  Page* PickAnyPage(Test fits);
  template <typename Test>
  Page* PickOldPage(std::uint32_t shortest, std::uint32_t longest, bool is_young, Test fits);
  template <typename Test>
  Page* PickAmong(const std::vector<Page*>& pages, std::size_t latest, Test fits);

  // Whether the next deletion or revert of old revisions is of a young page.
  bool WantsYoungPage();

  Seconds Now() const { return static_cast<Seconds>(millis_ / 1000); }
  bool IsFromToday(const Revision& revision) const { return revision.time >= today_; }
  Id NextRevision(const Page& page) { return ++growth_[page.wiki->index()].last_revision; }
  Editor AnyEditor(const Page& page);
  Editor AnyAdmin(const Wiki& wiki);
  PageEvent About(const Page& page, const Revision& revision, Editor performer) const;
  void Announce(const Page& page, model::PageChange::Kind kind, Editor performer);
  void Save(Page& page, const Revision& revision, model::PageChange::Kind kind);
  void TagReverted(const Page& page, const Revision& revision);

  Scenario scenario_;
  std::span<const Wiki> wikis_;
  std::vector<double> wiki_weights_;  // Running sums.
  std::vector<Growth> growth_;
  Random random_;
  std::unordered_map<std::uint64_t, Page> pages_;
  std::unordered_set<std::uint64_t> hidden_texts_;

  std::int64_t hours_done_ = 0;
  Seconds today_ = 0;
  std::int64_t millis_ = 0;
  Hour hour_;
  std::vector<Page*> edited_today_;
  std::vector<Page*> created_today_;
  std::vector<Page*> deleted_today_;
  std::deque<UserEvent> unchanged_accounts_;
};

}  // namespace mwhist::simulate
