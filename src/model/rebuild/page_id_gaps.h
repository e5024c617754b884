#pragma once

#include <unordered_map>
#include <unordered_set>

#include "base/external_sorter.h"
#include "model/rebuild/title_group.h"

namespace mwhist::model {

// Pages get their ids in the order of their first revisions. So where two known ids leave room for
// just the pages that began between them, those pages' ids are known too.
class PageIdGaps {
 public:
  explicit PageIdGaps(const SortSpace& space) : starts_(space) {}

  // Requires every page of the wiki.
  void Add(const PageStart& start);
  // The ids of the pages that had none, where they follow.
  std::unordered_map<PageKey, std::int64_t> Fill();

 private:
  ExternalSorter<PageStart> starts_;
  std::unordered_set<std::int64_t> restored_;  // Ids that a restoration may have been first to use.
  bool has_unknown_ = false;
};

}  // namespace mwhist::model
