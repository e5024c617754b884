#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "iceberg/parquet/projection.h"
#include "iceberg/spec/data_file.h"
#include "io/storage.h"

namespace mwhist::iceberg {

struct PositionedBatch {
  std::shared_ptr<arrow::RecordBatch> rows;  // Never empty.
  std::vector<std::int64_t> positions;       // Of each row, counted from the start of its file.
};

// Streams the rows of a data file in order, holding a few pages of each column at a time.
class FileReader {
 public:
  // Leaves out the rows that the task's delete files remove. For every row, pass `{task.file}`.
  // The projection must outlive the reader.
  FileReader(io::Storage& storage, const ScanTask& task, const Projection& projection);
  ~FileReader();

  // Nothing at the end, where it throws if the file had not as many rows as its DataFile says.
  std::optional<PositionedBatch> Next();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mwhist::iceberg
