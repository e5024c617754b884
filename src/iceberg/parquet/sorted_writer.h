#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "base/runtime.h"
#include "iceberg/parquet/rolling_writer.h"
#include "iceberg/spec/data_file.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

struct SortedWriterOptions {
  // Often `metadata().sort_order()`. Files record its id unless that is 0.
  SortOrder order;
  // For all that the writer holds, in bytes. 0 is up to half of the runtime's limit.
  std::int64_t memory_budget = 0;
  // What the caller holds meanwhile, beside its input. It comes off the runtime's limit.
  std::int64_t reserved_bytes = 0;
  // 0 is the table's `write.target-file-size-bytes`.
  std::int64_t target_file_bytes = 0;
  // Optional. Called from several threads at once.
  BatchObserver observe;
  // Unset is the table's current one.
  std::optional<int> spec_id;
};

// Turns any number of rows, in any order, into sorted data files in the table's current schema,
// spilling to the runtime's scratch folder. Rows with equal keys are ordered by their
// content, so the files' rows depend only on the rows given. It commits nothing.
class SortedWriter {
 public:
  // The runtime must outlive the writer.
  SortedWriter(Table table, SortedWriterOptions options, const Runtime& runtime);
  ~SortedWriter();

  // Copies the rows, whose columns match the schema by position. Safe to call from several threads,
  // which also do the spilling.
  void Add(const arrow::RecordBatch& batch);

  // Writes the files on the runtime's threads, advancing its reporter by one for each row, and
  // returns them by partition and key. Within a partition, one file's keys end where the next's
  // begin: they can share only that key. If it throws, it has deleted its files. Call it once.
  std::vector<DataFilePtr> Finish();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mwhist::iceberg
