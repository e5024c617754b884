#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "iceberg/spec/data_file.h"
#include "io/storage.h"

namespace mwhist::iceberg {

// The positions that the task's delete files remove from its data file: ascending, each once.
std::vector<std::int64_t> ReadDeletedPositions(io::Storage& storage, const ScanTask& task);

// Writes a delete file for `target` alone, in its spec and partition. There must be at least one
// position, and they must ascend strictly and lie within the file.
DataFile WritePositionDeletes(io::Storage& storage, const std::string& path, const DataFile& target,
                              std::span<const std::int64_t> positions);

// By the path of their data file.
using PositionsByFile = std::map<std::string, std::vector<std::int64_t>>;

// All rows of a delete file, which another engine may have written for several data files.
PositionsByFile ReadPositionDeletes(io::Storage& storage, const DataFile& deletes);
// The positions may be in any order. The caller sets the result's spec and partition.
DataFile WritePositionDeletes(io::Storage& storage, const std::string& path,
                              PositionsByFile positions);

}  // namespace mwhist::iceberg
