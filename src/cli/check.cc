#include "admin/check.h"

#include <fmt/format.h>

#include <array>
#include <nlohmann/json.hpp>
#include <ranges>

#include "cli/check_wiki.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "cli/terminal.h"

namespace mwhist::cli {
namespace {

constexpr std::size_t kFindingsShown = 20;

struct IndexWords {
  std::string_view json;
  std::string_view text;
};

// In the order of admin::IndexState.
constexpr auto kIndexWords = std::to_array<IndexWords>({
    {"not-checked", "not checked"},
    {"absent", "absent; the next run builds it"},
    {"behind", "behind the table; the next run catches it up"},
    {"in-step", "in step with the table"},
    {"faulty", "faulty"},
});

const IndexWords& WordsFor(admin::IndexState state) {
  return kIndexWords.at(static_cast<std::size_t>(state));
}

std::string_view Severity(const iceberg::Finding& finding) {
  return finding.fault() ? "fault" : "warning";
}

std::string CheckText(const admin::CheckReport& report, const std::string& table) {
  std::string text;
  for (const iceberg::Finding& finding : report.findings | std::views::take(kFindingsShown)) {
    text += fmt::format("{} ({}): {}\n  {}\n  {}\n\n", Severity(finding), finding.kind,
                        finding.file, finding.problem, finding.remedy);
  }
  if (report.findings.size() > kFindingsShown) {
    text += fmt::format("... and {} more; --json lists all.\n\n",
                        FormatCount(std::ssize(report.findings) - kFindingsShown));
  }
  text += FormatColumns({{"Files", fmt::format("{} in {}, with {}", FormatCount(report.rows, "row"),
                                               FormatCount(report.data_files, "data file"),
                                               FormatCount(report.delete_files, "delete file"))},
                         {"Keys and ledger", report.history_checked ? "checked" : "not checked"},
                         {"Revision index", std::string(WordsFor(report.index).text)}});
  if (report.faults() > 0) {
    return text + fmt::format("{} has {}.\n", table, FormatCount(report.faults(), "fault"));
  }
  if (report.rows_checked) return text + fmt::format("{} is sound.\n", table);
  return text + fmt::format("No fault was found in {}, but not all its rows were read.\n", table);
}

Json CheckJson(const admin::CheckReport& report, const std::string& table) {
  Json findings = Json::array();
  for (const iceberg::Finding& finding : report.findings) {
    findings.push_back({{"severity", Severity(finding)},
                        {"kind", finding.kind},
                        {"file", finding.file},
                        {"problem", finding.problem},
                        {"remedy", finding.remedy}});
  }
  return {{"table", table},
          {"snapshot_id", report.snapshot},
          {"ok", report.faults() == 0},
          {"rows", report.rows},
          {"data_files", report.data_files},
          {"delete_files", report.delete_files},
          {"rows_checked", report.rows_checked},
          {"history_checked", report.history_checked},
          {"index", WordsFor(report.index).json},
          {"findings", findings}};
}

}  // namespace

void AddCheck(Command& program) {
  Command command =
      program.Subcommand("check", "Verify the table's files, metadata and invariants");
  command.Footer(
      "Reads every row, changes nothing, and exits with 1 if it finds a fault. Each finding says\n"
      "how to recover. Damage that only older snapshots suffer is a warning.");
  const auto against_wiki = std::make_shared<WikiCheckOptions>();
  against_wiki->Declare(command);
  command.Run([against_wiki](Session& session) {
    if (against_wiki->is_wanted) return RunWikiCheck(*against_wiki, session);
    const store::Workspace workspace = session.OpenWorkspace();
    const admin::CheckReport report = admin::CheckTable(workspace);
    const std::string table = workspace.table.ToString();
    session.Print(CheckJson(report, table), CheckText(report, table));
    session.exit_code = report.faults() == 0 ? 0 : 1;
  });
}

}  // namespace mwhist::cli
