#include "admin/set_partitioning.h"

#include <fmt/ranges.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "cli/terminal.h"

namespace mwhist::cli {
namespace {

struct SetPartitioningArguments {
  std::vector<std::string> fields;
  bool none = false;
  bool dry_run = false;
};

void Run(const SetPartitioningArguments& arguments, Session& session) {
  if (arguments.fields.empty() && !arguments.none) {
    throw UsageError("name the new partitioning, such as 'days(day)', or give --none");
  }
  std::vector<iceberg::Term> terms;
  if (!arguments.none)
    terms = iceberg::ParseTerms(fmt::to_string(fmt::join(arguments.fields, ", ")));
  const store::Workspace workspace = session.OpenWorkspace();
  const admin::PartitioningChange change =
      admin::SetPartitioning(workspace, terms, arguments.dry_run);
  const auto spelled = [](const std::string& fields) {
    return fields.empty() ? "unpartitioned" : "partitioned by " + Printable(fields);
  };
  const std::string table = workspace.table.ToString();
  const bool changed = change.before != change.after;
  session.Print({{"table", table},
                 {"dry_run", arguments.dry_run},
                 {"changed", changed},
                 {"previous_partitioning", change.before},
                 {"partitioning", change.after},
                 {"spec_id", change.spec_id}},
                changed ? fmt::format("New files of {} {} be {}; it was {}.\n", table,
                                      arguments.dry_run ? "would" : "will", spelled(change.after),
                                      spelled(change.before))
                        : fmt::format("{} is already {}.\n", table, spelled(change.after)));
}

}  // namespace

void AddSetPartitioning(Command& program) {
  auto arguments = std::make_shared<SetPartitioningArguments>();
  Command command =
      program.Subcommand("set-partitioning", "Change how a table's new files are partitioned");
  const Option fields = command.Value(
      "fields", "FIELD", arguments->fields,
      "A column, or years(c), months(c), days(c), hours(c), bucket(N, c) or truncate(N, c)");
  command.Flag("--none", arguments->none, "Leave the table unpartitioned").Excludes(fields);
  command.Flag("--dry-run", arguments->dry_run, "Only show what would change");
  command.Footer(
      "Queries stay the same, and no data is moved. To lay the old files out anew as well:\n\n"
      "  mwhist set-partitioning --table wmf_traffic.referrer_daily 'years(day)' lang\n"
      "  mwhist maintain rewrite-data-files --table wmf_traffic.referrer_daily --rewrite-all");
  command.Run([arguments](Session& session) { Run(*arguments, session); });
}

}  // namespace mwhist::cli
