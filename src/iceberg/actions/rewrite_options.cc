#include "iceberg/actions/rewrite_options.h"

#include <algorithm>
#include <array>
#include <utility>

namespace mwhist::iceberg {

std::vector<ScanTask> TasksOf(const std::vector<FileGroup>& groups) {
  std::vector<ScanTask> tasks;
  for (const FileGroup& group : groups)
    tasks.insert(tasks.end(), group.tasks.begin(), group.tasks.end());
  return tasks;
}

std::vector<std::vector<FileGroup>> DealToCommits(std::vector<FileGroup> groups,
                                                  const RewriteOptions& options) {
  std::ranges::stable_sort(groups, {}, [&](const FileGroup& group) {
    const std::array<std::int64_t, 5> by_job_order = {0, group.bytes, -group.bytes, group.files,
                                                      -group.files};
    return by_job_order.at(std::to_underlying(options.job_order));
  });
  const std::int64_t count = std::ssize(groups);
  std::vector<std::vector<FileGroup>> commits(
      std::min(options.partial_progress ? options.max_commits : 1, count));
  for (std::int64_t i = 0; i < count; ++i) {
    commits[i * std::ssize(commits) / count].push_back(std::move(groups[i]));
  }
  return commits;
}

}  // namespace mwhist::iceberg
