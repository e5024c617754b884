#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <unordered_map>

#include "base/parallel.h"
#include "iceberg/actions/verify.h"
#include "iceberg/actions/verify/contents.h"
#include "iceberg/parquet/position_deletes.h"

namespace mwhist::iceberg {
namespace {

using TasksByPath = std::unordered_map<std::string_view, const ScanTask*>;

// Follows one delete file's rows.
class DeleteChecker {
 public:
  DeleteChecker(const DataFile& file, const TasksByPath& tasks, Findings& findings)
      : file_(&file), tasks_(&tasks), findings_(&findings) {}

  void See(const arrow::RecordBatch& batch) {
    const auto& paths = static_cast<const arrow::StringArray&>(*batch.columns()[0]);
    const auto& positions = static_cast<const arrow::Int64Array&>(*batch.columns()[1]);
    if (paths.null_count() + positions.null_count() > 0)
      throw Corrupt("a path or position is NULL");
    for (std::int64_t row = 0; row < batch.num_rows(); ++row) {
      See(paths.GetView(row), positions.Value(row));
    }
  }

 private:
  void See(std::string_view path, std::int64_t position) {
    if (last_) {
      const auto order = std::pair(path, position) <=> std::pair(std::string_view(path_), *last_);
      if (order < 0) {
        findings_->Add(damage::kUnsortedDeletes, file_->path,
                       "its rows are not sorted by path and position");
      } else if (order == 0) {
        findings_->Add(damage::kRepeatedDeletes, file_->path, "it deletes row {} of {} twice",
                       position, path);
      }
    }
    if (!last_ || path != path_) StartTarget(path);
    last_ = position;
    if (target_ != nullptr && (position < 0 || position >= target_->file->rows)) {
      findings_->Add(damage::kDeletesOutOfRange, file_->path,
                     "it deletes row {} of {}, which has {} rows", position, path,
                     target_->file->rows);
    }
  }

  void StartTarget(std::string_view path) {
    path_ = path;
    const auto found = tasks_->find(path);
    target_ = found == tasks_->end() ? nullptr : found->second;
    if (target_ == nullptr) {
      findings_->Add(damage::kDanglingDeletes, file_->path,
                     "it deletes rows of {}, which is no longer in the table", path);
    } else if (!std::ranges::contains(target_->deletes, file_->path, &DataFile::path)) {
      findings_->Add(
          damage::kUnappliedDeletes, file_->path,
          "it deletes rows of {}, but by its partition, bounds or sequence number readers "
          "do not apply it there",
          path);
    }
  }

  const DataFile* file_;
  const TasksByPath* tasks_;
  Findings* findings_;
  std::string path_;
  const ScanTask* target_ = nullptr;
  std::optional<std::int64_t> last_;
};

// Blames the newer of two files that delete one row.
void CheckOverlap(io::Storage& storage, const ScanTask& task, Findings& findings) {
  std::vector<DataFilePtr> deletes = task.deletes;
  std::ranges::stable_sort(deletes, {}, &DataFile::sequence_number);
  std::vector<bool> deleted(task.file->rows);
  for (const DataFilePtr& file : deletes) {
    findings.Attempt(file->path, [&] {
      for (const std::int64_t position : ReadDeletedPositions(storage, {task.file, {file}})) {
        if (position < 0 || position >= task.file->rows) continue;
        if (deleted[position]) {
          findings.Add(damage::kRepeatedDeletes, file->path,
                       "it deletes row {} of {}, as another file does", position, task.file->path);
        }
        deleted[position] = true;
      }
    });
  }
}

}  // namespace

void CheckDeletes(const Table& table, std::span<const ScanTask> tasks,
                  std::span<const DataFilePtr> deletes, Findings& findings,
                  const Runtime& runtime) {
  TasksByPath by_path;
  for (const ScanTask& task : tasks) by_path[task.file->path] = &task;
  const Projection projection(
      Schema{.fields = {{.id = kDeletePathFieldId, .name = "file_path", .type = {TypeId::kString}},
                        {.id = kDeletePositionFieldId, .name = "pos", .type = {TypeId::kLong}}}});
  ParallelFor(runtime.threads, deletes.size(), [&](std::size_t i) {
    DeleteChecker checker(*deletes[i], by_path, findings);
    CheckRows(table, deletes[i], projection, findings,
              [&](const arrow::RecordBatch& batch) { checker.See(batch); });
  });

  std::vector<ScanTask> shared;
  const auto has_finding = [&](const DataFilePtr& file) {
    return findings.by_file().contains(file->path);
  };
  for (ScanTask task : tasks) {
    std::erase_if(task.deletes, has_finding);
    if (task.deletes.size() > 1 && !has_finding(task.file)) shared.push_back(std::move(task));
  }
  ParallelFor(runtime.threads, shared.size(),
              [&](std::size_t i) { CheckOverlap(table.storage(), shared[i], findings); });
}

}  // namespace mwhist::iceberg
