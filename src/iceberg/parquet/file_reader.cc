#include "iceberg/parquet/file_reader.h"

#include <arrow/record_batch.h>

#include "base/error.h"
#include "iceberg/parquet/parquet_scanner.h"
#include "iceberg/parquet/position_deletes.h"

namespace mwhist::iceberg {

struct FileReader::State {
  State(io::Storage& storage, const ScanTask& task, const Projection& projection)
      : file(task.file),
        deleted(ReadDeletedPositions(storage, task)),
        scanner(OpenParquet(storage, *file), *file, projection, AllFields(projection)) {}

  DataFilePtr file;
  std::vector<std::int64_t> deleted;
  ParquetScanner scanner;
  std::int64_t position = 0;
  std::size_t next_deleted = 0;
};

FileReader::FileReader(io::Storage& storage, const ScanTask& task, const Projection& projection)
    : state_(std::make_unique<State>(storage, task, projection)) {}

FileReader::~FileReader() = default;

std::optional<PositionedBatch> FileReader::Next() {
  State& state = *state_;
  while (const auto batch = state.scanner.NextInFile()) {
    PositionedBatch result;
    std::vector<std::int32_t> kept;
    result.positions.reserve(batch->num_rows());
    kept.reserve(batch->num_rows());
    for (std::int32_t row = 0; row < batch->num_rows(); ++row, ++state.position) {
      if (state.next_deleted < state.deleted.size() &&
          state.deleted[state.next_deleted] == state.position) {
        ++state.next_deleted;
      } else {
        kept.push_back(row);
        result.positions.push_back(state.position);
      }
    }
    if (kept.empty()) continue;
    result.rows = std::ssize(kept) == batch->num_rows() ? batch : TakeRows(batch, kept);
    return result;
  }
  if (state.position != state.file->rows) {
    throw Corrupt("{} holds {} rows, but the table's manifest says {}", state.file->path,
                  state.position, state.file->rows);
  }
  return std::nullopt;
}

}  // namespace mwhist::iceberg
