#pragma once

#include <optional>
#include <string_view>

#include "base/runtime.h"
#include "base/time.h"
#include "iceberg/actions/row_removal.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

// Finds the rows of `main` whose time is before `cutoff`; for a date, whose whole day is. Rows with
// no time stay. An empty `column` is the one date or timestamp that the table is partitioned by.
RowRemovalPlan PlanOldRowDeletion(const Table& table, std::string_view column, Timestamp cutoff,
                                  const Runtime& runtime);

// Drops whole files where it can, and copies the rest of the others. The old files stay on disk
// until their snapshots expire. Returns nothing if another writer has changed one of them: plan
// again.
std::optional<SwapReport> DeleteOlderRows(Table& table, const RowRemovalPlan& plan,
                                          const Runtime& runtime);

}  // namespace mwhist::iceberg
