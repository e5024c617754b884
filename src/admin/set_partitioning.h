#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "iceberg/actions/clauses.h"
#include "iceberg/table/table.h"
#include "store/table/workspace.h"

namespace mwhist::admin {

struct PartitioningChange {
  // As FormatPartitioning spells them.
  std::string before;
  std::string after;
  int spec_id = 0;
};

// Partitions the files written from now on by these terms, or with none not at all. Existing files
// keep their layout, and stay readable, until they are rewritten.
PartitioningChange SetPartitioning(const store::Workspace& workspace,
                                   const std::vector<iceberg::Term>& terms, bool dry_run);

// Throws a usage error for a history table or its companion, whose layout the daily job relies on.
// `action` is such as `migrate into`.
void RefuseHistoryTable(const iceberg::Table& table, std::string_view action);

}  // namespace mwhist::admin
