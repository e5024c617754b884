#include "iceberg/parquet/file_writer.h"

#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/byte_size.h>
#include <parquet/file_writer.h>
#include <parquet/metadata.h>
#include <parquet/page_index.h>
#include <parquet/properties.h>

#include <utility>
#include <vector>

#include "base/arrow_status.h"
#include "iceberg/parquet/arrow_schema.h"
#include "iceberg/parquet/encode/chunk_writer.h"
#include "iceberg/parquet/encode/shredder.h"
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
constexpr std::int64_t kStepsPerRowGroup = 4;

}  // namespace

// The pages are our own work, and the footer and the page indexes the library's.
struct FileWriter::State {
  io::Storage& storage;
  NewFile file;
  Schema schema;
  WriterOptions options;
  std::shared_ptr<arrow::Schema> arrow_schema = ToArrow(schema);
  MetricsCollector metrics{schema, options.metrics_modes};
  io::UncommittedFiles unfinished{storage};
  std::optional<ChecksummedOutput> output;
  std::optional<encode::PageWriter> pages;
  parquet::SchemaDescriptor columns;
  std::unique_ptr<parquet::FileMetaDataBuilder> footer;
  std::unique_ptr<parquet::PageIndexBuilder> page_index;

  std::vector<encode::LeafValues> held;
  std::int64_t held_rows = 0;
  std::int64_t rows = 0;
  std::int64_t row_groups = 0;
  // As LeafValues counts them.
  std::int64_t held_bytes = 0;
  std::int64_t encoded_bytes = 0;
  // In the file.
  std::int64_t stored_bytes = 0;

  void Open() {
    columns.Init(ToParquet(schema));
    for (int i = 0; i < columns.num_columns(); ++i) {
      held.emplace_back(*columns.Column(i), options.dictionary_bytes);
    }
    output.emplace(storage.Create(file.path));
    unfinished.Add(file.path);
    pages.emplace(options, *output);
    footer = parquet::FileMetaDataBuilder::Make(
        &columns, parquet::WriterProperties::Builder().compression(pages->codec())->build());
    page_index = parquet::PageIndexBuilder::Make(&columns);
    Check(output->Write("PAR1"), file.path);
  }

  void WriteRowGroup() {
    parquet::RowGroupMetaDataBuilder& group = *footer->AppendRowGroup();
    page_index->AppendRowGroup();
    std::int64_t bytes = 0;
    for (int i = 0; i < columns.num_columns(); ++i) {
      held[i].Finish();
      bytes += WriteChunk(held[i], held_rows, options, *pages,
                          {*group.NextColumnChunk(), *page_index->GetColumnIndexBuilder(i),
                           *page_index->GetOffsetIndexBuilder(i)});
      held[i].Clear();
    }
    group.set_num_rows(std::exchange(held_rows, 0));
    group.Finish(bytes);
    ++row_groups;
    encoded_bytes += std::exchange(held_bytes, 0);
    stored_bytes = pages->position();
  }

  std::unique_ptr<parquet::FileMetaData> WriteFooter() {
    page_index->Finish();
    const auto written = page_index->WriteTo(&*output);
    footer->SetIndexLocations(parquet::IndexKind::kColumnIndex, written.column_index_locations);
    footer->SetIndexLocations(parquet::IndexKind::kOffsetIndex, written.offset_index_locations);
    std::unique_ptr<parquet::FileMetaData> metadata = footer->Finish();
    output->Finish([&] { parquet::WriteFileMetaData(*metadata, &*output); });
    return metadata;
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
  // A large batch is cut evenly, so that a row group ends soon after it is full.
  const std::int64_t parts =
      (kStepsPerRowGroup * arrow::util::TotalBufferSize(*rows) / state.options.row_group_bytes) + 1;
  const std::int64_t step = (rows->num_rows() + parts - 1) / parts;
  for (std::int64_t first = 0; first < rows->num_rows(); first += step) {
    const auto part = parts == 1 ? rows : rows->Slice(first, step);
    encode::Shred(*part, state.held);
    state.held_rows += part->num_rows();
    state.held_bytes = 0;
    for (const encode::LeafValues& leaf : state.held) state.held_bytes += leaf.bytes();
    if (state.held_bytes >= state.options.row_group_bytes) EndRowGroup();
  }
  state.rows += rows->num_rows();
}

void FileWriter::EndRowGroup() {
  if (state_->held_rows > 0) WithParquetErrors(state_->file.path, [&] { state_->WriteRowGroup(); });
}

std::int64_t FileWriter::EstimatedBytes() const {
  const State& state = *state_;
  const double ratio = state.encoded_bytes == 0
                           ? 1
                           : kCompressionMargin * static_cast<double>(state.stored_bytes) /
                                 static_cast<double>(state.encoded_bytes);
  const std::int64_t columns = std::ssize(state.held);
  const std::int64_t pages = (state.encoded_bytes + state.held_bytes) / state.options.page_bytes +
                             columns * state.rows / state.options.page_rows;
  return state.stored_bytes +
         static_cast<std::int64_t>(ratio * static_cast<double>(state.held_bytes)) +
         pages * kIndexBytesPerPage + columns * (state.row_groups + 1) * kFooterBytesPerChunk;
}

DataFile FileWriter::Close() {
  State& state = *state_;
  EndRowGroup();
  DataFile result = WithParquetErrors(state.file.path, [&] {
    const auto footer = state.WriteFooter();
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
