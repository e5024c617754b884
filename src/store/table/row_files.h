#pragma once

// Whole files of the history table, read and written as rows.

#include <functional>
#include <optional>
#include <span>

#include "iceberg/parquet/projection.h"
#include "iceberg/parquet/rolling_writer.h"
#include "model/row.h"
#include "store/table/pending_snapshot.h"

namespace mwhist::store {

using RowsVisitor = std::function<void(std::span<const model::Row>)>;

// The file's live rows, in order, valid only during each call. Columns not asked for are NULL.
void ReadRows(io::Storage& storage, const iceberg::ScanTask& file,
              const iceberg::Projection& columns, const RowsVisitor& visit);

// The same for the rows at some ascending positions, whether deleted or not.
void ReadRowsAt(io::Storage& storage, const iceberg::DataFile& file,
                const iceberg::Projection& columns, std::span<const std::int64_t> positions,
                const RowsVisitor& visit);

// Adds rows to a pending snapshot, in files of their own for each stretch of one month's rows.
class RowWriter {
 public:
  // `sorted` promises that the rows come in the table's sort order.
  RowWriter(PendingSnapshot& snapshot, bool sorted);

  // Takes less memory, for files that readers then take a little longer over.
  void LimitRowGroups(std::int64_t bytes);
  void Write(std::span<const model::Row> rows);
  void Close();

 private:
  PendingSnapshot& snapshot_;
  iceberg::WriterOptions options_;
  std::optional<int> sort_order_id_;
  std::optional<Month> month_;
  std::optional<iceberg::RollingWriter> files_;
};

// Replaces a file of the pending snapshot by one without its deleted rows and those that `drop`
// picks. That may also change a row, in columns that the revision index and the sort order do not
// depend on.
void RewriteFile(PendingSnapshot& snapshot, const iceberg::ScanTask& file,
                 const std::function<bool(model::Row&)>& drop);

}  // namespace mwhist::store
