#include "iceberg/parquet/parquet_scanner.h"

#include <arrow/array/array_primitive.h>
#include <arrow/buffer.h>
#include <arrow/compute/api_vector.h>
#include <arrow/datum.h>
#include <arrow/record_batch.h>
#include <arrow/util/string.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/arrow_status.h"
#include "iceberg/parquet/parquet_errors.h"
#include "iceberg/parquet/parquet_footer.h"
#include "io/uri.h"

namespace mwhist::iceberg {
namespace {

using arrow::internal::AsciiEqualsCaseInsensitive;
using parquet::arrow::SchemaField;

constexpr std::int64_t kBatchRows = 16'384;
constexpr std::int64_t kBatchBytes = 1 << 20;
constexpr std::int64_t kReadBufferBytes = 256 << 10;
constexpr std::int64_t kRemoteBufferBytes = 2 << 20;

std::unique_ptr<parquet::arrow::FileReader> OpenReader(
    std::shared_ptr<arrow::io::RandomAccessFile> input, const std::string& path) {
  parquet::ReaderProperties streaming;
  streaming.enable_buffered_stream();
  streaming.set_buffer_size(io::IsRemote(path) ? kRemoteBufferBytes : kReadBufferBytes);
  streaming.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties properties;
  properties.set_pre_buffer(false);
  properties.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);
  properties.set_arrow_extensions_enabled(true);
  parquet::arrow::FileReaderBuilder builder;
  const ParquetFooter footer = ReadParquetFooter(*input, path);
  return Decoding(path, [&] {
    Check(builder.Open(std::move(input), streaming, footer.metadata), path);
    auto reader = builder.properties(properties)->Build();
    if (!reader.ok()) {
      // If the columns alone are fine, the fault is in the Arrow schema that is stored beside them.
      std::shared_ptr<arrow::Schema> columns;
      CheckSchema(parquet::arrow::FromParquetSchema(footer.metadata->schema(), &columns), path);
      throw Corrupt("{} has a damaged footer: {}", path, reader.status().message());
    }
    return std::move(reader).ValueUnsafe();
  });
}

void CollectLeaves(const SchemaField& field, std::vector<int>& leaves) {
  if (field.is_leaf()) leaves.push_back(field.column_index);
  for (const SchemaField& child : field.children) CollectLeaves(child, leaves);
}

std::shared_ptr<arrow::Field> WithInstants(const SchemaField& stored,
                                           const parquet::SchemaDescriptor& columns) {
  if (stored.is_leaf()) {
    if (columns.Column(stored.column_index)->physical_type() != parquet::Type::INT96) {
      return stored.field;
    }
    return stored.field->WithType(arrow::timestamp(arrow::TimeUnit::MICRO, "UTC"));
  }
  arrow::FieldVector children;
  for (const SchemaField& child : stored.children) children.push_back(WithInstants(child, columns));
  const arrow::Type::type kind = stored.field->type()->id();
  if (kind == arrow::Type::STRUCT) return stored.field->WithType(arrow::struct_(children));
  if (kind != arrow::Type::MAP) return stored.field->WithType(arrow::list(children[0]));
  return stored.field->WithType(std::make_shared<arrow::MapType>(children[0]));
}

}  // namespace

std::vector<int> AllFields(const Projection& projection) {
  std::vector<int> fields(projection.schema().fields.size());
  std::ranges::iota(fields, 0);
  return fields;
}

void RequireParquet(const DataFile& file) {
  if (!AsciiEqualsCaseInsensitive(file.format, "parquet")) {
    throw Unsupported("{} is in {}, and only Parquet files can be read", file.path, file.format);
  }
}

std::shared_ptr<arrow::io::RandomAccessFile> OpenParquet(io::Storage& storage,
                                                         const DataFile& file) {
  RequireParquet(file);
  return storage.Open(file.path);
}

ParquetFooter ReadFooterOf(arrow::io::RandomAccessFile& input, const DataFile& file) {
  ParquetFooter footer = ReadParquetFooter(input, file.path);
  if (footer.metadata->num_rows() != file.rows) {
    throw Corrupt("{} holds {} rows, but the table's manifest says {}", file.path,
                  footer.metadata->num_rows(), file.rows);
  }
  return footer;
}

StoredSchema ReadStoredSchema(io::Storage& storage, const DataFile& file) {
  const auto reader = OpenReader(OpenParquet(storage, file), file.path);
  arrow::FieldVector fields;
  for (const SchemaField& field : reader->manifest().schema_fields) {
    fields.push_back(WithInstants(field, *reader->manifest().descr));
  }
  return {arrow::schema(std::move(fields)), reader->parquet_reader()->metadata()->num_rows()};
}

ParquetScanner::ParquetScanner(std::shared_ptr<arrow::io::RandomAccessFile> input,
                               const DataFile& file, const Projection& projection,
                               std::vector<int> fields)
    : file_(file),
      projection_(projection),
      fields_(std::move(fields)),
      reader_(OpenReader(std::move(input), file.path)) {
  const std::vector<SchemaField>& manifest = reader_->manifest().schema_fields;
  arrow::FieldVector stored;
  for (const SchemaField& field : manifest) stored.push_back(field.field);
  arrow::FieldVector wanted;
  const std::vector<FieldSource> sources = projection.Bind(stored, file);
  int columns_read = 0;
  for (const int position : fields_) {
    wanted.push_back(projection.arrow_schema()->field(position));
    const int index = sources_.emplace_back(sources[position]).index;
    if (index < 0) continue;
    CollectLeaves(manifest[index], leaves_);
    sources_.back().index = columns_read++;
  }
  schema_ = arrow::schema(std::move(wanted));
}

ParquetScanner::~ParquetScanner() = default;

void ParquetScanner::Start(int row_group) {
  next_row_group_ = row_group + 1;
  Decoding(file_.path, [&] {
    const auto group = reader_->parquet_reader()->metadata()->RowGroup(row_group);
    const std::int64_t row_bytes =
        group->total_byte_size() / std::max<std::int64_t>(group->num_rows(), 1);
    reader_->set_batch_size(std::clamp<std::int64_t>(
        kBatchBytes / std::max<std::int64_t>(row_bytes, 1), 1, kBatchRows));
    batches_ = Unwrap(reader_->GetRecordBatchReader({row_group}, leaves_), file_.path);
  });
}

std::shared_ptr<arrow::RecordBatch> ParquetScanner::Next() {
  if (!batches_) return nullptr;
  const auto stored = Decoding(file_.path, [&] { return Unwrap(batches_->Next(), file_.path); });
  if (!stored) return nullptr;
  arrow::ArrayDataVector columns;
  for (int i = 0; i < std::ssize(fields_); ++i) {
    const Field& field = projection_.schema().fields[fields_[i]];
    const FieldSource& source = sources_[i];
    try {
      columns.push_back(source.index < 0 ? Repeat(*source.constant, stored->num_rows())->data()
                                         : Convert(stored->column_data(source.index),
                                                   schema_->field(i)->type(), &source));
    } catch (const Error& error) {
      throw error.Or(Cause::kUnsupported)
          .Prefixed(fmt::format("{}: column {}", file_.path, field.name));
    }
  }
  return arrow::RecordBatch::Make(schema_, stored->num_rows(), std::move(columns));
}

std::shared_ptr<arrow::RecordBatch> ParquetScanner::NextInFile() {
  while (true) {
    if (auto batch = Next()) return batch;
    if (next_row_group_ == reader_->num_row_groups()) return nullptr;
    Start(next_row_group_);
  }
}

std::shared_ptr<arrow::RecordBatch> TakeRows(const std::shared_ptr<arrow::RecordBatch>& batch,
                                             const std::vector<std::int32_t>& rows) {
  const arrow::Int32Array indices(std::ssize(rows), arrow::Buffer::Wrap(rows));
  return Unwrap(arrow::compute::Take(arrow::Datum(batch), arrow::Datum(indices))).record_batch();
}

}  // namespace mwhist::iceberg
