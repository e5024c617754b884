#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "iceberg/parquet/writer_options.h"
#include "iceberg/spec/data_file.h"
#include "iceberg/spec/schema.h"
#include "io/storage.h"

namespace mwhist::iceberg {

// What a new data file is called and where it belongs in its table.
struct NewFile {
  std::string path;
  int spec_id = 0;
  Partition partition;
  std::optional<int> sort_order_id;
};

// Writes one Parquet data file, of any size: see RollingWriter. Unless it is closed, it ends by
// deleting the file.
class FileWriter {
 public:
  FileWriter(io::Storage& storage, NewFile file, const Schema& schema,
             const WriterOptions& options);
  ~FileWriter();

  // Columns match the schema by position. The rows are held until their row group is full.
  void Write(const arrow::RecordBatch& batch);

  // Writes out the rows held so far.
  void EndRowGroup();
  // The file's length, were it closed now. Errs on the high side while rows are held.
  std::int64_t EstimatedBytes() const;

  DataFile Close();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mwhist::iceberg
