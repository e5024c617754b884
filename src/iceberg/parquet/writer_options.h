#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "iceberg/spec/table_metadata.h"

namespace mwhist::iceberg {

// How Parquet files are laid out. Sizes of row groups, pages and dictionaries are uncompressed.
struct WriterOptions {
  std::string codec = "zstd";
  std::optional<int> compression_level;  // Unset is the codec's fast default: 1 for zstd.
  std::int64_t target_file_bytes = std::int64_t{512} << 20;
  std::int64_t row_group_bytes = std::int64_t{128} << 20;
  std::int64_t page_bytes = std::int64_t{1} << 20;
  std::int64_t page_rows = 20'000;
  // A column whose dictionary outgrows this is written plain for the rest of its row group.
  std::int64_t dictionary_bytes = std::int64_t{2} << 20;
  // The table's `write.metadata.metrics.*` properties.
  Properties metrics_modes;

  // From `write.target-file-size-bytes`, `write.parquet.*` and `write.metadata.metrics.*`.
  static WriterOptions From(const Properties& table_properties);
};

// Properties to create a table with if single rows will be fetched from it: small pages and
// dictionaries, and files of 128 MB at most. Other engines honour them too.
Properties PointFetchProperties();

}  // namespace mwhist::iceberg
