#pragma once

// Verifies a Parquet file's pages without unpacking them, for readers that do not.

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "iceberg/parquet/parquet_footer.h"

namespace mwhist::iceberg {

// One column's pages in one row group, as the footer describes them.
struct ColumnChunk {
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  std::int64_t values = 0;
  std::int64_t plain_pages = -1;  // Data pages of plain values. Negative if the footer lacks it.
};

// All lie within the file. Empty if the file's writer made no page checksums.
std::vector<ColumnChunk> ChecksummedChunks(arrow::io::RandomAccessFile& input,
                                           const ParquetFooter& footer, const std::string& path);

// Whether any reader that unpacks a page also verifies it.
bool HasFrameChecksums(const ParquetFooter& footer);

// Throws unless each page passes its checksum, and the pages' headers agree with the footer.
void VerifyPages(const ColumnChunk& chunk, std::shared_ptr<arrow::Buffer> bytes,
                 const std::string& path);

}  // namespace mwhist::iceberg
