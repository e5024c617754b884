#include "store/table/other_columns.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>

#include "base/arrow_status.h"
#include "columnar/row_batch.h"
#include "iceberg/parquet/arrow_schema.h"
#include "iceberg/parquet/sort/row_codec.h"

namespace mwhist::store {

std::vector<int> OtherColumns(const arrow::Schema& schema) {
  std::vector<int> others;
  for (int i = 0; i < schema.num_fields(); ++i) {
    if (columnar::HistorySchema()->GetFieldIndex(schema.field(i)->name()) < 0) others.push_back(i);
  }
  return others;
}

std::vector<model::Row> RowsOf(const arrow::RecordBatch& batch, Arena& text) {
  std::vector<model::Row> rows = columnar::FromBatch(batch, text);
  const auto others = Unwrap(batch.SelectColumns(OtherColumns(*batch.schema())));
  if (others->num_columns() == 0) return rows;
  const iceberg::SortOrder unsorted;
  const iceberg::sort::RowPacker packer(*others, {}, unsorted);
  iceberg::ByteBuffer packed;
  for (std::int64_t i = 0; i < batch.num_rows(); ++i, packed.Clear()) {
    packer.Append(i, packed);
    rows[i].other_columns = text.Keep(packed.view());
  }
  return rows;
}

std::shared_ptr<arrow::RecordBatch> InSchema(const iceberg::Table& table,
                                             const arrow::RecordBatch& own,
                                             std::span<const model::Row> rows) {
  if (std::ranges::equal(table.metadata().schema().fields, own.schema()->fields(), {},
                         &iceberg::Field::name, &arrow::Field::name)) {
    return arrow::RecordBatch::Make(own.schema(), own.num_rows(), own.column_data());
  }
  const std::shared_ptr<arrow::Schema> schema = ToArrow(table.metadata().schema());
  arrow::FieldVector fields;
  for (const int i : OtherColumns(*schema)) fields.push_back(schema->field(i));
  iceberg::sort::RowUnpacker unpacker(arrow::schema(fields));
  iceberg::ByteBuffer packed;
  for (std::int64_t i = 0; i < own.num_rows() && !fields.empty(); ++i, packed.Clear()) {
    if (!rows.empty()) packed.Append(rows[i].other_columns);
    packed.size() == 0 ? unpacker.AppendNulls()
                       : unpacker.Append(iceberg::sort::PackedRow(packed.data()));
  }
  const std::shared_ptr<arrow::RecordBatch> others = unpacker.Finish();
  fields.clear();
  arrow::ArrayVector columns;
  for (const std::string& name : schema->field_names()) {
    const arrow::RecordBatch& from = own.schema()->GetFieldIndex(name) < 0 ? *others : own;
    fields.push_back(from.schema()->GetFieldByName(name));
    columns.push_back(from.GetColumnByName(name));
  }
  return arrow::RecordBatch::Make(arrow::schema(fields), own.num_rows(), std::move(columns));
}

}  // namespace mwhist::store
