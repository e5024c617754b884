#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "iceberg/spec/value.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

inline constexpr std::array<std::string_view, 6> kMetadataTableNames = {
    "snapshots", "history", "refs", "files", "manifests", "partitions"};

// A table's metadata as rows. Columns have the names that Spark gives them.
struct MetadataTable {
  // A cell is NULL or holds, in this order, a bool, an int64, an int64 of microseconds, a string,
  // or a string of JSON.
  enum class Kind : std::uint8_t { kFlag, kNumber, kTime, kText, kJson };

  struct Column {
    std::string_view name;
    Kind kind = Kind::kText;
  };

  std::vector<Column> columns;
  std::vector<std::vector<Value>> rows;
};

// `name` is one of kMetadataTableNames. The last three describe `snapshot`, and have no rows
// without one.
MetadataTable Inspect(const Table& table, std::string_view name,
                      std::optional<SnapshotId> snapshot);

}  // namespace mwhist::iceberg
