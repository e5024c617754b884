#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "iceberg/spec/data_file.h"
#include "iceberg/spec/table_metadata.h"
#include "io/storage.h"

namespace mwhist::store {

struct FileDifference {
  std::vector<iceberg::ScanTask> removed;
  std::vector<iceberg::ScanTask> added;
  // A data file with its delete files before and after, where those differ.
  std::vector<std::pair<iceberg::ScanTask, iceberg::ScanTask>> changed;
};

// Files are the same if their paths are.
FileDifference Compare(std::span<const iceberg::ScanTask> before,
                       std::span<const iceberg::ScanTask> after);

// Whether `snapshot` descends from `ancestor` only through commits that change no row.
bool HasSameRows(const iceberg::TableMetadata& table, std::optional<iceberg::SnapshotId> ancestor,
                 std::optional<iceberg::SnapshotId> snapshot);

// Deleted rows included.
std::int64_t RowsIn(const std::vector<iceberg::ScanTask>& files);

// Takes a lone delete file's count at its word, and reads any others.
std::int64_t LiveRows(io::Storage& storage, const iceberg::ScanTask& task);

}  // namespace mwhist::store
