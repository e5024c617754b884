#pragma once

#include <optional>
#include <tuple>
#include <vector>

#include "base/external_sorter.h"
#include "model/revision.h"

namespace mwhist::model {

struct Verdict {
  Revision revision;
  bool is_revert = false;
  // The first revision with its content.
  HistoryPosition base;
  // The first revert that undid it. For a snapshot row, whose own verdict already speaks for the
  // snapshot's reverts, only events rows count.
  std::optional<HistoryPosition> reverted_by;
};

// The reverts that may span a revision, while a history is walked backwards. It keeps about one for
// each level to which reverts to different contents nest.
class OpenReverts {
 public:
  void Open(const Verdict& revert);
  // Requires revisions from the newest to the oldest.
  std::optional<HistoryPosition> FirstSpanning(const Verdict& verdict);
  void Clear() { stack_.clear(); }

 private:
  struct Revert {
    HistoryPosition position;
    HistoryPosition base;
  };

  void DropOutdone();

  std::vector<Revert> stack_;  // The nearest is last.
};

// The monthly rebuild's identity revert rule, for one page's history of any length, in O(n log n).
class RevertJudge {
 public:
  // It has two sorters.
  explicit RevertJudge(const SortSpace& space) : by_content_(space), newest_first_(space) {}

  // In any order, and all before the first call to Next.
  void Add(const Revision& revision) { by_content_.Add(revision); }
  // From the newest revision to the oldest, and then nothing.
  std::optional<Verdict> Next();
  // Makes it ready for another history.
  void Clear();

 private:
  struct Marked {
    Revision revision;
    HistoryPosition base;
    bool is_revert = false;
  };
  struct ByContent {
    bool operator()(const Revision& a, const Revision& b) const {
      return std::tie(a.content, a.time, a.id) < std::tie(b.content, b.time, b.id);
    }
  };
  struct NewestFirst {
    bool operator()(const Marked& a, const Marked& b) const {
      return a.revision.position() > b.revision.position();
    }
  };

  void MarkReverts();

  ExternalSorter<Revision, ByContent> by_content_;
  ExternalSorter<Marked, NewestFirst> newest_first_;
  bool is_marked_ = false;
  OpenReverts all_;
  OpenReverts from_events_;
};

}  // namespace mwhist::model
