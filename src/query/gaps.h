#pragma once

// What the events rows show to be missing: their parents, and the revision ids that they skip.
//
// Ids are expected without a break from the baseline's highest on, or with no baseline from the
// lowest that is dated since the events began. A lower id is a missing parent only if the wiki has
// a baseline, and the baselines are small enough to search.

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/runtime.h"
#include "store/table/history_table.h"

namespace mwhist::query {

// For those of the wikis that have events revisions. `log_ids` is left at 0.
std::map<std::string, store::Gaps> CountGaps(const store::HistoryTable& table,
                                             const store::Wikis& wikis, const Runtime& runtime);

struct MissingIds {
  std::vector<std::int64_t> ids;  // Ascending.
  // The `after_id` with which to go on. It is the one given if there was nothing to look at.
  std::int64_t looked_until = 0;
};

// At most so many of the ids skipped above `after_id`, and the missing parents of the events
// revisions above it.
MissingIds MissingRevisions(const store::HistoryTable& table, std::string_view wiki,
                            std::int64_t after_id, std::size_t most, const Runtime& runtime);

}  // namespace mwhist::query
