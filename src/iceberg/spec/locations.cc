#include "iceberg/spec/locations.h"

namespace mwhist::iceberg {
namespace {

std::string Folder(const TableMetadata& table, std::string_view property, std::string_view name) {
  if (const auto folder = TextProperty(table.properties, property)) {
    return WithoutTrailingSlashes(*folder);
  }
  return WithoutTrailingSlashes(table.location).append("/").append(name);
}

}  // namespace

std::string WithoutTrailingSlashes(std::string_view folder) {
  return std::string(folder.substr(0, folder.find_last_not_of('/') + 1));
}

std::string DataFolder(const TableMetadata& table) {
  return Folder(table, "write.data.path", "data");
}

std::string MetadataFolder(const TableMetadata& table) {
  return Folder(table, "write.metadata.path", "metadata");
}

void TryToDelete(io::Storage& storage, const std::vector<std::string>& paths) noexcept {
  for (const std::string& path : paths) {
    try {
      storage.Delete(path);
    } catch (...) {
      continue;
    }
  }
}

}  // namespace mwhist::iceberg
