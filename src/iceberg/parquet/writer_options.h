#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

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
  // Fewer rows for the pages of some top-level columns, by name.
  std::map<std::string, std::int64_t, std::less<>> page_rows_of_column;
  // Large pages are compressed in frames of about this size, if it is set: see frames.h.
  std::optional<std::int64_t> frame_bytes;
  // A column whose dictionary outgrows this is written plain in that row group.
  std::int64_t dictionary_bytes = std::int64_t{2} << 20;
  // The table's `write.metadata.metrics.*` properties.
  Properties metrics_modes;

  // From `write.target-file-size-bytes`, `write.parquet.*`, `write.metadata.metrics.*` and
  // `mwhist.parquet.*`.
  static WriterOptions From(const Properties& table_properties);
};

// Properties to create a table with if single rows will be fetched from it: small frames, and
// moderate pages, dictionaries and files. A search decodes whole pages of the column that it mainly
// goes by, so those are small.
Properties PointFetchProperties(std::string_view searched_column);

}  // namespace mwhist::iceberg
