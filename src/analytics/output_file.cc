#include "analytics/output_file.h"

#include "base/text.h"
#include "query/text.h"

namespace mwhist::analytics {

OutputFile::OutputFile(const std::string& path) : place_(path) {
  std::filesystem::path name = LowerCase(path);
  const bool is_packed = name.extension() == ".gz";
  if (is_packed) name.replace_extension();
  const std::string extension = name.extension();
  is_csv_ = extension == ".csv" || extension == ".tsv";
  is_parquet_ = extension == ".parquet" && !is_packed;
  if (is_csv_) {
    text_options_ =
        fmt::format("FORMAT csv, HEADER, DELIMITER '{}'", extension == ".csv" ? "," : "\\t");
  } else if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json") {
    text_options_ = "FORMAT json";
  } else if (!is_parquet_) {
    throw UsageError(
        "end the name {} in .parquet, .csv, .tsv or .jsonl; the last three may add .gz", path);
  }
  if (is_packed) text_options_ += ", COMPRESSION gzip";
}

std::int64_t OutputFile::Write(const iceberg::Table& table, std::string_view query,
                               const query::SqlOptions& options, const Runtime& runtime) const {
  // Each thread holds a row group, which DuckDB does not spill.
  const std::string copy_options =
      is_parquet_
          ? fmt::format("{}, COMPRESSION zstd, ROW_GROUP_SIZE_BYTES {}",
                        ParquetCopyOptions(options), runtime.memory_limit / 16 / runtime.threads)
          : text_options_;
  std::int64_t rows = 0;
  place_.Replace(
      [&](const std::filesystem::path& part) {
        rows = query::CopySql(table,
                              fmt::format("{}SET preserve_insertion_order = false;\n"
                                          "COPY (SELECT {} FROM (\n{}\n)) TO {} ({});",
                                          kCellMacro, is_csv_ ? "as_cell(COLUMNS(*))" : "*", query,
                                          query::SqlString(part.string()), copy_options),
                              options, runtime);
      },
      runtime);
  return rows;
}

}  // namespace mwhist::analytics
