#pragma once

// A seeded choice of one wiki's revisions in the table, and of the ids that the table lacks.

#include <cstdint>
#include <string>
#include <vector>

#include "base/runtime.h"
#include "model/rebuild/records.h"
#include "store/table/history_table.h"

namespace mwhist::load {

struct SampledRevision {
  model::RevisionRecord row;  // With no actor, parent or title.
  // Those that its page has had, its own first. It may now lie under any of them.
  std::vector<model::Title> titles;
};

struct TableSample {
  std::vector<SampledRevision> revisions;  // By id.
  std::vector<std::int64_t> absent_ids;
  // Of the revision with the highest id.
  std::int64_t highest_id = 0;
  Timestamp highest_time;
};

struct SampleChoice {
  std::string wiki;
  std::int64_t size = 0;
  std::int64_t seed = 0;
  std::vector<std::int64_t> looked_up;  // Any that the table lacks is among `absent_ids`.
};

// Half of the revisions are recent ones, and the others of any age.
TableSample SampleTable(const store::HistoryTable& table, const SampleChoice& choice,
                        const Runtime& runtime);

}  // namespace mwhist::load
