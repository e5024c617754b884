#pragma once

// Rows as byte strings whose order is the sort order. Sorting and merging then move and compare
// each row in one piece, whatever its columns. The form lasts only as long as the process.

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "iceberg/parquet/byte_buffer.h"
#include "iceberg/parquet/column_builder.h"
#include "iceberg/spec/partition.h"

namespace mwhist::iceberg::sort {

// Two sizes, then the sort key, then the value of every column.
class PackedRow {
 public:
  static constexpr std::size_t kHeaderBytes = 8;

  explicit PackedRow(const char* start) : start_(start) {}

  std::string_view whole() const { return {start_, kHeaderBytes + body().size()}; }
  // What rows are ordered by: the key, and then the content.
  std::string_view body() const { return {start_ + kHeaderBytes, Load<std::uint32_t>(start_)}; }
  const char* values() const { return start_ + kHeaderBytes + Load<std::uint32_t>(start_ + 4); }

  // Without waiting for its size, so only as much as most rows have.
  void Prefetch() const {
    for (const int line : {0, 64, 128, 192}) __builtin_prefetch(start_ + line);
  }

 private:
  const char* start_;
};

// Appends bytes that order values as the field asks. No value's bytes start with another's.
void AppendKey(const Value& value, const SortField& field, ByteBuffer& into);

// A column of a batch, seen through a transform.
class TransformedColumn {
 public:
  TransformedColumn(const arrow::RecordBatch& batch, const Schema& schema, int source_id,
                    Transform transform);
  Value At(std::int64_t row) const;
  // As AppendKey of that.
  void AppendKeyAt(std::int64_t row, const SortField& field, ByteBuffer& into) const;

 private:
  Transform transform_;
  std::shared_ptr<arrow::Array> values_;  // Null for the void transform, whose source may be gone.
  const Type* type_ = nullptr;
  // One is set for the usual keys, which can then do without a Value.
  const std::int64_t* numbers_ = nullptr;
  const arrow::BinaryArray* text_ = nullptr;
};

// Makes PackedRows of one batch's rows.
class RowPacker {
 public:
  // The batch must have the schema's exact types. All arguments must outlive the packer.
  RowPacker(const arrow::RecordBatch& batch, const Schema& schema, const SortOrder& order);

  void Append(std::int64_t row, ByteBuffer& into) const;

 private:
  struct Column {
    explicit Column(const arrow::ArrayData& data);
    void Append(std::int64_t row, ByteBuffer& into) const;
    void AppendNested(std::int64_t row, ByteBuffer& into) const;

    Layout layout;
    int width;
    std::int64_t offset;
    const std::uint8_t* valid = nullptr;  // Null if all are.
    const char* values = nullptr;
    const std::int32_t* offsets = nullptr;
    std::vector<Column> children;
  };

  const SortOrder& order_;
  std::vector<TransformedColumn> keys_;
  std::vector<Column> columns_;
};

// Makes batches of PackedRows that were packed from the same schema.
class RowUnpacker {
 public:
  explicit RowUnpacker(std::shared_ptr<arrow::Schema> schema);

  // Copies the row.
  void Append(PackedRow row);
  void AppendNulls();
  std::int64_t rows() const { return rows_; }
  // Leaves the unpacker empty.
  std::shared_ptr<arrow::RecordBatch> Finish();

 private:
  // A column at a time, so that each has a tight loop.
  void UnpackWaiting();

  ByteBuffer waiting_;  // The values of a few rows.
  std::vector<std::size_t> starts_;
  std::vector<const char*> cursors_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<ColumnBuilder> builders_;
  std::int64_t rows_ = 0;
};

}  // namespace mwhist::iceberg::sort
