#include "admin/maintain.h"

#include <algorithm>
#include <iostream>
#include <list>
#include <memory>
#include <nlohmann/json.hpp>

#include "admin/datasets.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "cli/terminal.h"

namespace mwhist::cli {
namespace {

using admin::MaintenanceResult;

// One of a procedure's options, as the command line sets it.
struct Setting {
  admin::Procedure::Option option;
  bool flag = false;
};

void ParseValue(const std::string& text, Setting& setting) { setting.option.set(text); }

struct MaintainArguments {
  bool dry_run = false;
  std::optional<std::string> datasets;
  std::string cadence = "monthly";
  std::optional<std::string> instance;
  std::list<Setting> settings;
};

Json ToJson(const MaintenanceResult& result) {
  Json json = {{"table", result.table.ToString()}, {"procedure", nullptr}, {"status", "done"}};
  if (result.table.name.empty()) json["table"] = nullptr;
  if (!result.procedure.empty()) json["procedure"] = result.procedure;
  if (result.error || !result.skipped.empty()) {
    json["status"] = result.error ? "failed" : "skipped";
    json["reason"] = result.error ? result.error->what() : result.skipped;
  }
  for (const auto& [name, count] : result.report.counts) json[name] = count;
  if (!result.report.deleted_files.empty()) json["files"] = result.report.deleted_files;
  return json;
}

// Such as `expired 3 snapshots, deleted 1 data file, 4.0 KB`.
std::string Describe(const MaintenanceResult& result) {
  if (result.error) return "failed";
  if (!result.skipped.empty()) return "skipped: " + result.skipped;
  std::string text;
  std::string_view last_verb;
  for (const auto& [name, count] : result.report.counts) {
    if (count == 0) continue;
    const std::string_view verb = name.substr(0, name.find('_'));
    std::string noun(name.substr(verb.size() + 1, name.size() - verb.size() - 2));
    std::ranges::replace(noun, '_', ' ');
    if (noun == "byte") {
      text += fmt::format(" ({})", FormatBytes(count));
      continue;
    }
    if (!text.empty()) text += verb == last_verb ? ", " : "; ";
    if (verb != last_verb) text += fmt::format("{} ", verb == "rewritten" ? "rewrote" : verb);
    text += FormatCount(count, noun);
    last_verb = verb;
  }
  return text.empty() ? "nothing to do" : text;
}

std::string ToText(const std::vector<MaintenanceResult>& results, bool dry_run) {
  if (results.empty()) return "No table is due for maintenance.\n";
  std::string text = dry_run ? "Dry run: none of this has been done.\n" : "";
  const iceberg::TableName* table = nullptr;
  for (const MaintenanceResult& result : results) {
    if (result.procedure.empty()) continue;
    if (table == nullptr || *table != result.table) text += result.table.ToString() + '\n';
    table = &result.table;
    text += fmt::format("  {:26}{}\n", result.procedure, Describe(result));
    for (const std::string& file : result.report.deleted_files)
      text += fmt::format("    {}\n", file);
  }
  return text;
}

// Exits with the failures' code, or 1 if they differ.
void Report(const std::vector<MaintenanceResult>& results, bool dry_run, Session& session) {
  Json json = {{"dry_run", dry_run}, {"results", Json::array()}};
  std::string errors;
  int& exit_code = session.exit_code;
  for (const MaintenanceResult& result : results) {
    json["results"].push_back(ToJson(result));
    if (!result.error) continue;
    const ErrorKind kind = result.error->kind();
    errors += fmt::format("{}: {}{}\n", kind == ErrorKind::kNotYet ? "not yet" : "error",
                          result.table.name.empty() ? "" : result.table.ToString() + ": ",
                          result.error->what());
    const auto code = static_cast<int>(kind);
    exit_code = exit_code == 0 || exit_code == code || kind == ErrorKind::kInterrupted ? code : 1;
    json["error"] = result.error->what();
    json["exit_code"] = exit_code;
  }
  session.Print(json, ToText(results, dry_run));
  std::fflush(stdout);
  std::cerr << Printable(errors);
}

void RunAll(const MaintainArguments& arguments, Session& session) {
  const store::Workspace workspace = session.OpenWorkspace();
  const bool dry_run = arguments.dry_run;
  if (!arguments.datasets) {
    return Report(admin::Maintain(workspace, admin::RoutineSteps(), dry_run), dry_run, session);
  }
  const admin::Cadence cadence = admin::ParseCadence(arguments.cadence);
  return Report(admin::MaintainDatasets(workspace, admin::ReadDatasets(*arguments.datasets),
                                        cadence, arguments.instance, dry_run),
                dry_run, session);
}

void RunOne(const MaintainArguments& arguments, const std::shared_ptr<admin::Procedure>& procedure,
            Session& session) {
  if (arguments.datasets) {
    throw UsageError("--datasets chooses the procedures itself; name none beside it");
  }
  for (const Setting& setting : arguments.settings) {
    if (setting.flag) setting.option.set("true");
  }
  return Report(admin::Maintain(session.OpenWorkspace(), {{.procedure = procedure, .named = true}},
                                arguments.dry_run),
                arguments.dry_run, session);
}

}  // namespace

void AddMaintain(Command& program) {
  const std::string dry_run_help = "Report what would be done, and change nothing";
  auto arguments = std::make_shared<MaintainArguments>();
  Command all = program.Subcommand("maintain", "Compact and clean up any Iceberg table");
  all.Flag("--dry-run", arguments->dry_run, dry_run_help);
  const Option datasets = all.Value("--datasets", "FILE", arguments->datasets,
                                    "Maintain the tables that this datasets.yaml declares");
  all.Value("--cadence", "CADENCE", arguments->cadence,
            "Only those due daily, weekly or monthly [monthly]")
      .Needs(datasets);
  all.Value("--instance", "NAME", arguments->instance,
            "Only those that this Airflow instance makes")
      .Needs(datasets);
  all.Footer("With no procedure named, all but delete-old-rows run, in the order above.");
  all.Run([arguments](Session& session) { RunAll(*arguments, session); });

  for (const std::shared_ptr<admin::Procedure>& procedure : admin::AllProcedures()) {
    const admin::Procedure::Traits traits = procedure->traits();
    Command one = all.Subcommand(std::string(traits.name), std::string(traits.summary));
    one.Flag("--dry-run", arguments->dry_run, dry_run_help);
    for (const admin::Procedure::Option& option : procedure->Options()) {
      Setting& setting = arguments->settings.emplace_back(option);
      const std::string name = fmt::format("--{}", option.name);
      const std::string help(option.help);
      Option added = option.placeholder.empty()
                         ? one.Flag(name, setting.flag, help)
                         : one.Value(name, std::string(option.placeholder), setting, help);
      if (option.required) added.Required();
    }
    one.Run([arguments, procedure](Session& session) { RunOne(*arguments, procedure, session); });
  }
}

}  // namespace mwhist::cli
