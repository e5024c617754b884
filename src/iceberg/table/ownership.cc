#include "iceberg/table/ownership.h"

#include "iceberg/spec/locations.h"

namespace mwhist::iceberg {

bool IsMoved(const Table& table) {
  return table.storage().Resolve(table.metadata_path()) != table.metadata_path();
}

void RefuseMovedTable(const Table& table) {
  if (!IsMoved(table)) return;
  throw Failure(
      "this warehouse is a copy, or was moved: its metadata names files in {}. Nothing was "
      "changed; run `mwhist relocate` to make it writable where it is",
      table.metadata().location);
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
