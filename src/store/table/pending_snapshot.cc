#include "store/table/pending_snapshot.h"

#include <algorithm>
#include <ranges>

#include "iceberg/parquet/position_deletes.h"

namespace mwhist::store {
namespace {

using FilesByPath = std::map<std::string_view, iceberg::DataFilePtr>;

FilesByPath FilesOf(const auto& tasks) {
  FilesByPath files;
  for (const iceberg::ScanTask& task : tasks) {
    files.emplace(task.file->path, task.file);
    for (const iceberg::DataFilePtr& deletes : task.deletes) files.emplace(deletes->path, deletes);
  }
  return files;
}

std::vector<iceberg::DataFilePtr> Without(const FilesByPath& files, const FilesByPath& others) {
  std::vector<iceberg::DataFilePtr> rest;
  for (const auto& [path, file] : files) {
    if (!others.contains(path)) rest.push_back(file);
  }
  return rest;
}

}  // namespace

PendingSnapshot::PendingSnapshot(iceberg::Table table, std::optional<iceberg::SnapshotId> base,
                                 const Runtime& runtime)
    : table_(std::move(table)),
      base_id_(base),
      runtime_(runtime),
      base_(ListLiveFiles(table_, base, runtime.threads)),
      uncommitted_(table_.storage()) {
  for (const iceberg::ScanTask& task : base_.tasks) live_.emplace(task.file->path, task);
}

std::vector<iceberg::ScanTask> PendingSnapshot::Files() const {
  const std::scoped_lock lock(mutex_);
  return std::ranges::to<std::vector>(live_ | std::views::values);
}

void PendingSnapshot::Adopt(const iceberg::DataFilePtr& file) {
  Add(file);
  uncommitted_.Add(file->path);
}

void PendingSnapshot::Add(iceberg::DataFilePtr file) {
  const std::string_view path = file->path;
  const std::scoped_lock lock(mutex_);
  const bool is_new = live_.emplace(path, iceberg::ScanTask{std::move(file)}).second;
  Assert(is_new, "a file is added once");
}

void PendingSnapshot::Remove(const iceberg::ScanTask& task) {
  const std::scoped_lock lock(mutex_);
  live_.erase(task.file->path);
  uncommitted_.Discard(task.file->path);
  for (const iceberg::DataFilePtr& deletes : task.deletes) uncommitted_.Discard(deletes->path);
}

void PendingSnapshot::DeleteRows(const iceberg::ScanTask& task, std::vector<std::int64_t> deleted,
                                 std::span<const std::int64_t> positions) {
  const iceberg::DataFile& file = *task.file;
  Assert(!positions.empty() && positions.front() >= 0 && positions.back() < file.rows,
         "rows to delete lie inside their file");
  std::ranges::inplace_merge(deleted,
                             deleted.insert(deleted.end(), positions.begin(), positions.end()));
  Assert(std::ranges::adjacent_find(deleted, std::greater_equal()) == deleted.end(),
         "deleted positions ascend, and none is deleted twice");
  if (std::cmp_equal(deleted.size(), file.rows)) return Remove(task);

  // Another engine's delete file may serve several data files. It stays, and its positions must
  // not be repeated.
  iceberg::ScanTask next = task;
  std::erase_if(next.deletes, [](const auto& deletes) { return SoleTarget(*deletes).has_value(); });
  const std::vector<std::int64_t> shared = ReadDeletedPositions(table_.storage(), next);
  std::erase_if(deleted, [&](std::int64_t at) { return std::ranges::binary_search(shared, at); });

  const std::string path = table_.NewDataPath(table_.metadata().spec(file.spec_id), file.partition,
                                              runtime_, iceberg::Content::kPositionDeletes);
  uncommitted_.Add(path);
  next.deletes.push_back(std::make_shared<iceberg::DataFile>(
      iceberg::WritePositionDeletes(table_.storage(), path, file, deleted)));
  const std::scoped_lock lock(mutex_);
  for (const iceberg::DataFilePtr& deletes : task.deletes) uncommitted_.Discard(deletes->path);
  live_.at(file.path) = std::move(next);
}

iceberg::SnapshotChange PendingSnapshot::Change() const {
  const std::scoped_lock lock(mutex_);
  const FilesByPath before = FilesOf(base_.tasks);
  const FilesByPath after = FilesOf(live_ | std::views::values);
  iceberg::SnapshotChange change{
      .parent = base_id_, .added = Without(after, before), .removed = Without(before, after)};
  const bool only_appends =
      change.removed.empty() && std::ranges::all_of(change.added, [](const auto& file) {
        return file->content == iceberg::Content::kData;
      });
  change.operation = only_appends ? iceberg::Operation::kAppend : iceberg::Operation::kOverwrite;
  return change;
}

}  // namespace mwhist::store
