#include "iceberg/parquet/writer_options.h"

#include <string_view>

#include "base/error.h"
#include "base/text.h"

namespace mwhist::iceberg {
namespace {

constexpr const char* kCodec = "write.parquet.compression-codec";
constexpr const char* kLevel = "write.parquet.compression-level";
constexpr const char* kTargetFileBytes = "write.target-file-size-bytes";
constexpr const char* kRowGroupBytes = "write.parquet.row-group-size-bytes";
constexpr const char* kPageBytes = "write.parquet.page-size-bytes";
constexpr const char* kPageRows = "write.parquet.page-row-limit";
constexpr const char* kDictionaryBytes = "write.parquet.dict-size-bytes";
constexpr const char* kFrameBytes = "mwhist.parquet.frame-size-bytes";
constexpr std::string_view kPageRowsOfColumn = "mwhist.parquet.page-row-limit.column.";

}  // namespace

WriterOptions WriterOptions::From(const Properties& table_properties) {
  WriterOptions options;
  const auto read_size = [&](std::string_view key, std::int64_t& size) {
    size = NumberProperty(table_properties, key, size);
    if (size <= 0) throw Failure("the table's property `{}` must be above 0, not {}", key, size);
  };
  read_size(kTargetFileBytes, options.target_file_bytes);
  read_size(kRowGroupBytes, options.row_group_bytes);
  read_size(kPageBytes, options.page_bytes);
  read_size(kPageRows, options.page_rows);
  read_size(kDictionaryBytes, options.dictionary_bytes);
  if (table_properties.contains(kFrameBytes)) read_size(kFrameBytes, options.frame_bytes.emplace());
  options.codec = LowerCase(TextProperty(table_properties, kCodec).value_or(options.codec));
  if (table_properties.contains(kLevel)) {
    options.compression_level = static_cast<int>(NumberProperty(table_properties, kLevel, 0));
  }
  for (const auto& property : table_properties) {
    if (property.first.starts_with("write.metadata.metrics."))
      options.metrics_modes.insert(property);
    if (property.first.starts_with(kPageRowsOfColumn)) {
      read_size(property.first,
                options.page_rows_of_column[property.first.substr(kPageRowsOfColumn.size())]);
    }
  }
  return options;
}

Properties PointFetchProperties(std::string_view searched_column) {
  return {
      {kCodec, "zstd"},
      {kTargetFileBytes, std::to_string(128 << 20)},
      {kRowGroupBytes, std::to_string(32 << 20)},
      {kPageBytes, std::to_string(128 << 10)},
      {kPageRows, "20000"},
      {std::string(kPageRowsOfColumn).append(searched_column), "2048"},
      {kDictionaryBytes, std::to_string(1 << 20)},
      {kFrameBytes, std::to_string(8 << 10)},
  };
}

}  // namespace mwhist::iceberg
