#pragma once

#include <arrow/type_fwd.h>
#include <parquet/type_fwd.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/parquet/parquet_schema.h"
#include "iceberg/spec/data_file.h"
#include "iceberg/spec/table_metadata.h"

namespace mwhist::iceberg {

// The least text of at most `length` code points, or bytes if the type is binary, that is not below
// `value`. Nothing if there is none.
std::optional<std::string> UpperBoundWithin(const Type& type, const std::string& value, int length);

// Works out what a manifest says of a new file's columns.
class MetricsCollector {
 public:
  // `schema` must outlive the collector. `modes` holds `write.metadata.metrics.*` properties.
  MetricsCollector(const Schema& schema, const Properties& modes);

  // Counts NaNs, which Parquet's statistics leave out.
  void Observe(const arrow::RecordBatch& batch);
  std::vector<ColumnMetrics> Finish(const parquet::FileMetaData& footer) const;

 private:
  struct Column {
    LeafField leaf;
    bool counts = true;
    int bound_length = 0;  // 0 for no bounds.
    std::optional<std::int64_t> nans;
  };

  const Schema& schema_;
  std::vector<Column> columns_;
};

// Where each row group starts.
std::vector<std::int64_t> SplitOffsets(const parquet::FileMetaData& footer);

}  // namespace mwhist::iceberg
