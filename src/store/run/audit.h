#pragma once

#include <cstdint>
#include <span>

#include "iceberg/table/table.h"

namespace mwhist::store {

struct AuditRequest {
  iceberg::SnapshotId snapshot = 0;
  std::span<const iceberg::ScanTask> parent_files;
  // How many more rows than its parent the run says that it has. May be negative.
  std::int64_t growth = 0;
  // A reconcile's new files, whose keys were found unique while they were written. Only a run that
  // has some may remove rows other than page and user readings.
  std::span<const iceberg::DataFilePtr> baseline_files;
};

// Reads back what a snapshot changed, as any reader would find it, and without the revision index.
// Throws unless:
// - each new file can be read, and has the rows that its manifest says;
// - each new delete file deletes as many rows as it says, and no deleted row is back;
// - the rows add up;
// - each key that lost a row has a new one, unless it is that of a page or user reading, and no key
//   has two. Among old rows, a new key is looked for on its own page and at its own time.
void Audit(const iceberg::Table& table, const AuditRequest& request, const Runtime& runtime);

}  // namespace mwhist::store
