#pragma once

#include <cstdint>
#include <span>

#include "iceberg/parquet/column_builder.h"
#include "iceberg/parquet/point/leaf.h"
#include "iceberg/parquet/point/page_decoder.h"
#include "iceberg/parquet/point/range_reader.h"

namespace mwhist::iceberg::point {

// A familiar field, and where its values go.
struct WantedField {
  const StoredField* stored = nullptr;
  ColumnBuilder* builder = nullptr;
};

// Appends the rows at these ascending positions, all within the row group, to each field's builder.
// It takes two rounds of reads: the offset indexes, then the pages.
void FetchRows(const RangeReader& file, const RowGroup& group,
               std::span<const std::int64_t> positions, std::span<const WantedField> fields,
               PageDecoder& decoder);

}  // namespace mwhist::iceberg::point
