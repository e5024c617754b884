#pragma once

#include <string>
#include <string_view>

#include "iceberg/spec/table_metadata.h"

namespace mwhist::iceberg {

// A doubled slash in a stored path hides the file from some engines.
std::string WithoutTrailingSlashes(std::string_view folder);

inline std::string_view FileName(std::string_view path) { return path.substr(path.rfind('/') + 1); }
inline std::string_view FolderName(std::string_view path) {
  return path.substr(0, path.rfind('/'));
}

// Whether `path` is `folder` or lies below it. Both must be spelled alike.
inline bool IsWithin(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

// Whether two paths are one, however they are spelled or linked. Two hard links to a file are not.
bool IsOnePlace(std::string_view one, std::string_view other);

// Metadata files are named `<version>-<uuid>.metadata.json`. -1 for any other name.
std::int64_t VersionNumberOf(std::string_view metadata_path);

// Where new files go: under the table's location, unless its properties say otherwise.
std::string DataFolder(const TableMetadata& table);
std::string MetadataFolder(const TableMetadata& table);

// One spelling for a stored path, for comparing only: `file:///a//b` gives `/a/b`, and `s3a://`
// gives `s3://`.
std::string NormalizePath(std::string_view path);

}  // namespace mwhist::iceberg
