#pragma once

#include <arrow/type_fwd.h>

#include <memory>

#include "iceberg/parquet/point/leaf.h"
#include "iceberg/parquet/point/matcher.h"
#include "iceberg/parquet/point/page_decoder.h"
#include "iceberg/parquet/point/range_reader.h"

namespace mwhist::iceberg::point {

// False only if the row group's statistics rule the value out.
bool MayHold(const RowGroup& group, const Leaf& leaf, const Key& value);

// A column of a row group, read page by page. All arguments must outlive it.
std::unique_ptr<KeyColumn> OpenPagedKeys(const RangeReader& file, const RowGroup& group,
                                         const Leaf& leaf, PageDecoder& decoder);

// A column that the library has read, as one page.
std::unique_ptr<KeyColumn> OpenArrayKeys(std::shared_ptr<arrow::Array> array);

}  // namespace mwhist::iceberg::point
