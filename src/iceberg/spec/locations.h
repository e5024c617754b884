#pragma once

#include <string>
#include <string_view>

#include "iceberg/spec/table_metadata.h"

namespace mwhist::iceberg {

// A doubled slash in a stored path hides the file from some engines.
std::string WithoutTrailingSlashes(std::string_view folder);

inline std::string_view FileName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

// Where new files go: under the table's location, unless its properties say otherwise.
std::string DataFolder(const TableMetadata& table);
std::string MetadataFolder(const TableMetadata& table);

// One spelling for a stored path, for comparing only: `file:///a//b` gives `/a/b`, and `s3a://`
// gives `s3://`.
std::string NormalizePath(std::string_view path);

}  // namespace mwhist::iceberg
