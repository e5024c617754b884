#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/output_place.h"
#include "query/sql.h"

namespace mwhist::analytics {

// Defines as_cell(value), which keeps a spreadsheet from running text as a formula.
inline constexpr std::string_view kCellMacro =
    R"(CREATE MACRO as_cell(cell VARCHAR) AS
    if(regexp_matches(cell, '^(\s*[-+=@＝＋－＠]|[\t\r\n])'), chr(39) || cell, cell), (cell) AS cell;
)";

// A file of rows, in the format that its name asks for.
class OutputFile {
 public:
  // Throws a usage error if the name asks for none, or its folder is missing.
  explicit OutputFile(const std::string& path);

  bool is_csv() const { return is_csv_; }

  // Writes the query's rows, all or none, and returns how many. Only Parquet has a place for
  // their provenance.
  std::int64_t Write(const iceberg::Table& table, std::string_view query,
                     const query::SqlOptions& options, const Runtime& runtime) const;

 private:
  io::OutputPlace place_;
  std::string text_options_;
  bool is_csv_ = false;
  bool is_parquet_ = false;
};

}  // namespace mwhist::analytics
