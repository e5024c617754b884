#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "base/runtime.h"
#include "iceberg/parquet/file_writer.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

// Sees each batch of each file, in order, on the thread that writes that file.
using BatchObserver =
    std::function<void(const std::string& path, const std::shared_ptr<arrow::RecordBatch>&)>;

// How many files RollingWriter makes of rows that take this much room in Parquet.
std::int64_t ExpectedFiles(std::int64_t bytes, std::int64_t target_file_bytes);

// Writes one partition's rows, in the order given, to as few files as the target size allows. They
// are in the table's current schema. Unless it finishes, it ends by deleting them.
class RollingWriter {
 public:
  struct Options {
    std::optional<int> spec_id;  // Unset is the table's current one.
    Partition partition;
    WriterOptions layout;
    std::optional<int> sort_order_id;
    // About how many rows will come, if known. The files are then of even size.
    std::int64_t expected_rows = 0;
    BatchObserver observe;
  };

  // The table and the runtime must outlive the writer.
  RollingWriter(const Table& table, Options options, const Runtime& runtime);

  void Write(const std::shared_ptr<arrow::RecordBatch>& batch);
  // The caller then owns the files. Call it once.
  std::vector<DataFilePtr> Finish();

 private:
  void WritePart(const std::shared_ptr<arrow::RecordBatch>& batch);
  // The open file's estimated size, as a share of the size to end it at.
  double Fullness() const;
  void CloseFile();

  const Table& table_;
  Options options_;
  const Runtime& runtime_;
  std::unique_ptr<FileWriter> file_;
  std::string path_;
  std::int64_t rows_in_file_ = 0;
  std::int64_t rows_closed_ = 0;
  std::vector<DataFilePtr> closed_;
  io::UncommittedFiles unfinished_{table_.storage()};
};

}  // namespace mwhist::iceberg
