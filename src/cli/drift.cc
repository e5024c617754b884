#include "load/reconcile/drift.h"

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/questions.h"
#include "cli/terminal.h"

namespace mwhist::cli {
namespace {

std::string ExampleText(const Json& example) {
  const auto value = [&](const char* side) {
    return example.at(side).is_null() ? "NULL" : example.at(side).get<std::string>();
  };
  std::string text = fmt::format("{} {} ({})", example.at("wiki").get<std::string>(),
                                 example.at("id").dump(), example.at("type").get<std::string>());
  if (!example.at("events").is_null() || !example.at("snapshot").is_null())
    text += fmt::format(": {} -> {}", value("events"), value("snapshot"));
  return text;
}

std::string DriftText(const Json& drift) {
  std::vector<std::vector<std::string>> totals = {
      {"Entity", "Identical", "Different", "Only in events", "Only in snapshot"}};
  std::vector<std::vector<std::string>> details = {
      {"Entity", "What", "Rows", "Example (events -> snapshot)"}};
  for (const auto& [name, entity] : drift.at("entities").items()) {
    std::vector<std::string>& line = totals.emplace_back(1, name);
    for (const char* verdict : {"identical", "different", "only_in_events", "only_in_snapshot"}) {
      line.push_back(FormatCount(entity.at(verdict)));
    }
    for (const auto& [what, examples] : entity.at("examples").items()) {
      const bool is_column = entity.at("columns").contains(what);
      details.push_back({name, what,
                         FormatCount((is_column ? entity.at("columns") : entity).at(what)),
                         ExampleText(examples.at(0))});
    }
  }
  return fmt::format("The events rows of {} against the snapshot {}\n\n{}{}",
                     FormatCount(std::ssize(drift.at("wikis")), "wiki"),
                     drift.at("snapshot").get<std::string>(), FormatColumns(totals),
                     details.size() > 1 ? '\n' + FormatColumns(details) : "");
}

Json FindRecordedDrift(const store::HistoryTable& table, std::optional<Month> month,
                       const store::Wikis& wikis) {
  Json found;
  for (const Json& drift : store::RecordedDrift(table)) {
    if (month && drift.at("snapshot") != FormatMonth(*month)) continue;
    if (std::ranges::includes(drift.at("wikis").get<store::Wikis>(), wikis)) found = drift;
  }
  if (!found.is_null()) return found;
  throw NotYet(
      "no reconcile{} has replaced events rows; give a snapshot's PATH and --snapshot to "
      "compare with it now",
      month ? " of " + FormatMonth(*month) : "");
}

}  // namespace

void AddDrift(Command& program) {
  struct Options {
    std::vector<std::string> paths;
    std::optional<Month> month;
    analytics::Selection selection;
  };
  const auto options = std::make_shared<Options>();
  Command command =
      program.Subcommand("drift", "Show how the events rows differ from a monthly snapshot");
  command.Value("paths", "PATH", options->paths,
                "A snapshot, as for reconcile [none: show what the last reconcile found]");
  command.Value("--snapshot", "YYYY-MM", options->month, "The snapshot's month");
  DeclareWikis(command, options->selection.wikis);
  command.Footer("It changes nothing.\n\n  mwhist drift dumps/2026-03 --snapshot 2026-03");
  command.Run([options](Session& session) {
    if (!options->paths.empty() && !options->month) throw UsageError("a PATH needs --snapshot");
    const store::Workspace workspace = session.OpenWorkspace();
    const store::HistoryTable table = OpenHistory(workspace);
    const analytics::Selection& selection = options->selection;
    selection.Check(table);
    const Json drift =
        options->paths.empty()
            ? FindRecordedDrift(table, options->month, selection.wikis)
            : load::MeasureDrift(table, {options->paths, *options->month, selection.wikis},
                                 workspace.runtime);
    session.Print(drift, DriftText(drift));
  });
}

}  // namespace mwhist::cli
