#pragma once

// How DuckDB gets a table's columns out of one Parquet file.

#include <string>
#include <vector>

#include "iceberg/parquet/projection.h"

namespace parquet {
class FileMetaData;
}

namespace mwhist::query {

// Files of equal layout can share one call of read_parquet.
struct FileLayout {
  // The entries of read_parquet's `schema` map.
  std::vector<std::string> sources;
  // For each of the table's columns, an expression over the sources. Empty if the file lacks it.
  std::vector<std::string> columns;

  auto operator<=>(const FileLayout&) const = default;
};

FileLayout LayoutOf(const iceberg::DataFile& file, const parquet::FileMetaData& footer,
                    const iceberg::Projection& projection);

}  // namespace mwhist::query
