#pragma once

#include <arrow/record_batch.h>

#include <functional>

#include "sources/events/parsed_record.h"
#include "sources/parquet_input.h"

namespace mwhist::sources {

// A Parquet file of one of Hive's event tables. Throws BadInput if it is damaged. Not thread-safe.
class EventTable {
 public:
  explicit EventTable(const io::InputFile& file);

  // The next rows, with only the fields that events are made from. Null at the end.
  std::shared_ptr<arrow::RecordBatch> Next();

  std::int64_t rows_read() const { return rows_read_; }
  std::int64_t stored_bytes_read() const {
    return rows_read_ == rows_ ? bytes_ : bytes_ / rows_ * rows_read_;
  }

 private:
  ParquetInput input_;
  std::int64_t bytes_;
  std::vector<int> leaves_;
  int row_group_ = 0;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  std::int64_t rows_ = 0;
  std::int64_t rows_read_ = 0;
};

// Shows each row in turn. A reject comes with its JSON, to be mended and ingested like any other.
void ParseEventRows(const arrow::RecordBatch& rows, Timestamp now,
                    const std::function<void(const ParsedRecord&, std::string_view json)>& visit);

}  // namespace mwhist::sources
