#include "load/adopt.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/session.h"
#include "cli/terminal.h"

namespace mwhist::cli {
namespace {

void Print(const load::AdoptReport& report, const Session& session) {
  Json baselines = Json::object();
  std::optional<Month> newest;
  for (const auto& [wiki, end] : report.ledger.wikis) {
    const std::optional<Month> baseline = report.ledger.BaselineOf(wiki);
    baselines[wiki] = baseline.transform(FormatMonth);
    newest = std::max(newest, baseline);
  }
  session.Print({{"dry_run", !report.snapshot},
                 {"baselines", baselines},
                 {"snapshot_rows", report.snapshot_rows},
                 {"events_rows", report.events_rows},
                 {"patch_log_facts", report.entries},
                 {"snapshot_id", report.snapshot}},
                fmt::format("{} {}: {}{} and {}\n", report.snapshot ? "Adopted" : "Would adopt",
                            FormatCount(std::ssize(report.ledger.wikis), "wiki"),
                            FormatCount(report.snapshot_rows, "snapshot row"),
                            newest ? " of " + FormatMonth(*newest) : "",
                            FormatCount(report.events_rows, "events row")));
}

}  // namespace

void AddAdopt(Command& program) {
  const auto request = std::make_shared<load::AdoptRequest>();
  Command command =
      program.Subcommand("adopt", "Take over a history table that another job filled");
  command.Value("--through", "YYYY-MM-DD", request->through,
                "The last day that the other job completed [none counts as complete]");
  command.Value("--snapshot", "YYYY-MM", request->snapshot,
                "The month of its snapshot rows [as their row_update_dt shows]");
  command.Flag("--dry-run", request->dry_run, "Check the table, and change nothing");
  command.Footer(
      "Stop the other job first. No data file is rewritten.\n\n"
      "  mwhist adopt --through 2026-03-09");
  command.Run([request](Session& session) {
    Print(load::Adopt(session.OpenWorkspace(), *request), session);
  });
}

}  // namespace mwhist::cli
