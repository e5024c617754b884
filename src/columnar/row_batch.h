#pragma once

// Rows of the history table to and from Arrow.

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/arena.h"
#include "model/row.h"

namespace mwhist::columnar {

// mwhist's own columns, all nullable, as utf8, int64, int32, bool, timestamp[us, UTC], list<utf8>
// and map<utf8, utf8>.
const std::shared_ptr<arrow::Schema>& HistorySchema();

// A batch of that schema, with its own copy of the text.
std::shared_ptr<arrow::RecordBatch> ToBatch(std::span<const model::Row> rows);

// `batch` holds any of the table's columns, by name; the others read as NULL. The rows' text lives
// in `batch` and `arena`.
std::vector<model::Row> FromBatch(const arrow::RecordBatch& batch, Arena& arena);

// The same rows, in order, a few hundred at a time and valid only during the call. For scans: its
// cost follows the number of columns in `batch`, not the size of a whole row.
void VisitRows(const arrow::RecordBatch& batch,
               const std::function<void(std::span<const model::Row>)>& visit);

}  // namespace mwhist::columnar
