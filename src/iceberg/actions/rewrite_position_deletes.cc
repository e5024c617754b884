#include "iceberg/actions/rewrite_position_deletes.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "base/parallel.h"
#include "iceberg/parquet/position_deletes.h"
#include "iceberg/table/scan.h"

namespace mwhist::iceberg {
namespace {

constexpr std::int64_t kDefaultTargetBytes = 64 << 20;

bool IsTidy(const ScanTask& task) {
  return task.deletes.size() == 1 && SoleTarget(*task.deletes[0]);
}

// By partition.
std::map<std::string, FileGroup> FilesToRewrite(const std::vector<ScanTask>& live, bool all) {
  std::map<std::string, FileGroup> groups;
  std::set<std::string_view> counted;
  for (const ScanTask& task : live) {
    if (task.deletes.empty() || (!all && IsTidy(task))) continue;
    FileGroup& group = groups[PartitionKey(*task.file)];
    group.tasks.push_back(task);
    for (const DataFilePtr& file : task.deletes) {
      if (!counted.insert(file->path).second) continue;
      ++group.files;
      group.bytes += file->bytes;
    }
  }
  return groups;
}

void MergeDeletes(const Table& table, const ScanTask& task, FileSwap& swap,
                  const Runtime& runtime) {
  const std::vector<std::int64_t> positions = ReadDeletedPositions(table.storage(), task);
  if (positions.empty()) return;
  const DataFile& target = *task.file;
  const std::string path = table.NewDataPath(table.metadata().spec(target.spec_id),
                                             target.partition, runtime, Content::kPositionDeletes);
  auto merged =
      std::make_shared<DataFile>(WritePositionDeletes(table.storage(), path, target, positions));
  for (const DataFilePtr& file : task.deletes) {
    merged->sequence_number = std::max(merged->sequence_number, file->sequence_number);
  }
  swap.Add({merged});
}

}  // namespace

DeleteRewritePlan PlanDeleteRewrite(const Table& table, const RewriteOptions& options,
                                    const Runtime& runtime) {
  const TableMetadata& metadata = table.metadata();
  const LiveFiles live = ListLiveFiles(table, metadata.HeadId(), runtime.threads);
  DeleteRewritePlan plan{.dangling_deletes = live.dangling};
  std::set<std::string> selected;
  for (const ScanTask& task : Scan(table, metadata.HeadId(), options.where, runtime.threads)) {
    selected.insert(PartitionKey(*task.file));
  }
  if (!options.where.empty()) {
    std::erase_if(plan.dangling_deletes,
                  [&](const DataFilePtr& file) { return !selected.contains(PartitionKey(*file)); });
  }

  const std::int64_t target = options.target_file_bytes.value_or(NumberProperty(
      metadata.properties, "write.delete.target-file-size-bytes", kDefaultTargetBytes));
  std::vector<FileGroup> groups;
  for (auto& [partition, group] : FilesToRewrite(live.tasks, options.rewrite_all)) {
    const bool enough =
        options.rewrite_all || group.files >= options.min_input_files || group.bytes > target;
    if (!enough || !selected.contains(partition)) continue;
    groups.push_back(std::move(group));
  }
  RequireParquet(TasksOf(groups));
  plan.commits = DealToCommits(std::move(groups), options);
  if (plan.commits.empty() && !plan.dangling_deletes.empty()) plan.commits.emplace_back();
  return plan;
}

std::optional<SwapReport> RewritePositionDeletes(Table& table, const DeleteRewritePlan& plan,
                                                 const Runtime& runtime) {
  SwapReport total;
  for (const std::vector<FileGroup>& groups : plan.commits) {
    const FileSwap::Scope scope{
        .inputs = TasksOf(groups), .keeps_data_files = true, .dangling = plan.dangling_deletes};
    FileSwap swap(table, runtime);
    RunStage("Rewriting delete files", scope.inputs, runtime,
             [&](const ScanTask& task) { MergeDeletes(table, task, swap, runtime); });
    const std::optional<SwapReport> report = swap.Commit(scope);
    if (!report) return std::nullopt;
    total += *report;
  }
  return total;
}

}  // namespace mwhist::iceberg
