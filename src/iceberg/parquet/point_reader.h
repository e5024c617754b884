#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "iceberg/parquet/projection.h"
#include "iceberg/spec/data_file.h"
#include "io/storage.h"

namespace mwhist::iceberg {

// One value for each key column. A NULL (std::monostate) matches every value, and NULL too.
using Probe = std::vector<Value>;

// Finds and fetches scattered rows of one Parquet file, reading only the pages that hold them.
// Correct for any file; quick for sorted ones with page indexes and small pages. It knows nothing
// of deletes: see ReadDeletedPositions. For one thread at a time.
class PointReader {
 public:
  // The projection must outlive the reader.
  PointReader(io::Storage& storage, const DataFile& file, const Projection& projection);
  ~PointReader();

  // For each probe, the ascending positions of exactly the rows that match it. Probes may repeat
  // and come in any order; pass all for a file at once. The keys are top-level fields of the
  // projection that hold integers, times, text or bytes. Name them in the order that the file is
  // sorted by.
  std::vector<std::vector<std::int64_t>> Find(std::span<const int> key_field_ids,
                                              std::span<const Probe> probes);

  // The rows at these positions, which must ascend strictly, with every column of the projection.
  std::shared_ptr<arrow::RecordBatch> Take(std::span<const std::int64_t> positions);
  // With only these top-level fields of it, in this order.
  std::shared_ptr<arrow::RecordBatch> Take(std::span<const std::int64_t> positions,
                                           std::span<const int> field_ids);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mwhist::iceberg
