#pragma once

#include <arrow/type_fwd.h>

#include <span>

#include "iceberg/parquet/encode/leaf_values.h"

namespace mwhist::iceberg::encode {

// Appends rows, in the types that ToArrow gives, to the Parquet columns that ToParquet gives.
// Throws BadInput for a NULL in a required field.
void Shred(const arrow::RecordBatch& rows, std::span<LeafValues> leaves);

}  // namespace mwhist::iceberg::encode
