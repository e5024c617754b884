#include "iceberg/parquet/position_deletes.h"

#include <arrow/array/array_primitive.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include <arrow/array/array_binary.h>
#include <algorithm>
#include <array>
#include <functional>
#include <limits>

#include "base/arrow_status.h"
#include "iceberg/parquet/metrics.h"
#include "iceberg/parquet/parquet_errors.h"
#include "iceberg/parquet/parquet_footer.h"
#include "iceberg/parquet/parquet_scanner.h"
#include "iceberg/parquet/parquet_schema.h"
#include "iceberg/parquet/point_reader.h"

namespace mwhist::iceberg {
namespace {

// Below this, compressing saves less than a disk block.
constexpr std::int64_t kLeastRowsToCompress = 512;
constexpr std::size_t kPathsAtOnce = 1024;

const Schema& DeleteSchema() {
  static const Schema kSchema{.fields = {{kDeletePathFieldId, "file_path", {TypeId::kString}, true},
                                         {kDeletePositionFieldId, "pos", {TypeId::kLong}, true}}};
  return kSchema;
}

std::shared_ptr<parquet::WriterProperties> DeleteProperties(arrow::Compression::type codec) {
  return parquet::WriterProperties::Builder()
      .compression(codec)
      ->disable_dictionary("pos")
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
      ->enable_page_checksum()
      ->enable_write_page_index()
      ->build();
}

struct Target {
  std::string_view path;
  std::span<const std::int64_t> positions;  // Ascending, and at least one.
};

// Thousands of these are written a day, most of a few rows, so this skips Arrow's arrays.
std::shared_ptr<parquet::FileMetaData> EncodeDeletes(
    const std::shared_ptr<arrow::io::OutputStream>& file, std::span<const Target> targets,
    std::int64_t rows) {
  static const auto kRoot = ToParquet(DeleteSchema());
  static const auto kPlain = DeleteProperties(arrow::Compression::UNCOMPRESSED);
  static const auto kCompressed = DeleteProperties(arrow::Compression::ZSTD);
  const auto output = std::make_shared<ChecksummedOutput>(file);
  const auto writer = parquet::ParquetFileWriter::Open(
      output, kRoot, rows < kLeastRowsToCompress ? kPlain : kCompressed);
  parquet::RowGroupWriter& group = *writer->AppendRowGroup();
  auto& path_column = static_cast<parquet::ByteArrayWriter&>(*group.NextColumn());
  for (const auto& [path, positions] : targets) {
    const std::vector<parquet::ByteArray> paths(std::min(positions.size(), kPathsAtOnce), path);
    for (std::int64_t left = std::ssize(positions); left > 0; left -= std::ssize(paths)) {
      path_column.WriteBatch(std::min(left, std::ssize(paths)), nullptr, nullptr, paths.data());
    }
  }
  auto& position_column = static_cast<parquet::Int64Writer&>(*group.NextColumn());
  for (const auto& [path, positions] : targets) {
    position_column.WriteBatch(std::ssize(positions), nullptr, nullptr, positions.data());
  }
  output->Finish([&] { writer->Close(); });
  return writer->metadata();
}

// The targets are in order of their paths.
DataFile WriteDeletes(io::Storage& storage, const std::string& path,
                      std::span<const Target> targets) {
  DataFile file{.content = Content::kPositionDeletes, .path = path};
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  std::int64_t most = 0;
  for (const Target& target : targets) {
    file.rows += std::ssize(target.positions);
    least = std::min(least, target.positions.front());
    most = std::max(most, target.positions.back());
  }
  const auto output = Unwrap(arrow::io::BufferOutputStream::Create());
  const auto footer =
      WithParquetErrors(path, [&] { return EncodeDeletes(output, targets, file.rows); });
  const auto bytes = Unwrap(output->Finish());
  io::UncommittedFiles unfinished(storage);
  unfinished.Add(path);
  storage.WriteAll(path, std::string_view(*bytes));
  unfinished.set_kept(true);

  file.bytes = bytes->size();
  file.split_offsets = SplitOffsets(*footer);
  if (targets.empty()) return file;
  const auto metrics = [&](int column, std::string_view lower, std::string_view upper) {
    return ColumnMetrics{.field_id = DeleteSchema().fields[column].id,
                         .bytes = footer->RowGroup(0)->ColumnChunk(column)->total_compressed_size(),
                         .values = file.rows,
                         .nulls = 0,
                         .lower = std::string(lower),
                         .upper = std::string(upper)};
  };
  const Type position{TypeId::kLong};
  file.metrics = {metrics(1, EncodeValue(position, least), EncodeValue(position, most)),
                  metrics(0, targets.front().path, targets.back().path)};
  if (targets.size() == 1) file.referenced_data_file = targets.front().path;
  return file;
}

}  // namespace

std::vector<std::int64_t> ReadDeletedPositions(io::Storage& storage, const ScanTask& task) {
  static const Projection kBoth(DeleteSchema());
  constexpr std::array kPathKey = {kDeletePathFieldId};
  constexpr std::array kPosition = {kDeletePositionFieldId};
  const std::array probes = {Probe{task.file->path}};
  std::vector<std::int64_t> positions;
  for (const DataFilePtr& deletes : task.deletes) {
    if (deletes->content != Content::kPositionDeletes) {
      throw Unsupported("{} holds equality deletes, which are not supported", deletes->path);
    }
    PointReader reader(storage, *deletes, kBoth);
    const auto rows = reader.Take(reader.Find(kPathKey, probes)[0], kPosition);
    const auto& column = static_cast<const arrow::Int64Array&>(*rows->column(0));
    if (column.null_count() > 0) throw Corrupt("{} lacks its rows' positions", deletes->path);
    positions.insert(positions.end(), column.raw_values(), column.raw_values() + column.length());
  }
  std::erase_if(positions, [&](std::int64_t at) { return at < 0 || at >= task.file->rows; });
  if (!std::ranges::is_sorted(positions)) std::ranges::sort(positions);
  positions.erase(std::ranges::unique(positions).begin(), positions.end());
  return positions;
}

DataFile WritePositionDeletes(io::Storage& storage, const std::string& path, const DataFile& target,
                              std::span<const std::int64_t> positions) {
  Assert(!positions.empty() && positions.front() >= 0 && positions.back() < target.rows &&
             std::ranges::adjacent_find(positions, std::greater_equal()) == positions.end(),
         "positions to delete ascend within their file");
  DataFile file = WriteDeletes(storage, path, std::array{Target{target.path, positions}});
  file.spec_id = target.spec_id;
  file.partition = target.partition;
  return file;
}

PositionsByFile ReadPositionDeletes(io::Storage& storage, const DataFile& deletes) {
  static const Projection kBoth(DeleteSchema());
  ParquetScanner scanner(OpenParquet(storage, deletes), deletes, kBoth, AllFields(kBoth));
  PositionsByFile by_file;
  while (const auto rows = scanner.NextInFile()) {
    const auto& paths = static_cast<const arrow::StringArray&>(*rows->column(0));
    const auto& positions = static_cast<const arrow::Int64Array&>(*rows->column(1));
    if (paths.null_count() + positions.null_count() > 0) {
      throw Corrupt("{} lacks its rows' paths or positions", deletes.path);
    }
    for (std::int64_t i = 0; i < rows->num_rows(); ++i) {
      by_file[paths.GetString(i)].push_back(positions.Value(i));
    }
  }
  return by_file;
}

DataFile WritePositionDeletes(io::Storage& storage, const std::string& path,
                              PositionsByFile positions) {
  std::vector<Target> targets;
  for (auto& [target, of_target] : positions) {
    std::ranges::sort(of_target);
    if (!of_target.empty()) targets.push_back({target, of_target});
  }
  return WriteDeletes(storage, path, targets);
}

}  // namespace mwhist::iceberg
