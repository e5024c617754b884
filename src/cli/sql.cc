#include "query/sql.h"

#include <unistd.h>

#include <iostream>
#include <iterator>
#include <memory>

#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "query/library.h"
#include "query/user_sql.h"

namespace mwhist::cli {
namespace {

struct SqlArguments {
  std::optional<std::string> query;
  std::optional<std::string> format;
  std::optional<std::string> at;
  bool shows_views = false;
};

void Run(const SqlArguments& arguments, Session& session) {
  if (arguments.shows_views) {
    std::cout << query::LibraryViews(std::nullopt);
    return;
  }
  const std::string format = arguments.format.value_or(session.settings().json ? "json" : "table");
  const query::SqlOptions options{.format = FormatNamed(format), .at = arguments.at};

  const store::Workspace workspace = session.OpenWorkspace();
  const auto table = iceberg::Table::Open(workspace.catalog, workspace.table);
  if (!arguments.query && isatty(STDIN_FILENO) != 0) {
    if (options.format == query::SqlFormat::kParquet) {
      throw UsageError("the shell cannot print Parquet; give a query");
    }
    query::StartSqlShell(table, options, workspace.runtime);
    return;
  }
  const std::string script = arguments.query.value_or("-") == "-"
                                 ? std::string(std::istreambuf_iterator<char>(std::cin), {})
                                 : *arguments.query;
  query::RunUserSql(table, script, options, workspace.runtime);
}

}  // namespace

void AddSql(Command& program) {
  auto arguments = std::make_shared<SqlArguments>();
  Command command = program.Subcommand("sql", "Query the table with DuckDB's SQL, or open a shell");
  command.Value("query", "QUERY", arguments->query,
                "One or more statements. Default: standard input, or a shell on a terminal");
  DeclareFormat(command, arguments->format);
  command.Value("--at", "SNAPSHOT|TAG|TIME", arguments->at,
                "Query the table as it was at a snapshot id, tag, branch or time of commit");
  command.Flag("--show-views", arguments->shows_views, "Print the views' SQL, and run nothing");
  command.Footer(
      "The table goes by `history` and by its full name. Times are in UTC. Unless as a table, the\n"
      "last statement must be the only query; json, like --json, is one array of objects.\n"
      "Its metadata is in history.snapshots, .history, .refs, .files, .manifests and "
      ".partitions.\n"
      "Views: pages, users, edits, mediawiki_history (the wide table's names), publishable.\n"
      "A script that names wmf.mediawiki_history is read as Spark's SQL.\n\n"
      "  mwhist sql \"SELECT wiki_id, count(*) FROM history GROUP BY ALL\"\n"
      "  mwhist sql --format csv < monthly_editors.sql > editors.csv");
  command.Run([arguments](Session& session) { Run(*arguments, session); });
}

}  // namespace mwhist::cli
