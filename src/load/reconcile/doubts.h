#pragma once

// What a snapshot itself shows of rows that it lacks.

#include <string>
#include <string_view>
#include <vector>

#include "base/period.h"
#include "sources/baseline.h"
#include "store/index/revision_index.h"

namespace mwhist::load {

struct Doubt {
  Period period;
  std::string reason;
};

// Where the wiki's rows stop long before its rate allows, and where many of its revisions' parents
// would be. `index` holds the snapshot.
std::vector<Doubt> FindDoubts(const store::RevisionIndex& index, std::string_view wiki,
                              const sources::WikiExtent& extent, Timestamp end);

}  // namespace mwhist::load
