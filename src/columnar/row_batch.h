#pragma once

// Rows of the history table and the state tables, to and from Arrow.

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "base/arena.h"
#include "model/row.h"

namespace mwhist::columnar {

// A `Record` is a model::Row, or one of model/state.h. Its columns are all nullable, as utf8,
// int64, int32, bool, timestamp[us, UTC], list<utf8> and map<utf8, utf8>.
template <typename Record>
const std::shared_ptr<arrow::Schema>& SchemaOf();

// A batch of that schema, with its own copy of the text.
template <typename Record>
std::shared_ptr<arrow::RecordBatch> BatchOf(std::span<const Record> rows);

// `batch` holds any of the record's columns, by name; the others read as NULL. The text lives in
// `batch` and `arena`.
template <typename Record>
std::vector<Record> RecordsOf(const arrow::RecordBatch& batch, Arena& arena);

// The three for mwhist's own columns of the history table.
inline const std::shared_ptr<arrow::Schema>& HistorySchema() { return SchemaOf<model::Row>(); }
inline std::shared_ptr<arrow::RecordBatch> ToBatch(std::span<const model::Row> rows) {
  return BatchOf(rows);
}
inline std::vector<model::Row> FromBatch(const arrow::RecordBatch& batch, Arena& arena) {
  return RecordsOf<model::Row>(batch, arena);
}

// The same rows, in order, a few hundred at a time and valid only during the call. For scans: its
// cost follows the number of columns in `batch`, not the size of a whole row.
void VisitRows(const arrow::RecordBatch& batch,
               const std::function<void(std::span<const model::Row>)>& visit);

}  // namespace mwhist::columnar
