#pragma once

// Checks that read a snapshot's rows.

#include <arrow/type_fwd.h>

#include <functional>
#include <span>

#include "base/runtime.h"
#include "iceberg/actions/verify/findings.h"
#include "iceberg/parquet/projection.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

// Compares the file's rows with the counts, bounds and partition that its manifest gives, showing
// each batch to `visit`. Returns whether it could be read.
bool CheckRows(const Table& table, const DataFilePtr& file, const Projection& projection,
               Findings& findings, const std::function<void(const arrow::RecordBatch&)>& visit);

// `tasks` has all of the snapshot's data files.
void CheckDeletes(const Table& table, std::span<const ScanTask> tasks,
                  std::span<const DataFilePtr> deletes, Findings& findings, const Runtime& runtime);

}  // namespace mwhist::iceberg
