#include "admin/relocate.h"

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/session.h"
#include "cli/terminal.h"
#include "iceberg/catalog/server_catalogs.h"
#include "iceberg/spec/locations.h"
#include "io/uri.h"

namespace mwhist::cli {
namespace {

struct RelocateArguments {
  std::optional<std::string> warehouse;
  std::optional<std::string> catalog;
};

admin::RelocateRequest RequestOf(const RelocateArguments& arguments, Session& session) {
  Settings& settings = session.settings();
  admin::RelocateRequest request{.from = session.OpenWorkspace(),
                                 .takes_all_tables = !iceberg::IsServerCatalog(settings.catalog)};
  if (arguments.warehouse && io::IsRemote(*arguments.warehouse) && !arguments.catalog) {
    throw UsageError(
        "a warehouse on S3 or HDFS cannot hold its own catalog; pass --to-catalog with "
        "a server's address or a new SQLite file");
  }
  if (!arguments.warehouse && !arguments.catalog && !settings.catalog.empty()) {
    throw UsageError(
        "that --catalog may be the original's too; pass --to-catalog with a new one for this copy, "
        "or with the same if the files were moved");
  }
  const std::string old_catalog = std::exchange(settings.catalog, arguments.catalog.value_or(""));
  if (arguments.warehouse) settings.warehouse = arguments.warehouse;
  request.to = session.OpenWorkspace();
  if (iceberg::IsOnePlace(request.from.warehouse, request.to.warehouse)) {
    request.to.warehouse = request.from.warehouse;
    request.keeps_catalog = old_catalog == settings.catalog;
  }
  return request;
}

void RunRelocate(const RelocateArguments& arguments, Session& session) {
  const admin::RelocateRequest request = RequestOf(arguments, session);
  Json tables = Json::array();
  std::string text;
  for (const admin::RelocatedTable& table : admin::Relocate(request)) {
    tables.push_back({{"table", table.name},
                      {"location", table.location},
                      {"relocated", !table.was_there},
                      {"files_copied", table.files_copied},
                      {"files_rewritten", table.files_rewritten}});
    text += table.was_there ? fmt::format("{}: already in place\n", table.name)
                            : fmt::format("{}: {} copied, {} rewritten\n", table.name,
                                          FormatCount(table.files_copied, "file"),
                                          FormatCount(table.files_rewritten));
  }
  session.Print({{"warehouse", request.to.warehouse}, {"tables", tables}},
                fmt::format("{}{} can be written to, and read by other engines\n", text,
                            request.to.warehouse));
}

}  // namespace

void AddRelocate(Command& program) {
  const auto arguments = std::make_shared<RelocateArguments>();
  Command command = program.Subcommand(
      "relocate", "Make a moved or copied warehouse writable, or copy it to another place");
  command.Value("--to", "DIR|URI", arguments->warehouse,
                "Copy it to this folder, s3:// or hdfs:// [it stays where it is]");
  command.Value("--to-catalog", "URI", arguments->catalog,
                "The catalog of the result [catalog.db in its folder]");
  command.Footer(
      "Tags and earlier versions are kept, and the original is left as it is. If it is stopped,\n"
      "run it again.\n\n"
      "  cp -r warehouse copy && mwhist relocate --warehouse copy\n"
      "  mwhist relocate --to s3://lake/history --to-catalog lake.db");
  command.Run([arguments](Session& session) { RunRelocate(*arguments, session); });
}

}  // namespace mwhist::cli
