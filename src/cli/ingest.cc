#include "load/ingest/ingest.h"

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/reports.h"

namespace mwhist::cli {
namespace {

struct IngestArguments {
  load::IngestRequest request;
  std::optional<Day> day;
  std::optional<Day> from;
  std::optional<Day> to;
  std::optional<store::Streams> streams;
  bool no_gate = false;
};

load::IngestRequest RequestOf(const IngestArguments& options) {
  load::IngestRequest request = options.request;
  if (options.day) request.days = {*options.day, *options.day};
  if (options.from) request.days = {*options.from, *options.to};
  if (request.require_complete && !request.days)
    throw UsageError("--require-complete needs --day, or --from and --to");
  if (request.assume_complete && !request.days)
    throw UsageError("--assume-complete needs --day, or --from and --to");
  if (options.from > options.to) throw UsageError("--from must not be later than --to");
  if (request.max_rejects.value_or(0) < 0) throw UsageError("--max-rejects must not be negative");
  if (options.streams) request.required_streams = *options.streams;
  request.gate = !options.no_gate;
  return request;
}

}  // namespace

void AddIngest(Command& program) {
  const auto options = std::make_shared<IngestArguments>();
  load::IngestRequest& request = options->request;
  Command command = program.Subcommand("ingest", "Add events to the table: the daily job");
  command
      .Value("paths", "PATH", request.paths,
             "Files or folders of events: JSON (plain or packed) or Hive's Parquet; - for standard "
             "input")
      .Required();
  const Option day = command.Value("--day", "YYYY-MM-DD", options->day,
                                   "Take only the events delivered that UTC day");
  Option from = command.Value("--from", "YYYY-MM-DD", options->from, "The same, one run a day...");
  Option to = command.Value("--to", "YYYY-MM-DD", options->to, "...up to and including this day");
  from.Needs(to).Excludes(day);
  to.Needs(from).Excludes(day);
  command.Value("--namespaces", "FILE", request.namespace_paths,
                "A namespace map (project CSV, JSON lines or siteinfo), kept for later runs");
  command.List("--wiki", "NAME", request.wikis, "Take and cover only these wikis");
  command.List(
      "--streams", "NAME", options->streams,
      "The streams that make these days complete [page_change,tags,visibility,user_change]");
  command.Flag("--no-gate", options->no_gate, "Do not wait for last month's reconcile");
  command.Flag("--allow-missing-hours", request.allow_missing_hours,
               "Mark a day complete though some of its hour= folders are missing");
  command.Flag("--assume-complete", request.assume_complete,
               "Vouch that the days lack no event of --streams, whatever the input shows");
  command.Flag("--require-complete", request.require_complete,
               "Publish what there is, but exit with 75 if a day named is not complete");
  command.Value("--max-rejects", "N", request.max_rejects,
                "Fail if more records than this are unreadable [one in a thousand]");
  command.List("--implicit-groups", "GROUP", request.implicit_groups,
               "User groups to leave out of rows, kept for later runs [*,user,autoconfirmed,temp]");
  command.Footer(
      "A day named is marked complete if the input shows that it is.\n"
      "With no days named, takes every event in one run and marks no day complete.\n"
      "Events may come in any order and any number of times: the table ends up the same.\n\n"
      "  mwhist ingest events/ --day 2026-03-01 --namespaces namespaces.csv");
  command.Run([options](Session& session) {
    const load::IngestReport report = load::Ingest(session.OpenWorkspace(), RequestOf(*options));
    session.PrintRun(JsonOf(report), TextOf(report));
  });
}

}  // namespace mwhist::cli
