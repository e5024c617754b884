#include "iceberg/spec/locations.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>

#include "io/uri.h"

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

bool IsOnePlace(std::string_view one, std::string_view other) {
  const auto plain = [](std::string_view given) -> std::string {
    std::string path = NormalizePath(WithoutTrailingSlashes(given));
    // One cluster goes by its name service and by each name node's host.
    if (path.starts_with("hdfs://")) return "hdfs:" + io::Uri::Parse(path).path;
    if (io::IsRemote(path)) return path;
    std::error_code unreachable;
    const std::filesystem::path real = std::filesystem::weakly_canonical(path, unreachable);
    return unreachable ? path : real.string();
  };
  std::error_code missing;
  // A folder that is mounted twice has two real paths.
  return plain(one) == plain(other) ||
         (std::filesystem::is_directory(plain(one), missing) &&
          std::filesystem::equivalent(plain(one), plain(other), missing));
}

std::int64_t VersionNumberOf(std::string_view metadata_path) {
  const std::string_view name = FileName(metadata_path);
  int number = -1;
  std::from_chars(name.begin(), name.end(), number);
  return std::max(number, -1);
}

}  // namespace mwhist::iceberg
