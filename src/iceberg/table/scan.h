#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "iceberg/spec/data_file.h"
#include "iceberg/spec/filter.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

// The snapshot's data files that may hold rows passing the filter, in a repeatable order. No
// snapshot means no files. Throws if equality deletes may apply.
std::vector<ScanTask> Scan(const Table& table, std::optional<SnapshotId> snapshot,
                           const Filter& filter = {}, int threads = 1);

struct LiveFiles {
  std::vector<DataFilePtr> data;
  std::vector<DataFilePtr> deletes;
  std::vector<ScanTask> tasks;        // As Scan gives them.
  std::vector<DataFilePtr> dangling;  // Those of `deletes` that apply to no data file.
};

// Every file of the snapshot. Throws if one holds equality deletes.
LiveFiles ListLiveFiles(const Table& table, std::optional<SnapshotId> snapshot, int threads = 1);

// The only data file that a position delete file can apply to, if its metadata shows one.
std::optional<std::string_view> SoleTarget(const DataFile& deletes);

// Equal for two files if, and only if, they have the same spec and partition.
std::string PartitionKey(const DataFile& file);

}  // namespace mwhist::iceberg
