#include "cli/answer.h"

#include <iostream>
#include <nlohmann/json.hpp>

#include "analytics/output_file.h"
#include "analytics/provenance.h"

namespace mwhist::cli {

void DeclareFormat(Command& command, std::optional<std::string>& format) {
  command.Value("--format", "FORMAT", format, "table (default), csv or json")
      .OneOf({"table", "csv", "json"});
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
  if (format == "csv") {
    options.format = query::SqlFormat::kCsv;
    script += fmt::format("{}SELECT as_cell(COLUMNS(*)) ", analytics::kCellMacro);
  } else if (format == "json") {
    options.format = query::SqlFormat::kJson;
  }
  RunSql(version.table.rows, script + "FROM result", options, runtime);
  const std::string provenance = DescribeProvenance(version, wikis) + '\n';
  if (options.format == query::SqlFormat::kTable) {
    session.Print({}, provenance);
  } else {
    std::cerr << provenance;
  }
}

}  // namespace mwhist::cli
