#pragma once

#include <cstdint>
#include <unordered_set>

#include "model/rebuild/records.h"

namespace mwhist::sources::xml {

// Tells a history from an export of each page's current revision, by the first revisions.
class HistorySample {
 public:
  void Add(const model::RevisionRecord& revision);

  // Whether it shows edits to have been made, and lacks most of the revisions that they replaced.
  bool IsCurrentOnly() const;

 private:
  std::unordered_set<std::int64_t> revisions_;
  std::unordered_set<std::int64_t> pages_;
  std::int64_t with_parent_ = 0;
  std::int64_t last_revision_ = 0;
  std::int64_t last_page_ = 0;
};

}  // namespace mwhist::sources::xml
