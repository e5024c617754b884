#include "analytics/metric.h"

#include <nlohmann/json.hpp>

#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/questions.h"
#include "cli/terminal.h"
#include "store/table/completeness.h"

namespace mwhist::cli {
namespace {

struct MetricArguments {
  std::optional<std::string> name;
  analytics::MetricRequest request;
  std::optional<std::string> at;
  std::string by = "month";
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
  analytics::MetricRequest request = arguments.request;
  request.by = analytics::GrainNamed(arguments.by);
  request.now = session.runtime().now();
  if (request.top_size < 1) throw UsageError("--top must be at least 1");
  metric.Check(request.filters);
  if (arguments.show_sql) {
    const std::string script = PlainMetricScript(metric, request);
    session.Print({{"metric", metric.name}, {"sql", script}}, script);
    return;
  }
  const store::Workspace workspace = session.OpenWorkspace();
  const auto version = analytics::TableVersion::Open(workspace, arguments.at);
  const analytics::Selection& selection = request.selection;
  selection.CheckOrUnknown(version.table, request.now, version.snapshot);
  const std::optional<Timestamp> known =
      store::Completeness(version.table.ledger, selection.wikis).known_until();
  if (known && selection.from >= known) {
    workspace.runtime.reporter->Warn("the table is complete only until " + FormatTimestamp(*known));
  }
  WarnOfUnusedFilters(version, request, workspace.runtime);
  PrintAnswer({version, selection.wikis, FlaggedMetricScript(metric, request, version.table),
               ReadingFor(version, {{{metric, request}}})},
              arguments.format, {{"metric", metric.name}, {"by", arguments.by}}, session);
}

}  // namespace

void AddMetric(Command& program) {
  const auto arguments = std::make_shared<MetricArguments>();
  analytics::MetricRequest& request = arguments->request;
  analytics::MetricFilters& filters = request.filters;
  Command command = program.Subcommand("metric", "Compute a standard metric, or list them");
  command.Value("name", "NAME", arguments->name, "Leave it out for the list");
  DeclareSelection(command, request.selection);
  DeclareAt(command, arguments->at);
  command.Value("--by", "PERIOD", arguments->by, "day, week, month, quarter or year [month]")
      .OneOf(analytics::GrainNames());
  command.Flag("--per-wiki", request.per_wiki, "Give each wiki rows of its own");
  command
      .Add("--namespace", "NUMBER,...", "Only these namespaces, or `content`", true,
           [&filters](const std::string& text) { filters.AddNamespace(text); })
      .CommaSeparated();
  command.List("--tag", "TAG", filters.tags, "Only edits with one of these tags");
  command
      .Add("--editor-type", "TYPE,...", "Only edits by user, anonymous, bot, group-bot or name-bot",
           true, [&filters](const std::string& text) { filters.AddEditorType(text); })
      .CommaSeparated();
  command.Value("--top", "N", request.top_size, "How many places a ranking has [10]");
  DeclareFormat(command, arguments->format);
  command.Flag("--show-sql", arguments->show_sql, "Print the definition, as SQL that `sql` runs");
  command.Footer(
      "A period that is not final says why in the column `caveats`.\n\n"
      "  mwhist metric active-editors-foundation --wiki simplewiki --from 2026\n"
      "  mwhist metric edits --by week --per-wiki --namespace content --editor-type anonymous");
  command.Run([arguments](Session& session) {
    if (arguments->name) {
      RunMetric(*arguments, session);
    } else {
      ListMetrics(session);
    }
  });
}

}  // namespace mwhist::cli
