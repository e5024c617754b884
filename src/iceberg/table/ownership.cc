#include "iceberg/table/ownership.h"

#include <filesystem>
#include <set>

#include "iceberg/spec/locations.h"
#include "io/uri.h"

namespace mwhist::iceberg {

void RefuseCopiedWarehouse(const Table& table) {
  const TableMetadata& metadata = table.metadata();
  const std::string there = WithoutTrailingSlashes(metadata.location);
  if (io::IsRemote(there)) return;
  const std::string here = table.catalog()->DefaultLocation(table.name());
  std::error_code missing;
  if (here.empty() || here == there || io::IsRemote(here) ||
      std::filesystem::equivalent(io::LocalPath(here), io::LocalPath(there), missing)) {
    return;
  }
  std::set<std::string_view> versions = {FileName(table.metadata_path())};
  for (const MetadataLogEntry& entry : metadata.metadata_log) versions.insert(FileName(entry.path));
  table.storage().List(here + "/metadata", [&](const io::StoredFile& file) {
    if (!versions.contains(FileName(file.path))) return;
    throw Failure(
        "{} is a copy, whose metadata still names the files of the original in {}; nothing was "
        "changed. Work on the original, or put the copy in its place",
        here, metadata.location);
  });
}

std::string FindOccupant(io::Storage& storage, const std::string& location) {
  std::string occupant;
  if (location.empty()) return occupant;
  storage.List(location, [&](const io::StoredFile& file) {
    const std::string_view name = FileName(file.path);
    if (!name.starts_with('.') &&
        !(name.starts_with("00000-") && name.contains(".metadata.json"))) {
      occupant = file.path;
    }
  });
  return occupant;
}

}  // namespace mwhist::iceberg
