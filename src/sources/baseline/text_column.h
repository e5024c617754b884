#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>

#include "sources/leaf_reader.h"

namespace mwhist::sources {

// Reads a top-level column of text into Arrow's arrays, in a third of the time that Arrow's own
// reader takes. It does not check that the text is UTF-8.
class TextColumn {
 public:
  static bool CanRead(const parquet::ColumnDescriptor& column);

  TextColumn(parquet::RowGroupReader& group, int column);

  // Throws parquet::ParquetException if the column is damaged.
  std::shared_ptr<arrow::Array> Next(std::int64_t rows);

 private:
  LeafReader leaf_;
  std::int16_t defined_;
};

}  // namespace mwhist::sources
