#pragma once

#include <cstdint>

#include "model/row.h"
#include "model/state.h"

namespace mwhist::model {

// A row as the rebuild gives it: in the snapshot's spelling, with no stamp.
struct RebuiltRow {
  Row row;
  // Of a page or user row: the entry of the wiki's log behind it, and the revision that was made
  // with it. 0 where there is none, or it is unknown.
  std::int64_t log_id = 0;
  std::int64_t revision_id = 0;
  PresentDay present;
};

}  // namespace mwhist::model
