#include "admin/tag.h"

#include <memory>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/session.h"

namespace mwhist::cli {
namespace {

struct TagArguments {
  admin::TagRequest request;
  std::optional<std::string> keep_for;
  bool remove = false;
};

void Run(const TagArguments& arguments, Session& session) {
  admin::TagRequest request = arguments.request;
  if (arguments.keep_for) request.keep_for = ParseAge(*arguments.keep_for);
  const store::Workspace workspace = session.OpenWorkspace();
  const iceberg::Snapshot snapshot = arguments.remove ? admin::DeleteTag(workspace, request.name)
                                                      : admin::SetTag(workspace, request);
  const std::string committed = FormatTimestamp(snapshot.time);
  session.Print(
      {{"table", workspace.table.ToString()},
       {"tag", request.name},
       {"snapshot_id", snapshot.id},
       {"committed_at", committed},
       {"deleted", arguments.remove}},
      fmt::format("The tag {} {} snapshot {}, committed {}.\n", request.name,
                  arguments.remove ? "is deleted. It named" : "names", snapshot.id, committed));
}

}  // namespace

void AddTag(Command& program) {
  auto arguments = std::make_shared<TagArguments>();
  admin::TagRequest& request = arguments->request;
  Command command =
      program.Subcommand("tag", "Name a snapshot, so that it is kept and can be cited");
  command.Value("name", "NAME", request.name, "The tag's name").Required();
  const Option remove = command.Flag("--delete", arguments->remove, "Delete the tag");
  command
      .Value("--at", "SNAPSHOT|TAG|TIME", request.at,
             "A snapshot id, tag, branch or time of commit [the current snapshot]")
      .Excludes(remove);
  command
      .Value("--keep-for", "AGE", arguments->keep_for,
             "Let expire-snapshots drop the tag after this long, such as 90d [never]")
      .Excludes(remove);
  command.Flag("--replace", request.replace, "Move the tag if it exists").Excludes(remove);
  command.Footer(
      "  mwhist tag paper-2026\n"
      "  mwhist sql --at paper-2026 \"SELECT count(*) FROM history\"");
  command.Run([arguments](Session& session) { Run(*arguments, session); });
}

}  // namespace mwhist::cli
