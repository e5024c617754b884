#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>
#include <parquet/type_fwd.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "iceberg/parquet/arrow_schema.h"
#include "iceberg/parquet/parquet_footer.h"
#include "iceberg/parquet/projection.h"
#include "iceberg/spec/data_file.h"
#include "io/storage.h"

namespace mwhist::iceberg {

// Both throw, naming the format, unless the file is in Parquet.
void RequireParquet(const DataFile& file);
std::shared_ptr<arrow::io::RandomAccessFile> OpenParquet(io::Storage& storage,
                                                         const DataFile& file);

// As ReadParquetFooter, but it also throws unless the file has as many rows as its manifest says.
ParquetFooter ReadFooterOf(arrow::io::RandomAccessFile& input, const DataFile& file);

struct StoredSchema {
  std::shared_ptr<arrow::Schema> schema;
  std::int64_t rows = 0;
};

// The file's columns as the Parquet library reads them. Zoneless times of the old 96-bit kind,
// which Hive and Spark write for instants, are given as UTC.
StoredSchema ReadStoredSchema(io::Storage& storage, const DataFile& file);

// The position of each of the projection's fields.
std::vector<int> AllFields(const Projection& projection);

// Reads whole row groups of any Parquet file through the library, as a projection's columns.
class ParquetScanner {
 public:
  // `fields` are positions in the projection, in the order wanted. The file and the projection must
  // outlive the scanner.
  ParquetScanner(std::shared_ptr<arrow::io::RandomAccessFile> input, const DataFile& file,
                 const Projection& projection, std::vector<int> fields);
  ~ParquetScanner();

  void Start(int row_group);
  // Null at the end of the row group, and before any is started.
  std::shared_ptr<arrow::RecordBatch> Next();
  // Goes on through the later row groups too.
  std::shared_ptr<arrow::RecordBatch> NextInFile();

 private:
  const DataFile& file_;
  const Projection& projection_;
  std::vector<int> fields_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<FieldSource> sources_;  // For each field, among the columns read.
  std::vector<int> leaves_;           // The Parquet columns read.
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  int next_row_group_ = 0;
};

// The given rows of the batch.
std::shared_ptr<arrow::RecordBatch> TakeRows(const std::shared_ptr<arrow::RecordBatch>& batch,
                                             const std::vector<std::int32_t>& rows);

}  // namespace mwhist::iceberg
