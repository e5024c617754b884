#include "iceberg/parquet/file_writer.h"

#include <arrow/chunked_array.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/byte_size.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_writer.h>
#include <parquet/properties.h>
#include <zstd.h>

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "base/arrow_status.h"
#include "iceberg/parquet/arrow_schema.h"
#include "iceberg/parquet/metrics.h"
#include "iceberg/parquet/parquet_errors.h"
#include "iceberg/parquet/parquet_footer.h"
#include "iceberg/parquet/parquet_schema.h"

namespace mwhist::iceberg {
namespace {

// What a page adds to the page indexes, and a column chunk to the footer.
constexpr std::int64_t kIndexBytesPerPage = 48;
constexpr std::int64_t kFooterBytesPerChunk = 200;
// How much worse than the rows before them held rows are assumed to compress.
constexpr double kCompressionMargin = 1.3;

arrow::Compression::type CodecNamed(const std::string& name) {
  static const std::map<std::string, arrow::Compression::type> kCodecs = {
      {"zstd", arrow::Compression::ZSTD},     {"snappy", arrow::Compression::SNAPPY},
      {"gzip", arrow::Compression::GZIP},     {"lz4", arrow::Compression::LZ4_HADOOP},
      {"brotli", arrow::Compression::BROTLI}, {"uncompressed", arrow::Compression::UNCOMPRESSED},
  };
  const auto found = kCodecs.find(name);
  if (found != kCodecs.end()) return found->second;
  throw Failure(
      "the table's write.parquet.compression-codec is '{}'. Set it to zstd, snappy, gzip, lz4, "
      "brotli or uncompressed.",
      name);
}

// Version 1 pages keep to PLAIN and dictionary values, which every engine's reader takes.
std::shared_ptr<parquet::WriterProperties> ToWriterProperties(
    const WriterOptions& options, const Schema& schema,
    const std::shared_ptr<parquet::schema::GroupNode>& root) {
  const auto codec = CodecNamed(options.codec);
  parquet::WriterProperties::Builder builder;
  builder.data_page_version(parquet::ParquetDataPageVersion::V1)
      ->compression(codec)
      ->data_pagesize(options.page_bytes)
      ->max_rows_per_page(options.page_rows)
      ->dictionary_pagesize_limit(options.dictionary_bytes)
      // Pages and dictionaries are measured once for each batch of this many values.
      ->write_batch_size(std::clamp<std::int64_t>(options.page_bytes / 16, 16, 1024))
      ->set_size_statistics_level(parquet::SizeStatisticsLevel::None)
      ->enable_page_checksum()
      ->enable_write_page_index();
  if (codec == arrow::Compression::ZSTD) {
    // Many engines ignore Parquet's checksums, but all verify zstd's.
    const auto checked = std::make_shared<arrow::util::ZstdCodecOptions>();
    checked->compression_context_params = {{ZSTD_c_checksumFlag, 1}};
    checked->compression_level = options.compression_level.value_or(checked->compression_level);
    builder.codec_options(checked);
  } else if (arrow::util::Codec::SupportsCompressionLevel(codec) && options.compression_level) {
    builder.compression_level(*options.compression_level);
  } else if (codec == arrow::Compression::GZIP) {
    builder.compression_level(6);  // Arrow's own default is the slowest.
  }
  parquet::SchemaDescriptor columns;
  columns.Init(root);
  const std::vector<LeafField> leaves = LeafFields(schema);
  for (int i = 0; i < std::ssize(leaves); ++i) {
    if (leaves[i].repeated) builder.disable_statistics(columns.Column(i)->path());
  }
  return builder.build();
}

}  // namespace

struct FileWriter::State {
  io::Storage& storage;
  NewFile file;
  Schema schema;
  WriterOptions options;
  std::shared_ptr<arrow::Schema> arrow_schema = ToArrow(schema);
  MetricsCollector metrics{schema, options.metrics_modes};
  std::int64_t columns = std::ssize(LeafFields(schema));
  io::UncommittedFiles unfinished{storage};
  std::shared_ptr<ChecksummedOutput> output;
  std::unique_ptr<parquet::arrow::FileWriter> writer;

  arrow::RecordBatchVector held;
  std::int64_t rows = 0;
  std::int64_t row_groups = 0;
  // In Arrow's form.
  std::int64_t held_bytes = 0;
  std::int64_t encoded_bytes = 0;
  // In the file.
  std::int64_t stored_bytes = 0;

  void Open() {
    const auto root = ToParquet(schema);
    auto properties = ToWriterProperties(options, schema, root);
    output = std::make_shared<ChecksummedOutput>(storage.Create(file.path));
    unfinished.Add(file.path);
    Check(parquet::arrow::FileWriter::Make(
              arrow::default_memory_pool(),
              parquet::ParquetFileWriter::Open(output, root, std::move(properties)), arrow_schema,
              parquet::default_arrow_writer_properties(), &writer),
          file.path);
  }
};

FileWriter::FileWriter(io::Storage& storage, NewFile file, const Schema& schema,
                       const WriterOptions& options)
    : state_(std::make_unique<State>(storage, std::move(file), schema, options)) {
  WithParquetErrors(state_->file.path, [&] { state_->Open(); });
}

FileWriter::~FileWriter() = default;

void FileWriter::Write(const arrow::RecordBatch& batch) {
  State& state = *state_;
  if (batch.num_rows() == 0) return;
  const auto rows = Conform(batch, state.arrow_schema);
  state.metrics.Observe(*rows);
  const std::int64_t bytes = Unwrap(arrow::util::ReferencedBufferSize(*rows));
  // A batch larger than a row group is cut evenly.
  const std::int64_t parts = bytes / state.options.row_group_bytes + 1;
  const std::int64_t step = (rows->num_rows() + parts - 1) / parts;
  for (std::int64_t first = 0; first < rows->num_rows(); first += step) {
    if (state.held_bytes + bytes / parts > state.options.row_group_bytes) EndRowGroup();
    state.held.push_back(parts == 1 ? rows : rows->Slice(first, step));
    state.held_bytes += bytes / parts;
  }
  state.rows += rows->num_rows();
}

void FileWriter::EndRowGroup() {
  State& state = *state_;
  if (state.held.empty()) return;
  WithParquetErrors(state.file.path, [&] {
    Check(state.writer->NewRowGroup(), state.file.path);
    for (int column = 0; column < state.arrow_schema->num_fields(); ++column) {
      arrow::ArrayVector chunks;
      for (const auto& batch : state.held) chunks.push_back(batch->column(column));
      Check(state.writer->WriteColumnChunk(std::make_shared<arrow::ChunkedArray>(chunks)),
            state.file.path);
    }
  });
  state.held.clear();
  ++state.row_groups;
  state.encoded_bytes += std::exchange(state.held_bytes, 0);
  state.stored_bytes = Unwrap(state.output->Tell(), state.file.path);
}

std::int64_t FileWriter::EstimatedBytes() const {
  const State& state = *state_;
  const double ratio = state.encoded_bytes == 0
                           ? 1
                           : kCompressionMargin * static_cast<double>(state.stored_bytes) /
                                 static_cast<double>(state.encoded_bytes);
  const std::int64_t pages = (state.encoded_bytes + state.held_bytes) / state.options.page_bytes +
                             state.columns * state.rows / state.options.page_rows;
  return state.stored_bytes +
         static_cast<std::int64_t>(ratio * static_cast<double>(state.held_bytes)) +
         pages * kIndexBytesPerPage + state.columns * (state.row_groups + 1) * kFooterBytesPerChunk;
}

DataFile FileWriter::Close() {
  State& state = *state_;
  EndRowGroup();
  DataFile result = WithParquetErrors(state.file.path, [&] {
    state.output->Finish([&] { Check(state.writer->Close(), state.file.path); });
    const auto footer = state.writer->metadata();
    Assert(footer->num_rows() == state.rows, "a file holds the rows that it was given");
    return DataFile{.path = state.file.path,
                    .spec_id = state.file.spec_id,
                    .partition = state.file.partition,
                    .rows = state.rows,
                    .bytes = Unwrap(state.output->Tell(), state.file.path),
                    .metrics = state.metrics.Finish(*footer),
                    .split_offsets = SplitOffsets(*footer),
                    .sort_order_id = state.file.sort_order_id};
  });
  Check(state.output->Close(), state.file.path);
  state.unfinished.set_kept(true);
  return result;
}

}  // namespace mwhist::iceberg
