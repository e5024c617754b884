#include "iceberg/catalog/pointer_catalog.h"

#include <algorithm>
#include <utility>

#include "base/error.h"
#include "iceberg/spec/locations.h"
#include "iceberg/spec/metadata_json.h"

namespace mwhist::iceberg {
namespace {

constexpr std::int64_t kDefaultLoggedVersions = 100;

// Returns the files that fall out of the log, if the table asks for those to be deleted.
std::vector<std::string> LogPreviousVersion(const TableVersion& base, TableMetadata& next) {
  auto& log = next.metadata_log;
  // The base's own time may have been found to lie in the future.
  log.push_back({.time = std::min(base.metadata->last_updated, next.last_updated),
                 .path = base.metadata_path});
  const std::int64_t limit = NumberProperty(next.properties, "write.metadata.previous-versions-max",
                                            kDefaultLoggedVersions);
  const auto first_kept = log.end() - std::clamp<std::int64_t>(limit, 1, std::ssize(log));
  std::vector<std::string> obsolete;
  if (FlagProperty(next.properties, "write.metadata.delete-after-commit.enabled", false)) {
    for (auto entry = log.begin(); entry != first_kept; ++entry) obsolete.push_back(entry->path);
  }
  log.erase(log.begin(), first_kept);
  return obsolete;
}

}  // namespace

std::optional<TableVersion> PointerCatalog::Load(const TableName& name) {
  for (auto path = ReadPointer(name); path;) {
    try {
      return TableVersion{
          *path, std::make_shared<TableMetadata>(ParseTableMetadata(storage()->ReadAll(*path)))};
    } catch (const Error& error) {
      // Later commits may have deleted the file since the pointer was read.
      const std::string tried = *path;
      if (error.cause() == Cause::kNotFound) path = ReadPointer(name);
      if (path != tried) continue;
      throw error.Prefixed(fmt::format("cannot open the table {} at {}", name.ToString(), tried));
    }
  }
  return std::nullopt;
}

CommitOutcome PointerCatalog::Register(const TableName& name, const TableVersion* base,
                                       const TableVersion& next) {
  storage()->Sync();
  return SwapPointer(name, base, next);
}

CommitResult PointerCatalog::Commit(const TableName& name, const TableVersion* base,
                                    TableMetadata next, const Runtime& runtime) {
  std::vector<std::string> obsolete;
  if (base != nullptr) obsolete = LogPreviousVersion(*base, next);
  const std::string path = fmt::format(
      "{}/{:05}-{}.metadata.json", MetadataFolder(next),
      base != nullptr ? VersionNumberOf(base->metadata_path) + 1 : 0, runtime.NewUuid());
  CommitResult result{.version = {.metadata_path = path,
                                  .metadata = std::make_shared<TableMetadata>(std::move(next))}};
  try {
    storage()->WriteAll(path, ToJson(*result.version.metadata));
    storage()->Sync();
    result.outcome = SwapPointer(name, base, result.version);
  } catch (const Error&) {
    storage()->TryToDelete({path});
    throw;
  }
  if (result.outcome == CommitOutcome::kConflict) storage()->TryToDelete({path});
  if (result.outcome == CommitOutcome::kDone) storage()->TryToDelete(obsolete);
  return result;
}

}  // namespace mwhist::iceberg
