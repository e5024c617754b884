#include "iceberg/spec/locations.h"

#include <fmt/format.h>

#include <filesystem>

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

std::string NormalizePath(std::string_view path) {
  std::string prefix;
  if (const std::size_t colon = path.find(':'); colon < path.find('/')) {
    std::string_view scheme = path.substr(0, colon);
    if (scheme == "s3a" || scheme == "s3n") scheme = "s3";
    path.remove_prefix(colon + 1);
    const std::string_view authority =
        path.starts_with("//") ? path.substr(0, path.find('/', 2)) : "";
    path.remove_prefix(authority.size());
    if (scheme != "file") prefix = fmt::format("{}:{}", scheme, authority);
  }
  if (!path.contains("//") && !path.contains("/.")) return prefix.append(path);
  return prefix + std::filesystem::path(path).lexically_normal().string();
}

}  // namespace mwhist::iceberg
