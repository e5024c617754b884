#include <memory>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/session.h"
#include "cli/terminal.h"
#include "iceberg/table/metadata_tables.h"

namespace mwhist::cli {
namespace {

using iceberg::MetadataTable;
using Kind = MetadataTable::Kind;

struct InspectArguments {
  std::string name;
  std::optional<std::string> at;
};

Json ToJson(Kind kind, const iceberg::Value& cell) {
  if (const auto* flag = std::get_if<bool>(&cell)) return *flag;
  if (const auto* number = std::get_if<std::int64_t>(&cell)) {
    return kind == Kind::kTime ? Json(FormatTimestamp(FromMicros(*number))) : Json(*number);
  }
  if (const auto* text = std::get_if<std::string>(&cell)) {
    return kind == Kind::kJson ? Json::parse(*text) : Json(*text);
  }
  return nullptr;
}

Json RowsAsJson(const MetadataTable& table) {
  Json rows = Json::array();
  for (const auto& cells : table.rows) {
    Json& row = rows.emplace_back();
    for (std::size_t i = 0; i < cells.size(); ++i) {
      row[table.columns[i].name] = ToJson(table.columns[i].kind, cells[i]);
    }
  }
  return rows;
}

// Leaves out the nested columns, which fit no terminal, and puts the long paths last.
std::string RowsAsText(const MetadataTable& table) {
  std::vector<std::vector<std::string>> lines(table.rows.size() + 1);
  for (const bool paths : {false, true}) {
    for (std::size_t i = 0; i < table.columns.size(); ++i) {
      const auto& [name, kind] = table.columns[i];
      const bool is_path = name.ends_with("path") || name.ends_with("_file");
      if (kind == Kind::kJson || is_path != paths) continue;
      lines.front().emplace_back(name);
      for (std::size_t row = 0; row < table.rows.size(); ++row) {
        const Json cell = ToJson(kind, table.rows[row][i]);
        const std::string other = cell.is_null() || cell.is_string() ? "-" : cell.dump();
        lines[row + 1].push_back(cell.is_string() ? cell.get<std::string>() : other);
      }
    }
  }
  return FormatColumns(lines);
}

void Run(const InspectArguments& arguments, Session& session) {
  const store::Workspace workspace = session.OpenWorkspace();
  const auto table = iceberg::Table::Open(workspace.catalog, workspace.table);
  const iceberg::TableMetadata& metadata = table.metadata();
  const MetadataTable rows = iceberg::Inspect(
      table, arguments.name,
      arguments.at ? metadata.ResolveSnapshot(*arguments.at).id : metadata.HeadId());
  if (session.settings().json) {
    session.Print({{"table", table.name().ToString()}, {arguments.name, RowsAsJson(rows)}}, {});
  } else {
    session.Print({}, RowsAsText(rows));
  }
}

}  // namespace

void AddInspect(Command& program) {
  auto arguments = std::make_shared<InspectArguments>();
  Command command =
      program.Subcommand("inspect", "List an Iceberg table's snapshots, refs, files or partitions");
  command.Value("what", "WHAT", arguments->name, "The metadata table to list")
      .OneOf({iceberg::kMetadataTableNames.begin(), iceberg::kMetadataTableNames.end()})
      .Required();
  command.Value("--at", "SNAPSHOT|TAG|TIME", arguments->at,
                "The snapshot whose files, manifests or partitions to list [the current one]");
  command.Footer("--json adds the nested columns: summaries, column metrics and partition ranges.");
  command.Run([arguments](Session& session) { Run(*arguments, session); });
}

}  // namespace mwhist::cli
