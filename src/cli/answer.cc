#include "cli/answer.h"

#include <unistd.h>
#include <iostream>
#include <nlohmann/json.hpp>

#include "analytics/output_file.h"
#include "analytics/provenance.h"

namespace mwhist::cli {

void DeclareFormat(Command& command, std::optional<std::string>& format) {
  command.Value("--format", "FORMAT", format, "table (default), csv, json or parquet")
      .OneOf({"table", "csv", "json", "parquet"});
}

query::SqlFormat FormatNamed(const std::optional<std::string>& format) {
  if (format == "csv") return query::SqlFormat::kCsv;
  if (format == "json") return query::SqlFormat::kJson;
  if (format != "parquet") return query::SqlFormat::kTable;
  if (isatty(STDOUT_FILENO) != 0) {
    throw UsageError("Parquet is not text; send it to a file, as with `> answer.parquet`");
  }
  return query::SqlFormat::kParquet;
}

void PrintAnswer(Answer answer, const std::optional<std::string>& format, Json object,
                 Session& session) {
  auto& [version, wikis, script, options] = answer;
  const Runtime runtime = session.runtime();
  if (session.settings().json) {
    object["rows"] = FetchSql(version.table.rows, script + "FROM result", options, runtime);
    object["provenance"] = Provenance(version, wikis);
    session.Print(object, {});
    return;
  }
  options.format = FormatNamed(format);
  if (options.format == query::SqlFormat::kCsv) {
    script += fmt::format("{}SELECT as_cell(COLUMNS(*)) ", analytics::kCellMacro);
  }
  options.provenance = Provenance(version, wikis).dump();
  RunSql(version.table.rows, script + "FROM result", options, runtime);
  const std::string provenance = DescribeProvenance(version, wikis) + '\n';
  if (options.format == query::SqlFormat::kTable) {
    session.Print({}, provenance);
  } else if (options.format != query::SqlFormat::kParquet) {
    std::cerr << provenance;
  }
}

}  // namespace mwhist::cli
