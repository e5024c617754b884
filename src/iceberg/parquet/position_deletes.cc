#include "iceberg/parquet/position_deletes.h"

#include <arrow/array/array_primitive.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include <algorithm>
#include <array>
#include <functional>

#include "base/arrow_status.h"
#include "iceberg/parquet/metrics.h"
#include "iceberg/parquet/parquet_errors.h"
#include "iceberg/parquet/parquet_footer.h"
#include "iceberg/parquet/parquet_schema.h"
#include "iceberg/parquet/point_reader.h"

namespace mwhist::iceberg {
namespace {

// Below this, compressing saves less than a disk block.
constexpr std::size_t kLeastRowsToCompress = 512;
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

// Thousands of these are written a day, most of a few rows, so this skips Arrow's arrays.
std::shared_ptr<parquet::FileMetaData> EncodeDeletes(
    const std::shared_ptr<arrow::io::OutputStream>& file, const std::string& target,
    std::span<const std::int64_t> positions) {
  static const auto kRoot = ToParquet(DeleteSchema());
  static const auto kPlain = DeleteProperties(arrow::Compression::UNCOMPRESSED);
  static const auto kCompressed = DeleteProperties(arrow::Compression::ZSTD);
  const auto output = std::make_shared<ChecksummedOutput>(file);
  const auto writer = parquet::ParquetFileWriter::Open(
      output, kRoot, positions.size() < kLeastRowsToCompress ? kPlain : kCompressed);
  parquet::RowGroupWriter& group = *writer->AppendRowGroup();
  auto& path_column = static_cast<parquet::ByteArrayWriter&>(*group.NextColumn());
  const std::vector<parquet::ByteArray> paths(std::min(positions.size(), kPathsAtOnce),
                                              std::string_view(target));
  for (std::int64_t left = std::ssize(positions); left > 0; left -= std::ssize(paths)) {
    path_column.WriteBatch(std::min(left, std::ssize(paths)), nullptr, nullptr, paths.data());
  }
  static_cast<parquet::Int64Writer&>(*group.NextColumn())
      .WriteBatch(std::ssize(positions), nullptr, nullptr, positions.data());
  output->Finish([&] { writer->Close(); });
  return writer->metadata();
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
  const auto output = Unwrap(arrow::io::BufferOutputStream::Create());
  const auto footer =
      WithParquetErrors(path, [&] { return EncodeDeletes(output, target.path, positions); });
  const auto bytes = Unwrap(output->Finish());
  io::UncommittedFiles unfinished(storage);
  unfinished.Add(path);
  storage.WriteAll(path, std::string_view(*bytes));
  unfinished.set_kept(true);

  const auto metrics = [&](int column, std::string lower, std::string upper) {
    return ColumnMetrics{.field_id = DeleteSchema().fields[column].id,
                         .bytes = footer->RowGroup(0)->ColumnChunk(column)->total_compressed_size(),
                         .values = std::ssize(positions),
                         .nulls = 0,
                         .lower = std::move(lower),
                         .upper = std::move(upper)};
  };
  const Type position{TypeId::kLong};
  return {.content = Content::kPositionDeletes,
          .path = path,
          .spec_id = target.spec_id,
          .partition = target.partition,
          .rows = std::ssize(positions),
          .bytes = bytes->size(),
          .metrics = {metrics(1, EncodeValue(position, positions.front()),
                              EncodeValue(position, positions.back())),
                      metrics(0, target.path, target.path)},
          .split_offsets = SplitOffsets(*footer),
          .referenced_data_file = target.path};
}

}  // namespace mwhist::iceberg
