#include "analytics/output_file.h"

#include "base/replace_file.h"
#include "base/text.h"
#include "query/text.h"

namespace mwhist::analytics {

OutputFile::OutputFile(const std::filesystem::path& path) : path_(absolute(path)) {
  std::filesystem::path name = LowerCase(path.filename().string());
  const bool is_packed = name.extension() == ".gz";
  if (is_packed) name.replace_extension();
  const std::string extension = name.extension();
  is_csv_ = extension == ".csv" || extension == ".tsv";
  is_parquet_ = extension == ".parquet" && !is_packed;
  if (is_parquet_) {
    copy_options_ = "FORMAT parquet, COMPRESSION zstd";
  } else if (is_csv_) {
    copy_options_ =
        fmt::format("FORMAT csv, HEADER, DELIMITER '{}'", extension == ".csv" ? "," : "\\t");
  } else if (extension == ".jsonl" || extension == ".ndjson" || extension == ".json") {
    copy_options_ = "FORMAT json";
  } else {
    throw UsageError(
        "end the name {} in .parquet, .csv, .tsv or .jsonl; the last three may add .gz",
        path.string());
  }
  if (is_packed) copy_options_ += ", COMPRESSION gzip";
  if (!is_directory(path_.parent_path())) {
    throw UsageError("there is no folder {}", path_.parent_path().string());
  }
}

std::int64_t OutputFile::Write(const iceberg::Table& table, std::string_view query,
                               const query::SqlOptions& options, const Runtime& runtime,
                               std::string_view provenance) const {
  std::string more_options;
  if (is_parquet_) {
    // Each thread holds a row group, which DuckDB does not spill.
    more_options =
        fmt::format(", ROW_GROUP_SIZE_BYTES {}", runtime.memory_limit / 16 / runtime.threads);
    if (!provenance.empty()) {
      more_options +=
          fmt::format(", KV_METADATA {{'mwhist.provenance': {}}}", query::SqlString(provenance));
    }
  }
  std::int64_t rows = 0;
  ReplaceFile(path_, [&](const std::filesystem::path& part) {
    rows = query::CopySql(table,
                          fmt::format("{}SET preserve_insertion_order = false;\n"
                                      "COPY (SELECT {} FROM (\n{}\n)) TO {} ({}{});",
                                      kCellMacro, is_csv_ ? "as_cell(COLUMNS(*))" : "*", query,
                                      query::SqlString(part.string()), copy_options_, more_options),
                          options, runtime);
  });
  return rows;
}

}  // namespace mwhist::analytics
