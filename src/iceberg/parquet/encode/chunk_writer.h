#pragma once

#include <cstdint>

#include "iceberg/parquet/encode/leaf_values.h"
#include "iceberg/parquet/encode/page_writer.h"

namespace parquet {
class ColumnChunkMetaDataBuilder;
class ColumnIndexBuilder;
class OffsetIndexBuilder;
}  // namespace parquet

namespace mwhist::iceberg::encode {

// What the end of the file will say of a column chunk.
struct ChunkMetadata {
  parquet::ColumnChunkMetaDataBuilder& chunk;
  parquet::ColumnIndexBuilder& column_index;
  parquet::OffsetIndexBuilder& offset_index;
};

// Cuts a finished leaf of so many rows into pages of plain values or of dictionary indices, which
// every engine's reader takes, and writes them. Returns their size, were they not compressed.
std::int64_t WriteChunk(const LeafValues& leaf, std::int64_t rows, const WriterOptions& options,
                        PageWriter& pages, const ChunkMetadata& metadata);

}  // namespace mwhist::iceberg::encode
