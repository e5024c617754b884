#include "iceberg/actions/file_swap.h"

#include <algorithm>
#include <map>
#include <set>
#include <string_view>
#include <unordered_map>

#include "base/parallel.h"
#include "iceberg/parquet/parquet_scanner.h"
#include "iceberg/parquet/rolling_writer.h"
#include "iceberg/table/scan.h"

namespace mwhist::iceberg {
namespace {

constexpr std::string_view kEstimateSuffix = ".estimate";

std::set<std::string_view> PathsOf(const std::vector<DataFilePtr>& files) {
  std::set<std::string_view> paths;
  for (const DataFilePtr& file : files) paths.insert(file->path);
  return paths;
}

// From a snapshot of these files. Nothing if the swap cannot be made there.
std::optional<std::vector<DataFilePtr>> FilesToRemove(const FileSwap::Scope& scope,
                                                      const LiveFiles& live) {
  std::vector<DataFilePtr> removed;
  std::unordered_map<std::string_view, const ScanTask*> unseen;
  std::map<std::string_view, DataFilePtr> deletes;
  for (const ScanTask& input : scope.inputs) {
    unseen.emplace(input.file->path, &input);
    if (!scope.keeps_data_files) removed.push_back(input.file);
    for (const DataFilePtr& file : input.deletes) deletes.emplace(file->path, file);
  }
  const std::set<std::string_view> planned = PathsOf(scope.dangling);
  for (const DataFilePtr& file : live.dangling) {
    if (planned.contains(file->path)) deletes.emplace(file->path, file);
  }

  for (const ScanTask& task : live.tasks) {
    if (const auto input = unseen.extract(task.file->path)) {
      if (PathsOf(input.mapped()->deletes) != PathsOf(task.deletes)) return std::nullopt;
      continue;
    }
    for (const DataFilePtr& file : task.deletes) {
      // A rewritten delete file that had to stay would delete its positions twice.
      if (deletes.erase(file->path) > 0 && scope.keeps_data_files) return std::nullopt;
    }
  }
  if (!unseen.empty()) return std::nullopt;
  for (const auto& [_, file] : deletes) removed.push_back(file);
  return removed;
}

}  // namespace

void FileCounts::Add(const DataFile& file) {
  ++(file.content == Content::kData ? data_files : delete_files);
  bytes += file.bytes;
}

FileCounts& FileCounts::operator+=(const FileCounts& other) {
  data_files += other.data_files;
  delete_files += other.delete_files;
  bytes += other.bytes;
  return *this;
}

SwapReport& SwapReport::operator+=(const SwapReport& other) {
  removed += other.removed;
  added += other.added;
  return *this;
}

void RequireParquet(const std::vector<ScanTask>& tasks) {
  for (const ScanTask& task : tasks) {
    RequireParquet(*task.file);
    for (const DataFilePtr& file : task.deletes) RequireParquet(*file);
  }
}

int ConcurrentWriters(const Table& table, const Runtime& runtime) {
  const std::int64_t row_group = WriterOptions::From(table.metadata().properties).row_group_bytes;
  // Each holds a row group, and may have read as much again.
  return static_cast<int>(
      std::clamp<std::int64_t>(runtime.memory_limit / 2 / 2 / row_group, 1, runtime.threads));
}

void FileSwap::Add(const std::vector<DataFilePtr>& files) {
  const std::scoped_lock lock(mutex_);
  added_.append_range(files);
  for (const DataFilePtr& file : files) uncommitted_.Add(file->path);
}

void FileSwap::AddEstimate(DataFile file) {
  Assert(is_dry_run(), "no real table gets a file that was not written");
  file.path = table_.NewDataPath(table_.metadata().spec(file.spec_id), file.partition, runtime_,
                                 file.content);
  file.path += kEstimateSuffix;
  Add({std::make_shared<DataFile>(std::move(file))});
}

void FileSwap::RequireReadable(const std::vector<ScanTask>& inputs) const {
  const Projection projection(table_.metadata());
  ParallelFor(runtime_.threads, inputs.size(), [&](std::size_t i) {
    const DataFile& file = *inputs[i].file;
    if (file.path.ends_with(kEstimateSuffix)) return;
    const ParquetScanner opened(OpenParquet(table_.storage(), file), file, projection,
                                AllFields(projection));
  });
}

std::optional<SwapReport> FileSwap::Commit(const Scope& scope) {
  SnapshotChange change{.operation = scope.operation, .summary = scope.summary};
  SwapReport report;
  for (const DataFilePtr& file : added_) {
    auto numbered = std::make_shared<DataFile>(*file);
    if (scope.sequence_number) numbered->sequence_number = scope.sequence_number;
    change.added.push_back(std::move(numbered));
    report.added.Add(*file);
  }
  std::optional<std::vector<DataFilePtr>> removed;
  table_.Refresh();
  RetryOnConflict(table_, [&] {
    change.parent = table_.metadata().HeadId();
    removed = FilesToRemove(scope, ListLiveFiles(table_, change.parent, runtime_.threads));
    if (!removed || (change.added.empty() && removed->empty())) return true;
    change.removed = *removed;
    Transaction transaction(table_, runtime_);
    transaction.AddSnapshot(change);
    return transaction.Commit({&uncommitted_}) == CommitOutcome::kDone;
  });
  if (!removed) return std::nullopt;
  for (const DataFilePtr& file : *removed) report.removed.Add(*file);
  return report;
}

}  // namespace mwhist::iceberg
