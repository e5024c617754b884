#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "iceberg/spec/data_file.h"
#include "iceberg/spec/filter.h"
#include "iceberg/spec/partition.h"

namespace mwhist::iceberg {

enum class JobOrder : std::uint8_t { kNone, kBytesAsc, kBytesDesc, kFilesAsc, kFilesDesc };

// What the rewrites of data and delete files share. The defaults are those of Spark's procedures.
struct RewriteOptions {
  // Selects whole files; for delete files, whole partitions. See ParseFilter.
  Filter where;
  // Unset, it is the table's. The least and the greatest are then 75% and 180% of it.
  std::optional<std::int64_t> target_file_bytes;
  std::optional<std::int64_t> min_file_bytes;
  std::optional<std::int64_t> max_file_bytes;
  std::int64_t min_input_files = 5;
  bool rewrite_all = false;
  std::int64_t max_group_bytes = std::int64_t{100} << 30;
  std::int64_t max_concurrent_groups = 5;
  // Commits up to `max_commits` times along the way, rather than once at the end.
  bool partial_progress = false;
  std::int64_t max_commits = 10;
  JobOrder job_order = JobOrder::kNone;
};

enum class RewriteStrategy : std::uint8_t { kBinPack, kSort };

struct DataRewriteOptions : RewriteOptions {
  // Unset, it sorts if there is a sort order, here or in the table.
  std::optional<RewriteStrategy> strategy;
  std::optional<SortOrder> sort_order;  // See ParseSortOrder.
  std::int64_t delete_file_threshold = std::numeric_limits<std::int32_t>::max();
  double delete_ratio_threshold = 0.3;
  bool use_starting_sequence_number = true;
  bool remove_dangling_deletes = false;
  std::optional<int> output_spec_id;
};

// Files that are rewritten together, and committed together.
struct FileGroup {
  std::vector<ScanTask> tasks;
  // Of the files to be rewritten.
  std::int64_t files = 0;
  std::int64_t bytes = 0;
};

std::vector<ScanTask> TasksOf(const std::vector<FileGroup>& groups);

// Puts the groups in their job order, and deals them to the commits that the options allow.
std::vector<std::vector<FileGroup>> DealToCommits(std::vector<FileGroup> groups,
                                                  const RewriteOptions& options);

}  // namespace mwhist::iceberg
