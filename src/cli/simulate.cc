#include "simulate/simulate.h"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/session.h"

namespace mwhist::cli {
namespace {

using simulate::EventFormat;
using simulate::SnapshotFormat;

struct SimulateArguments {
  std::string folder;
  std::string profile = "small";
  std::optional<std::int64_t> seed;
  std::optional<std::int64_t> rows;
  std::optional<int> wikis;
  std::optional<int> months;
  std::optional<Month> snapshot;
  std::optional<int> days;
  std::optional<double> day_scale;
  bool no_old_patches = false;
  std::string snapshot_format = "parquet";
  std::string event_format = "json";
};

simulate::Scenario ScenarioOf(const SimulateArguments& options) {
  const simulate::Scenario profile =
      options.profile == "small" ? simulate::kSmall : simulate::kWikimedia;
  return {.seed = options.seed.value_or(profile.seed),
          .rows = options.rows.value_or(profile.rows),
          .wikis = options.wikis.value_or(profile.wikis),
          .months = options.months.value_or(profile.months),
          .snapshot = options.snapshot.value_or(profile.snapshot),
          .has_locality = options.profile == "wikimedia-local",
          .days = options.days.value_or(profile.days),
          .day_scale = options.day_scale.value_or(profile.day_scale),
          .patches_old_rows = !options.no_old_patches};
}

simulate::Output OutputOf(const SimulateArguments& options) {
  const std::map<std::string, SnapshotFormat> formats = {{"parquet", SnapshotFormat::kParquet},
                                                         {"dumps", SnapshotFormat::kDumps},
                                                         {"none", SnapshotFormat::kNone}};
  return {options.folder, formats.at(options.snapshot_format),
          options.event_format == "json" ? EventFormat::kJson : EventFormat::kParquet};
}

void Run(const SimulateArguments& options, const Session& session) {
  const simulate::Scenario scenario = ScenarioOf(options);
  const simulate::Simulation made = Simulate(scenario, OutputOf(options), session.runtime());

  Json result = {
      {"namespaces", made.namespaces.string()}, {"snapshot", nullptr}, {"events", nullptr}};
  std::string text = fmt::format("Wrote the namespaces of {} wikis.\n", scenario.wikis);
  std::string next;
  if (!made.snapshot.empty()) {
    const std::string month = FormatMonth(scenario.snapshot);
    result["snapshot"] = {
        {"path", made.snapshot.string()}, {"month", month}, {"rows", made.snapshot_rows}};
    text += fmt::format("Wrote the snapshot of {}: {} rows.\n", month, made.snapshot_rows);
    next += fmt::format("  mwhist reconcile {:?} --snapshot {}\n", made.snapshot.string(), month);
  }
  if (!made.events.empty()) {
    const Day first = DayOf(EndOf(scenario.snapshot));
    const std::string from = FormatDay(first);
    const std::string to = FormatDay(first + std::chrono::days(scenario.days - 1));
    Json counts;
    std::int64_t total = 0;
    for (const model::Stream stream : model::kStreams) {
      counts[model::kStreamNames[stream]] = made.event_counts[stream];
      total += made.event_counts[stream];
    }
    result["events"] = {
        {"path", made.events.string()}, {"from", from}, {"to", to}, {"counts", counts}};
    text += fmt::format("Wrote {} events, from {} to {}.\n", total, from, to);
    next += fmt::format("  mwhist ingest {:?} --from {} --to {} --namespaces {:?}\n",
                        made.events.string(), from, to, made.namespaces.string());
  }
  session.Print(result, next.empty() ? text : text + "\nTo load them:\n" + next);
}

}  // namespace

void AddSimulate(Command& program) {
  const auto options = std::make_shared<SimulateArguments>();
  Command command =
      program.Subcommand("simulate", "Write seeded, realistic snapshots and events of any size");
  command.Value("folder", "DIR", options->folder, "A new folder to write in").Required();
  command.Value("--profile", "NAME", options->profile, "The defaults of the options below")
      .OneOf({"small", "wikimedia", "wikimedia-local"});
  command.Value("--rows", "N", options->rows, "The snapshot's rows, roughly");
  command.Value("--wikis", "N", options->wikis, "How many wikis");
  command.Value("--months", "N", options->months, "How many months of history");
  command.Value("--days", "N", options->days, "How many days of events follow the snapshot");
  command.Value("--day-scale", "X", options->day_scale,
                "A day's size; 1 is all Wikimedia, 3 million events in 5 GB of JSON");
  command.Flag("--no-old-patches", options->no_old_patches,
               "Revert, delete and hide only what is from the same day");
  command.Value("--snapshot", "YYYY-MM", options->snapshot,
                "The snapshot's month (default: 2025-12)");
  command.Value("--seed", "N", options->seed, "The same seed gives the same files (default: 1)");
  command.Value("--snapshot-format", "FORMAT", options->snapshot_format, "Default: parquet")
      .OneOf({"parquet", "dumps", "none"});
  command.Value("--event-format", "FORMAT", options->event_format, "Default: json")
      .OneOf({"json", "parquet"});
  const auto describe = [](const simulate::Scenario& profile) {
    return fmt::format("--rows {} --wikis {} --months {} --days {} --day-scale {}", profile.rows,
                       profile.wikis, profile.months, profile.days, profile.day_scale);
  };
  command.Footer(
      fmt::format("Profiles:\n  small (default)  {}\n  wikimedia        {}\n"
                  "  wikimedia-local  The same, with page ids that grow with time, and most\n"
                  "                   deletions and reverts on young pages",
                  describe(simulate::kSmall), describe(simulate::kWikimedia)));
  command.Run([options](Session& session) { Run(*options, session); });
}

}  // namespace mwhist::cli
