#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/runtime.h"
#include "iceberg/actions/file_swap.h"
#include "iceberg/actions/rewrite_options.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

struct DataRewritePlan {
  // The groups of each commit. A group holds files of one partition, or of other specs than the
  // output's.
  std::vector<std::vector<FileGroup>> commits;
  std::vector<DataFilePtr> dangling_deletes;
  SortOrder order;  // With no fields, it bin-packs.
  int spec_id = 0;
  std::int64_t target_file_bytes = 0;
  std::int64_t max_concurrent_groups = 1;
  std::optional<std::int64_t> sequence_number;  // For the new files.
};

// Chooses files of `main` as Spark does, but leaves alone a group that would come out in as many
// files, with no deletes to fold in. So a second run finds nothing to do.
DataRewritePlan PlanDataRewrite(const Table& table, const DataRewriteOptions& options,
                                const Runtime& runtime);

// Writes the live rows of the planned files anew. Returns nothing if another writer has replaced
// one of them, or changed its deletes: plan again. With partial progress, earlier commits then
// stay.
std::optional<SwapReport> RewriteDataFiles(Table& table, const DataRewritePlan& plan,
                                           const Runtime& runtime);

}  // namespace mwhist::iceberg
