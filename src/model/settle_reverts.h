#pragma once

#include <cstdint>
#include <vector>

#include "model/planner.h"
#include "model/reverts.h"

namespace mwhist::model {

// The revisions that candidates add to one page and take from it. Both lists are in order of id.
struct PageEdits {
  std::int64_t page_id = 0;
  std::vector<Change*> arrivals;
  std::vector<const Change*> departures;
  // The patch log has a kJoinedPage for it, so its snapshot rows are judged like any others.
  bool is_joined = false;
  Timestamp last_delivery;  // Of whatever moved stored revisions.

  // Null if it is none.
  Change* Arrival(std::int64_t revision_id) const;
  bool Departs(std::int64_t revision_id) const;
};

// A stored revision, and the page that it will be on.
struct RevisionOnPage {
  std::int64_t page_id = 0;
  Revision revision;

  friend bool operator<(const RevisionOnPage& a, const RevisionOnPage& b) {
    return a.page_id < b.page_id;
  }
};

// Gives one page after another its revert columns. Its memory grows with the page's edits, and not
// with its history.
class RevertSettler {
 public:
  explicit RevertSettler(Planner& planner);

  void Settle(const PageEdits& page);
  // For a page that stored revisions may have joined or left. It takes all those of the page from
  // the front of `stored`.
  void SettleAfresh(const PageEdits& page, ExternalSorter<RevisionOnPage>& stored);

 private:
  void Start(const PageEdits& page);
  Revision AsJudged(Revision stored) const;
  bool HasOwnVerdict(const Revision& stored);
  void SettleAppended();
  bool AddEndsOfContents();
  void SettleRevertedSince(Timestamp since);
  bool IsEventsRevert(const Revision& stored);
  void SettleRewritten();
  void AddArrivals();
  void Record(const Verdict& verdict, std::optional<Place> stored = {});

  Planner& planner_;
  WikiPast& past_;

  const PageEdits* page_ = nullptr;
  HistoryPosition earliest_;  // Of the page's edits.
  Timestamp last_delivery_;
  // The history without the edits, and with them.
  RevertJudge before_;
  RevertJudge after_;
  std::vector<ContentId> contents_;
};

}  // namespace mwhist::model
