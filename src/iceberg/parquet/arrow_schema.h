#pragma once

// Iceberg's types and values as Arrow holds them.

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "iceberg/spec/schema.h"
#include "iceberg/spec/value.h"

namespace mwhist::iceberg {

// Times are in microseconds, `timestamptz` is in UTC, and a uuid is 16 fixed bytes. Fields carry no
// ids, and are nullable unless required.
std::shared_ptr<arrow::DataType> ToArrow(const Type& type);
std::shared_ptr<arrow::Schema> ToArrow(const Schema& schema);

// With fresh ids. Narrower types are widened. Throws, naming the column, if Iceberg has no such
// type.
Schema FromArrow(const arrow::Schema& schema);

// The batch in exactly the types of `schema`, whose fields it must match by position at every
// depth. Copies only what needs a cast. Throws if a required column holds a NULL.
std::shared_ptr<arrow::RecordBatch> Conform(const arrow::RecordBatch& batch,
                                            const std::shared_ptr<arrow::Schema>& schema);

// Where a field's values come from in one file, and so on for the field's own children.
struct FieldSource {
  int index = -1;  // Among the stored siblings, or -1 if the file lacks the field.
  std::vector<FieldSource> children;
  std::shared_ptr<arrow::Scalar> constant;  // The value of a field that the file lacks.
};

// The column as `type`. Without `source`, the fields of structs match by position.
std::shared_ptr<arrow::ArrayData> Convert(std::shared_ptr<arrow::ArrayData> column,
                                          const std::shared_ptr<arrow::DataType>& type,
                                          const FieldSource* source);

// The field's values in a batch of `schema`, also where it lies within structs. Throws if there is
// no such field outside lists and maps.
std::shared_ptr<arrow::Array> ColumnOf(const arrow::RecordBatch& batch, const Schema& schema,
                                       int field_id);

// Both are for primitive types, in the form that ToArrow gives them.
Value ValueAt(const arrow::Array& array, std::int64_t row);
std::shared_ptr<arrow::Array> Repeat(const Type& type, const Value& value, std::int64_t rows);
std::shared_ptr<arrow::Array> Repeat(const arrow::Scalar& value, std::int64_t rows);

}  // namespace mwhist::iceberg
