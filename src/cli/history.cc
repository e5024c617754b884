#include <nlohmann/json.hpp>

#include "analytics/timeline.h"
#include "cli/answer.h"
#include "cli/commands.h"
#include "cli/questions.h"

namespace mwhist::cli {
namespace {

struct HistoryArguments {
  analytics::TimelineRequest request;
  std::optional<std::string> at;
  std::optional<std::string> format;
};

void RunHistory(const HistoryArguments& arguments, Session& session) {
  const analytics::TimelineRequest& request = arguments.request;
  const std::array given = {request.page.has_value(), request.page_id.has_value(),
                            request.editor.has_value(), request.editor_id.has_value()};
  if (std::ranges::count(given, true) != 1) {
    throw UsageError("give exactly one of --page, --page-id, --editor and --editor-id");
  }
  const store::Workspace workspace = session.OpenWorkspace();
  const auto version = analytics::TableVersion::Open(workspace, arguments.at);
  request.selection.Check(version.table, version.snapshot);
  const store::Wikis& wikis = request.selection.wikis;
  if ((request.page_id || request.editor_id) &&
      (wikis.empty() ? version.table.ledger.wikis.size() : wikis.size()) > 1) {
    throw UsageError("each wiki has ids of its own, so name one with --wiki");
  }
  PrintAnswer(
      {version, wikis, TimelineScript(version, request, workspace.runtime), version.Reading(wikis)},
      arguments.format, {}, session);
}

}  // namespace

void AddHistory(Command& program) {
  const auto arguments = std::make_shared<HistoryArguments>();
  analytics::TimelineRequest& request = arguments->request;
  Command command = program.Subcommand("history", "List what happened to a page, or by an editor");
  const Option page =
      command.Value("--page", "TITLE", request.page, "A present or former title, like Talk:Ada");
  command
      .Value("--namespace", "NUMBER", request.page_namespace,
             "The title's namespace, in place of a prefix")
      .Needs(page);
  command.Value("--page-id", "ID", request.page_id, "A page, by its id");
  command.Value("--editor", "NAME", request.editor, "A present or former name, or an IP address");
  command.Value("--editor-id", "ID", request.editor_id, "An account, by its id");
  DeclareSelection(command, request.selection);
  DeclareAt(command, arguments->at);
  DeclareFormat(command, arguments->format);
  command.Footer(
      "What the wikis have hidden is left out.\n\n"
      "  mwhist history --page \"Ada Lovelace\" --wiki simplewiki --from 2026");
  command.Run([arguments](Session& session) { RunHistory(*arguments, session); });
}

}  // namespace mwhist::cli
