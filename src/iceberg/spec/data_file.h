#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/spec/partition.h"

namespace mwhist::iceberg {

// The reserved field ids of a position delete file's two columns.
inline constexpr int kDeletePathFieldId = 2147483546;
inline constexpr int kDeletePositionFieldId = 2147483545;

enum class Content : std::uint8_t { kData, kPositionDeletes, kEqualityDeletes };

struct ColumnMetrics {
  int field_id = 0;
  std::optional<std::int64_t> bytes;
  std::optional<std::int64_t> values;
  std::optional<std::int64_t> nulls;
  std::optional<std::int64_t> nans;
  // In the form of EncodeValue.
  std::optional<std::string> lower;
  std::optional<std::string> upper;

  bool operator==(const ColumnMetrics&) const = default;
};

// A data or delete file, as a manifest describes it.
struct DataFile {
  Content content = Content::kData;
  std::string path;
  std::string format = "PARQUET";
  int spec_id = 0;
  Partition partition;
  std::int64_t rows = 0;
  std::int64_t bytes = 0;
  std::vector<ColumnMetrics> metrics;  // By ascending field id.
  std::vector<std::int64_t> split_offsets;
  std::optional<int> sort_order_id;
  // The one data file that a delete file applies to, if its writer said so.
  std::optional<std::string> referenced_data_file;
  // The data sequence number. Unset until the file is committed.
  std::optional<std::int64_t> sequence_number;

  // Null if the file has no metrics for the field.
  const ColumnMetrics* Metrics(int field_id) const;
};

using DataFilePtr = std::shared_ptr<const DataFile>;

// A live data file, and the live delete files that may apply to it.
struct ScanTask {
  DataFilePtr file;
  std::vector<DataFilePtr> deletes;
};

}  // namespace mwhist::iceberg
