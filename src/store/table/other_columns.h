#pragma once

// Rows to and from batches of the table's own schema, where other engines may have added columns or
// reordered them. Rows carry the added columns' values, unread, in `other_columns`.

#include <arrow/type_fwd.h>

#include <span>
#include <vector>

#include "base/arena.h"
#include "iceberg/table/table.h"
#include "model/row.h"

namespace mwhist::store {

// The positions of the columns that are not mwhist's.
std::vector<int> OtherColumns(const arrow::Schema& schema);

// The rows' text lives in `batch` and `text`.
std::vector<model::Row> RowsOf(const arrow::RecordBatch& batch, Arena& text);

// `own` is of columnar::HistorySchema(). The other columns come from `rows`, which it was made of,
// or without those are NULL.
std::shared_ptr<arrow::RecordBatch> InSchema(const iceberg::Table& table,
                                             const arrow::RecordBatch& own,
                                             std::span<const model::Row> rows = {});

}  // namespace mwhist::store
