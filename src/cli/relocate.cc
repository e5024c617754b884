#include "admin/relocate.h"

#include <filesystem>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/session.h"
#include "cli/terminal.h"
#include "iceberg/catalog/server_catalogs.h"
#include "iceberg/catalog/sqlite_catalog.h"
#include "iceberg/spec/locations.h"
#include "io/uri.h"

namespace mwhist::cli {
namespace {

struct RelocateArguments {
  std::optional<std::string> to;
  std::optional<std::string> to_catalog;
};

// Unless it is named as the target, a catalog is changed only if no other warehouse can be using
// it.
void RequireOwnCatalog(const std::string& catalog, const std::string& warehouse) {
  const std::filesystem::path file =
      iceberg::IsServerCatalog(catalog) ? "" : iceberg::SqliteFileOf(catalog, warehouse);
  if (file.empty() || !iceberg::IsOnePlace(file.parent_path().native(), warehouse)) {
    throw UsageError(
        "that --catalog may be the original's too; pass --to-catalog with a new one for this copy, "
        "or with the same if the files were moved");
  }
  if (is_symlink(file) || (exists(file) && hard_link_count(file) > 1)) {
    throw Failure(
        "{} is linked to another file, as after `cp -l` or `cp -s`, so the original would change "
        "too; copy the warehouse without links, or pass --to",
        file.string());
  }
}

bool IsOneCatalog(const std::string& one, const std::string& other, const std::string& warehouse) {
  if (iceberg::IsServerCatalog(one) || iceberg::IsServerCatalog(other)) return one == other;
  return iceberg::IsOnePlace(iceberg::SqliteFileOf(one, warehouse),
                             iceberg::SqliteFileOf(other, warehouse));
}

admin::RelocateRequest RequestOf(const RelocateArguments& arguments, Session& session) {
  Settings& settings = session.settings();
  const std::string catalog = settings.catalog;
  admin::RelocateRequest request{.from = session.OpenWorkspace(),
                                 .takes_all_tables = !iceberg::IsServerCatalog(catalog)};
  if (arguments.to && io::IsRemote(*arguments.to) && !arguments.to_catalog) {
    throw UsageError(
        "a warehouse on S3 or HDFS cannot hold its own catalog; pass --to-catalog with "
        "a server's address or a new SQLite file");
  }
  if (arguments.to) settings.warehouse = arguments.to;
  settings.catalog = arguments.to_catalog.value_or(arguments.to ? "" : catalog);
  request.to = session.OpenWorkspace();
  const std::string& warehouse = request.from.warehouse;
  if (iceberg::IsOnePlace(warehouse, request.to.warehouse)) {
    request.to.warehouse = warehouse;
    request.is_same_catalog = IsOneCatalog(catalog, settings.catalog, warehouse);
    if (request.is_same_catalog && !arguments.to_catalog) RequireOwnCatalog(catalog, warehouse);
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
                      {"relocated", !table.needed_nothing},
                      {"files_copied", table.files_copied},
                      {"files_rewritten", table.files_rewritten}});
    text += table.needed_nothing ? fmt::format("{}: already in place\n", table.name)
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
  command.Value("--to", "DIR|URI", arguments->to,
                "Copy it to this folder, s3:// or hdfs:// [it stays where it is]");
  command.Value("--to-catalog", "URI", arguments->to_catalog,
                "The catalog of the result [catalog.db in its folder]");
  command.Footer(
      "Tags and earlier versions are kept, and the original is left as it is. If it is stopped,\n"
      "run it again.\n\n"
      "  cp -r warehouse copy && mwhist relocate --warehouse copy\n"
      "  mwhist relocate --to s3://lake/history --to-catalog lake.db");
  command.Run([arguments](Session& session) { RunRelocate(*arguments, session); });
}

}  // namespace mwhist::cli
