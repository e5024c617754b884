#include "admin/rollback.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/session.h"

namespace mwhist::cli {

void AddRollback(Command& program) {
  const auto target = std::make_shared<std::string>();
  Command command = program.Subcommand("rollback", "Return the table to an earlier snapshot");
  command.Value("target,--to", "SNAPSHOT|TAG|TIME", *target, "The state to return to").Required();
  command.Footer(
      "The ledger, the patch log and the revision index go back with it; the watermark does not.\n"
      "Nothing is deleted, so until it expires the snapshot left behind can be returned to too.\n\n"
      "  mwhist inspect history\n"
      "  mwhist rollback 2026-03-05T06:00:00Z");
  command.Run([target](Session& session) {
    const auto [from, to] = admin::Rollback(session.OpenWorkspace(), *target);
    session.Print({{"previous_snapshot_id", from}, {"snapshot_id", to}},
                  from == to ? fmt::format("The table is already at snapshot {}\n", to)
                             : fmt::format("The table is at snapshot {}; it was at {}\n", to,
                                           from ? std::to_string(*from) : "none"));
  });
}

}  // namespace mwhist::cli
