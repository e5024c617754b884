#pragma once

// The unit of work in rewriting data files. Threads run it on one machine, and executors on many.

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string_view>
#include <vector>

#include "iceberg/table/table.h"

namespace mwhist::iceberg {

struct RewriteTask {
  std::span<const ScanTask> inputs;
  // If not, the inputs must be of one partition of the output's spec, and keep their order.
  bool sorts = false;
  SortOrder order;
  int spec_id = 0;
  std::int64_t target_file_bytes = 0;
};

// Writes the inputs' live rows to new files. It commits and deletes nothing, so it can be repeated.
std::vector<DataFilePtr> RunRewriteTask(const Table& table, const RewriteTask& task,
                                        const Runtime& runtime);

// The same for many tasks, on the runtime's cluster.
std::vector<DataFilePtr> RewriteOnCluster(const Table& table, std::span<const RewriteTask> tasks,
                                          const Runtime& runtime);

inline constexpr std::string_view kRewriteTask = "rewrite";
nlohmann::json AnswerRewriteTask(const Table& table, const nlohmann::json& task,
                                 const Runtime& runtime);

}  // namespace mwhist::iceberg
