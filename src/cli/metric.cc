#include "analytics/metric.h"

#include <nlohmann/json.hpp>

#include "analytics/output_file.h"
#include "analytics/provenance.h"
#include "cli/commands.h"
#include "cli/questions.h"
#include "cli/terminal.h"
#include "store/table/completeness.h"

namespace mwhist::cli {
namespace {

struct MetricArguments {
  std::optional<std::string> name;
  analytics::Selection selection;
  std::optional<std::string> at;
  std::string by = "month";
  int top = analytics::MetricRequest().top_size;
  std::optional<std::string> format;
  bool show_sql = false;
};

void ListMetrics(const Session& session) {
  std::vector<std::vector<std::string>> lines;
  Json summaries;
  for (const analytics::Metric& metric : analytics::Metric::All()) {
    lines.push_back({metric.name, std::string(metric.Summary())});
    summaries[metric.name] = metric.Summary();
  }
  session.Print({{"metrics", summaries}}, FormatColumns(lines));
}

void RunMetric(const MetricArguments& arguments, Session& session) {
  const analytics::Metric metric = analytics::Metric::Named(*arguments.name);
  if (arguments.top < 1) throw UsageError("--top must be at least 1");
  analytics::MetricRequest request{arguments.selection, analytics::GrainNamed(arguments.by),
                                   arguments.top};
  if (arguments.show_sql) {
    const std::string script = PlainMetricScript(metric, request);
    session.Print({{"metric", metric.name}, {"sql", script}}, script);
    return;
  }
  const store::Workspace workspace = session.OpenWorkspace();
  const auto version = analytics::TableVersion::Open(workspace, arguments.at);
  const store::HistoryTable& table = version.table;
  request.now = workspace.runtime.now();
  request.selection.CheckOrUnknown(table, request.now);
  const std::optional<Timestamp> known =
      store::Completeness(table.ledger, request.selection.wikis).known_until();
  if (known && request.selection.from >= known) {
    workspace.runtime.reporter->Warn("the table is complete only until " + FormatTimestamp(*known));
  }
  const std::string script = FlaggedMetricScript(metric, request, table.ledger);
  query::SqlOptions options =
      version.Reading(metric.ReadsAllWikis() ? store::Wikis() : request.selection.wikis);
  if (session.settings().json) {
    const Json rows = Measure(version, {{{metric, request}}}, workspace.runtime).front();
    session.Print({{"metric", metric.name},
                   {"by", arguments.by},
                   {"rows", rows},
                   {"provenance", Provenance(version, request.selection.wikis)}},
                  {});
  } else if (arguments.format == "csv") {
    options.format = query::SqlFormat::kCsv;
    RunSql(table.rows,
           fmt::format("{}{}SELECT as_cell(COLUMNS(*)) FROM result", script, analytics::kCellMacro),
           options, workspace.runtime);
  } else {
    if (arguments.format == "json") options.format = query::SqlFormat::kJson;
    RunSql(table.rows, script + "FROM result", options, workspace.runtime);
  }
}

}  // namespace

void AddMetric(Command& program) {
  const auto arguments = std::make_shared<MetricArguments>();
  Command command = program.Subcommand("metric", "Compute a standard metric, or list them");
  command.Value("name", "NAME", arguments->name, "Leave it out for the list");
  DeclareSelection(command, arguments->selection);
  DeclareAt(command, arguments->at);
  command.Value("--by", "PERIOD", arguments->by, "day, week, month, quarter or year [month]")
      .OneOf(analytics::GrainNames());
  command.Value("--top", "N", arguments->top, "How many places a ranking has [10]");
  command.Value("--format", "FORMAT", arguments->format, "table (default), csv or json")
      .OneOf({"table", "csv", "json"});
  command.Flag("--show-sql", arguments->show_sql, "Print the definition, as SQL that `sql` runs");
  command.Footer(
      "A period that is not final says why in the column `caveats`.\n\n"
      "  mwhist metric active-editors-foundation --wiki simplewiki --from 2026");
  command.Run([arguments](Session& session) {
    if (arguments->name) {
      RunMetric(*arguments, session);
    } else {
      ListMetrics(session);
    }
  });
}

}  // namespace mwhist::cli
