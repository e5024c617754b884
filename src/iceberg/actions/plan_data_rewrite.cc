#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "iceberg/actions/rewrite_data_files.h"
#include "iceberg/parquet/rolling_writer.h"
#include "iceberg/table/scan.h"

namespace mwhist::iceberg {
namespace {

SortOrder OrderOf(const Table& table, const DataRewriteOptions& options) {
  if (options.strategy == RewriteStrategy::kBinPack) {
    if (options.sort_order) throw UsageError("a sort order needs the strategy sort, not binpack");
    return {};
  }
  const SortOrder order = options.sort_order.value_or(table.metadata().sort_order());
  if (options.strategy && order.fields.empty()) {
    throw UsageError("the table {} has no sort order; name one to sort by",
                     table.name().ToString());
  }
  // Files may claim only an order that the table lists.
  const std::vector<SortOrder>& known = table.metadata().sort_orders;
  const auto same = std::ranges::find(known, order.fields, &SortOrder::fields);
  return {same != known.end() ? same->id : 0, order.fields};
}

class Criteria {
 public:
  Criteria(const DataRewriteOptions& options, const DataRewritePlan& plan)
      : options_(options),
        spec_id_(plan.spec_id),
        target_(plan.target_file_bytes),
        least_(options.min_file_bytes.value_or(target_ / 4 * 3)),
        greatest_(options.max_file_bytes.value_or(std::min(target_, kHuge) * 9 / 5)) {
    if (least_ >= target_ || greatest_ <= target_) {
      throw UsageError(
          "the target file size, {}, must lie between the least, {}, and the greatest, {}", target_,
          least_, greatest_);
    }
  }

  bool Wants(const ScanTask& task) const {
    return options_.rewrite_all || task.file->bytes < least_ || IsFaulty(task);
  }

  bool Wants(const FileGroup& group) const {
    if (options_.rewrite_all ||
        std::ranges::any_of(group.tasks, [&](const ScanTask& task) { return IsFaulty(task); })) {
      return true;
    }
    const bool enough =
        group.files > 1 && (group.files >= options_.min_input_files || group.bytes > target_);
    return enough && (ExpectedFiles(group.bytes, target_) < group.files ||
                      std::ranges::any_of(group.tasks, [&](const ScanTask& task) {
                        return !task.deletes.empty() || task.file->spec_id != spec_id_;
                      }));
  }

 private:
  static constexpr std::int64_t kHuge = std::int64_t{1} << 59;

  // Whether the file is worth rewriting even alone.
  bool IsFaulty(const ScanTask& task) const {
    // As in Spark, a delete file that may be shared does not count towards the ratio.
    std::int64_t deleted = 0;
    for (const DataFilePtr& file : task.deletes) deleted += SoleTarget(*file) ? file->rows : 0;
    return task.file->bytes > greatest_ ||
           std::ssize(task.deletes) >= options_.delete_file_threshold ||
           (deleted > 0 && static_cast<double>(deleted) / static_cast<double>(task.file->rows) >=
                               options_.delete_ratio_threshold);
  }

  const DataRewriteOptions& options_;
  int spec_id_;
  std::int64_t target_;
  std::int64_t least_;
  std::int64_t greatest_;
};

// Oldest first, so that bin-packing keeps rows of one time together.
std::vector<FileGroup> GroupFiles(std::vector<ScanTask> tasks, int spec_id,
                                  std::int64_t max_group_bytes) {
  std::ranges::stable_sort(tasks, {},
                           [](const ScanTask& task) { return task.file->sequence_number; });
  std::vector<FileGroup> groups;
  std::map<std::string, std::size_t> open;  // By partition.
  for (ScanTask& task : tasks) {
    const DataFile& file = *task.file;
    std::size_t& index =
        open.try_emplace(file.spec_id == spec_id ? PartitionKey(file) : "", groups.size())
            .first->second;
    if (index == groups.size() || groups[index].bytes > max_group_bytes - file.bytes) {
      index = groups.size();
      groups.emplace_back();
    }
    ++groups[index].files;
    groups[index].bytes += file.bytes;
    groups[index].tasks.push_back(std::move(task));
  }
  return groups;
}

}  // namespace

DataRewritePlan PlanDataRewrite(const Table& table, const DataRewriteOptions& options,
                                const Runtime& runtime) {
  const TableMetadata& metadata = table.metadata();
  DataRewritePlan plan{
      .order = OrderOf(table, options),
      .spec_id = metadata.spec(options.output_spec_id.value_or(metadata.default_spec_id)).id,
      .target_file_bytes = options.target_file_bytes.value_or(
          WriterOptions::From(metadata.properties).target_file_bytes),
      .max_concurrent_groups = options.max_concurrent_groups};
  const Criteria criteria(options, plan);
  const Snapshot* head = metadata.Head();
  if (head == nullptr) return plan;
  if (options.use_starting_sequence_number) plan.sequence_number = head->sequence_number;

  const LiveFiles live = ListLiveFiles(table, head->id, runtime.threads);
  if (options.remove_dangling_deletes) plan.dangling_deletes = live.dangling;
  std::vector<ScanTask> chosen =
      options.where.empty() ? live.tasks : Scan(table, head->id, options.where, runtime.threads);
  std::erase_if(chosen, [&](const ScanTask& task) { return !criteria.Wants(task); });
  std::vector<FileGroup> groups =
      GroupFiles(std::move(chosen), plan.spec_id, options.max_group_bytes);
  std::erase_if(groups, [&](const FileGroup& group) { return !criteria.Wants(group); });

  RequireParquet(TasksOf(groups));
  plan.commits = DealToCommits(std::move(groups), options);
  if (plan.commits.empty() && !plan.dangling_deletes.empty()) plan.commits.emplace_back();
  return plan;
}

}  // namespace mwhist::iceberg
