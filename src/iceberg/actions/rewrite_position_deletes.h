#pragma once

#include <optional>
#include <vector>

#include "base/runtime.h"
#include "iceberg/actions/file_swap.h"
#include "iceberg/actions/rewrite_options.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

struct DeleteRewritePlan {
  // The groups of each commit. A group holds the data files of one partition whose deletes are
  // spread over several delete files, or lie in one that may be shared.
  std::vector<std::vector<FileGroup>> commits;
  std::vector<DataFilePtr> dangling_deletes;
};

// Chooses the partitions of `main` with enough such delete files, by number or by size. Delete
// files that apply to no data file are always dropped.
DeleteRewritePlan PlanDeleteRewrite(const Table& table, const RewriteOptions& options,
                                    const Runtime& runtime);

// Leaves each planned data file with one delete file of its own, at most, and drops the positions
// of dead data files. Returns nothing if another writer has changed one of the files: plan again.
std::optional<SwapReport> RewritePositionDeletes(Table& table, const DeleteRewritePlan& plan,
                                                 const Runtime& runtime);

}  // namespace mwhist::iceberg
