#include "store/table/file_difference.h"

#include <algorithm>
#include <map>

#include "iceberg/parquet/position_deletes.h"
#include "iceberg/table/scan.h"

namespace mwhist::store {

using iceberg::ScanTask;

std::int64_t RowsIn(const std::vector<ScanTask>& files) {
  std::int64_t rows = 0;
  for (const ScanTask& task : files) rows += task.file->rows;
  return rows;
}

FileDifference Compare(std::span<const ScanTask> before, std::span<const ScanTask> after) {
  std::map<std::string_view, const ScanTask*> unmatched;
  for (const ScanTask& task : before) unmatched.emplace(task.file->path, &task);
  FileDifference difference;
  const auto path_of = [](const iceberg::DataFilePtr& file) -> const std::string& {
    return file->path;
  };
  for (const ScanTask& task : after) {
    const auto old = unmatched.extract(task.file->path);
    if (!old) {
      difference.added.push_back(task);
    } else if (!std::ranges::equal(old.mapped()->deletes, task.deletes, {}, path_of, path_of)) {
      difference.changed.emplace_back(*old.mapped(), task);
    }
  }
  for (const auto& [path, task] : unmatched) difference.removed.push_back(*task);
  return difference;
}

std::int64_t LiveRows(io::Storage& storage, const ScanTask& task) {
  const bool is_lone = task.deletes.size() == 1 && SoleTarget(*task.deletes.front());
  return task.file->rows -
         (is_lone ? task.deletes.front()->rows : std::ssize(ReadDeletedPositions(storage, task)));
}

bool HasSameRows(const iceberg::TableMetadata& table, std::optional<iceberg::SnapshotId> ancestor,
                 std::optional<iceberg::SnapshotId> snapshot) {
  if (snapshot == ancestor || !snapshot) return snapshot == ancestor;
  for (const iceberg::Snapshot* step : table.Ancestry(*snapshot)) {
    if (iceberg::TextProperty(step->summary, "operation") != "replace") break;
    if (step->parent_id == ancestor) return true;
  }
  return false;
}

}  // namespace mwhist::store
