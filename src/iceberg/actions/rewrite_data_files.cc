#include "iceberg/actions/rewrite_data_files.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "base/parallel.h"
#include "iceberg/actions/tasks/rewrite.h"
#include "iceberg/parquet/rolling_writer.h"

namespace mwhist::iceberg {
namespace {

// A bin-packed group is cut into lanes of about this many files, each written by one thread. Fewer
// would leave the files' sizes to the estimate that the cut is made by.
constexpr std::int64_t kFilesPerLane = 2;

// Files that one task rewrites: a group, or a lane of one.
struct Job {
  RewriteTask task;
  std::int64_t bytes = 0;
};

class Rewriter {
 public:
  Rewriter(Table table, const DataRewritePlan& plan, const Runtime& runtime)
      : table_(std::move(table)), plan_(plan), runtime_(runtime) {}

  void Rewrite(const std::vector<FileGroup>& groups, FileSwap& swap) const {
    if (swap.is_dry_run()) {
      for (const FileGroup& group : groups) Estimate(group, swap);
      return;
    }
    std::vector<Job> jobs;
    std::int64_t bytes = 0;
    for (const FileGroup& group : groups) {
      AddJobs(group, jobs);
      bytes += group.bytes;
    }
    std::ranges::stable_sort(jobs, std::greater(), &Job::bytes);
    if (runtime_.cluster != nullptr) {
      const auto tasks = std::ranges::to<std::vector>(jobs | std::views::transform(&Job::task));
      return swap.Add(RewriteOnCluster(table_, tasks, runtime_));
    }
    // A sort that would keep the other threads waiting gets them all, and all the memory.
    const auto shared = std::ranges::stable_partition(jobs, [&](const Job& job) {
      return job.task.sorts && job.bytes * runtime_.threads > bytes;
    });
    for (const Job& job : std::span(jobs.begin(), shared.begin())) {
      swap.Add(RunRewriteTask(table_, job.task, runtime_));
    }
    if (shared.empty()) return;

    const std::int64_t lanes_per_group = std::ssize(jobs) / std::ssize(groups);
    const auto at_once = static_cast<int>(std::min<std::int64_t>(
        {ConcurrentWriters(table_, runtime_), std::ssize(shared),
         std::min<std::int64_t>(plan_.max_concurrent_groups, runtime_.threads) * lanes_per_group}));
    Runtime share = runtime_;
    share.threads /= at_once;
    share.memory_limit /= at_once;
    ParallelFor(at_once, shared.size(),
                [&](std::ptrdiff_t i) { swap.Add(RunRewriteTask(table_, shared[i].task, share)); });
  }

 private:
  // Rows of another spec could go to any partition, and are taken to go to one.
  void Estimate(const FileGroup& group, FileSwap& swap) const {
    swap.RequireReadable(group.tasks);
    const std::int64_t files = ExpectedFiles(group.bytes, plan_.target_file_bytes);
    DataFile like = *group.tasks.front().file;
    if (std::exchange(like.spec_id, plan_.spec_id) != plan_.spec_id) {
      like.partition = Partition(table_.metadata().spec(plan_.spec_id).fields.size());
    }
    like.sequence_number.reset();
    for (std::int64_t i = 0; i < files; ++i) {
      like.bytes = (group.bytes + i) / files;
      swap.AddEstimate(like);
    }
  }

  void AddJobs(const FileGroup& group, std::vector<Job>& jobs) const {
    // Rows of another spec must be dealt to the output's partitions, which takes a sort.
    if (!plan_.order.fields.empty() || group.tasks.front().file->spec_id != plan_.spec_id) {
      jobs.push_back({TaskFor(group.tasks, true), group.bytes});
      return;
    }
    const std::int64_t lanes = std::max<std::int64_t>(
        ExpectedFiles(group.bytes, plan_.target_file_bytes) / kFilesPerLane, 1);
    for (std::span<const ScanTask> rest = group.tasks; !rest.empty();) {
      std::size_t count = 0;
      std::int64_t bytes = 0;
      while (count < rest.size() && bytes <= group.bytes / lanes)
        bytes += rest[count++].file->bytes;
      jobs.push_back({TaskFor(rest.first(count), false), bytes});
      rest = rest.subspan(count);
    }
  }

  RewriteTask TaskFor(std::span<const ScanTask> inputs, bool sorts) const {
    return {inputs, sorts, plan_.order, plan_.spec_id, plan_.target_file_bytes};
  }

  const Table table_;  // As planned on, whatever has been committed since.
  const DataRewritePlan& plan_;
  const Runtime& runtime_;
};

}  // namespace

std::optional<SwapReport> RewriteDataFiles(Table& table, const DataRewritePlan& plan,
                                           const Runtime& runtime) {
  std::vector<FileSwap::Scope> scopes;
  std::int64_t rows = 0;
  for (const std::vector<FileGroup>& groups : plan.commits) {
    scopes.push_back({.inputs = TasksOf(groups),
                      .dangling = plan.dangling_deletes,
                      .sequence_number = plan.sequence_number});
    for (const ScanTask& task : scopes.back().inputs) rows += task.file->rows;
  }
  if (rows > 0) runtime.reporter->Stage("Rewriting data files", rows);

  const Rewriter rewriter(table, plan, runtime);
  SwapReport total;
  for (std::size_t i = 0; i < scopes.size(); ++i) {
    FileSwap swap(table, runtime);
    rewriter.Rewrite(plan.commits[i], swap);
    const std::optional<SwapReport> report = swap.Commit(scopes[i]);
    if (!report) return std::nullopt;
    total += *report;
  }
  return total;
}

}  // namespace mwhist::iceberg
