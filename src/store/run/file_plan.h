#pragma once

#include <vector>

#include "store/run/pending_row.h"
#include "store/table/pending_snapshot.h"

namespace mwhist::store {

// A data file to write.
struct PlannedFile {
  std::vector<const PendingRow*> rows;  // Of one month, in the table's order.
  // Small files of that month whose rows join these.
  std::vector<iceberg::ScanTask> absorbed;
};

// Divides rows into files, the largest first. A busy day gets files of its own, whose tight time
// bounds later fetches can skip by. With `fold`, the other files absorb their month's small ones,
// so that patch files do not pile up. Requires each wiki's rows in order, and the wikis too.
std::vector<PlannedFile> PlanFiles(const std::vector<std::vector<PendingRow>>& wikis,
                                   const PendingSnapshot& snapshot, bool fold);

}  // namespace mwhist::store
