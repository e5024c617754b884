#include "iceberg/parquet/arrow_schema.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <arrow/extension_type.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <cstring>
#include <string>
#include <utility>

#include "base/arrow_status.h"
#include "iceberg/parquet/column_builder.h"

namespace mwhist::iceberg {
namespace {

std::shared_ptr<arrow::Field> ToArrowField(const Field& field) {
  return arrow::field(field.name, ToArrow(field.type), !field.required);
}

arrow::FieldVector ToArrowFields(const std::vector<Field>& fields) {
  arrow::FieldVector result;
  for (const Field& field : fields) result.push_back(ToArrowField(field));
  return result;
}

Type FromArrowType(const arrow::DataType& type, const std::string& column);

Field FromArrowField(const arrow::Field& field, std::string name, const std::string& column) {
  return {.name = std::move(name),
          .type = FromArrowType(*field.type(), column),
          .required = !field.nullable()};
}

Type FromArrowType(const arrow::DataType& type, const std::string& column) {
  switch (type.id()) {
    case arrow::Type::BOOL:
      return {TypeId::kBoolean};
    case arrow::Type::INT8:
    case arrow::Type::INT16:
    case arrow::Type::INT32:
    case arrow::Type::UINT8:
    case arrow::Type::UINT16:
      return {TypeId::kInt};
    case arrow::Type::UINT32:
    case arrow::Type::INT64:
      return {TypeId::kLong};
    case arrow::Type::UINT64:
      return {TypeId::kDecimal, 20, 0};
    case arrow::Type::HALF_FLOAT:
    case arrow::Type::FLOAT:
      return {TypeId::kFloat};
    case arrow::Type::DOUBLE:
      return {TypeId::kDouble};
    case arrow::Type::DECIMAL32:
    case arrow::Type::DECIMAL64:
    case arrow::Type::DECIMAL128: {
      const auto& decimal = static_cast<const arrow::DecimalType&>(type);
      return {TypeId::kDecimal, decimal.precision(), decimal.scale()};
    }
    case arrow::Type::DATE32:
    case arrow::Type::DATE64:
      return {TypeId::kDate};
    case arrow::Type::TIME32:
    case arrow::Type::TIME64:
      return {TypeId::kTime};
    case arrow::Type::TIMESTAMP:
      return {static_cast<const arrow::TimestampType&>(type).timezone().empty()
                  ? TypeId::kTimestamp
                  : TypeId::kTimestampTz};
    case arrow::Type::STRING:
    case arrow::Type::LARGE_STRING:
    case arrow::Type::STRING_VIEW:
      return {TypeId::kString};
    case arrow::Type::BINARY:
    case arrow::Type::LARGE_BINARY:
    case arrow::Type::BINARY_VIEW:
      return {TypeId::kBinary};
    case arrow::Type::FIXED_SIZE_BINARY:
      return {TypeId::kFixed, type.byte_width()};
    case arrow::Type::DICTIONARY:
      return FromArrowType(*static_cast<const arrow::DictionaryType&>(type).value_type(), column);
    case arrow::Type::EXTENSION: {
      const auto& extension = static_cast<const arrow::ExtensionType&>(type);
      if (extension.extension_name() == "arrow.uuid") return {TypeId::kUuid};
      return FromArrowType(*extension.storage_type(), column);
    }
    case arrow::Type::STRUCT: {
      Type result{TypeId::kStruct};
      for (const auto& field : type.fields()) {
        result.children.push_back(FromArrowField(*field, field->name(), column));
      }
      return result;
    }
    case arrow::Type::LIST:
    case arrow::Type::LARGE_LIST:
    case arrow::Type::FIXED_SIZE_LIST:
      return {.id = TypeId::kList, .children = {FromArrowField(*type.field(0), "element", column)}};
    case arrow::Type::MAP: {
      const auto& map = static_cast<const arrow::MapType&>(type);
      return {.id = TypeId::kMap,
              .children = {FromArrowField(*map.key_field(), "key", column),
                           FromArrowField(*map.item_field(), "value", column)}};
    }
    default:
      throw BadInput("column {} holds {}, for which Iceberg has no type", column, type.ToString());
  }
}

std::shared_ptr<arrow::ArrayData> Cast(std::shared_ptr<arrow::ArrayData> column,
                                       const std::shared_ptr<arrow::DataType>& type) {
  arrow::compute::CastOptions options = arrow::compute::CastOptions::Safe(type);
  options.allow_time_truncate = true;
  return Unwrap(arrow::compute::Cast(std::move(column), options)).array();
}

// Null unless the field is among `fields` or within their structs.
std::shared_ptr<arrow::Array> FindColumn(const arrow::ArrayVector& columns,
                                         const std::vector<Field>& fields, int field_id) {
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].id == field_id) return columns[i];
    if (fields[i].type.id != TypeId::kStruct) continue;
    const auto children = Unwrap(static_cast<const arrow::StructArray&>(*columns[i]).Flatten());
    if (auto found = FindColumn(children, fields[i].type.children, field_id)) return found;
  }
  return nullptr;
}

}  // namespace

std::shared_ptr<arrow::DataType> ToArrow(const Type& type) {
  switch (type.id) {
    case TypeId::kBoolean:
      return arrow::boolean();
    case TypeId::kInt:
      return arrow::int32();
    case TypeId::kLong:
      return arrow::int64();
    case TypeId::kFloat:
      return arrow::float32();
    case TypeId::kDouble:
      return arrow::float64();
    case TypeId::kDecimal:
      return arrow::decimal128(type.width, type.scale);
    case TypeId::kDate:
      return arrow::date32();
    case TypeId::kTime:
      return arrow::time64(arrow::TimeUnit::MICRO);
    case TypeId::kTimestamp:
      return arrow::timestamp(arrow::TimeUnit::MICRO);
    case TypeId::kTimestampTz:
      return arrow::timestamp(arrow::TimeUnit::MICRO, "UTC");
    case TypeId::kString:
      return arrow::utf8();
    case TypeId::kUuid:
      return arrow::fixed_size_binary(16);
    case TypeId::kFixed:
      return arrow::fixed_size_binary(type.width);
    case TypeId::kBinary:
      return arrow::binary();
    case TypeId::kStruct:
      return arrow::struct_(ToArrowFields(type.children));
    case TypeId::kList:
      return arrow::list(ToArrowField(type.children[0]));
    case TypeId::kMap:
      return std::make_shared<arrow::MapType>(ToArrow(type.children[0].type),
                                              ToArrowField(type.children[1]));
  }
  std::unreachable();
}

std::shared_ptr<arrow::Schema> ToArrow(const Schema& schema) {
  return arrow::schema(ToArrowFields(schema.fields));
}

Schema FromArrow(const arrow::Schema& schema) {
  std::vector<Field> fields;
  for (const auto& field : schema.fields()) {
    fields.push_back(FromArrowField(*field, field->name(), field->name()));
  }
  return WithFreshIds(std::move(fields));
}

std::shared_ptr<arrow::ArrayData> Convert(std::shared_ptr<arrow::ArrayData> column,
                                          const std::shared_ptr<arrow::DataType>& type,
                                          const FieldSource* source) {
  if (column->type->id() == arrow::Type::EXTENSION) {
    column = column->Copy();
    column->type = static_cast<const arrow::ExtensionType&>(*column->type).storage_type();
  }
  if (type->num_fields() == 0 || column->type->id() == arrow::Type::NA) {
    return column->type->Equals(type) ? column : Cast(std::move(column), type);
  }
  if (type->id() == arrow::Type::LIST && column->type->id() != arrow::Type::LIST &&
      arrow::is_list_like(column->type->id())) {
    column = Cast(column, arrow::list(column->type->field(0)));
  }
  if (column->type->id() != type->id() ||
      (source == nullptr && column->type->num_fields() != type->num_fields())) {
    throw Failure("cannot read {} as {}", column->type->ToString(), type->ToString());
  }
  std::shared_ptr<arrow::ArrayData> result = column->Copy();
  result->type = type;
  result->child_data.clear();
  for (int i = 0; i < type->num_fields(); ++i) {
    const FieldSource* child = source != nullptr ? &source->children[i] : nullptr;
    const int index = child != nullptr ? child->index : i;
    result->child_data.push_back(
        child != nullptr && index < 0
            ? Repeat(*child->constant, column->offset + column->length)->data()
            : Convert(column->child_data[index], type->field(i)->type(), child));
  }
  return result;
}

std::shared_ptr<arrow::RecordBatch> Conform(const arrow::RecordBatch& batch,
                                            const std::shared_ptr<arrow::Schema>& schema) {
  if (batch.num_columns() != schema->num_fields()) {
    throw Failure("rows of {} columns do not fit a table of {}", batch.num_columns(),
                  schema->num_fields());
  }
  const bool is_exact = batch.schema()->Equals(*schema);
  arrow::ArrayDataVector columns;
  for (int i = 0; i < batch.num_columns(); ++i) {
    const arrow::Field& field = *schema->field(i);
    try {
      columns.push_back(is_exact ? batch.column_data(i)
                                 : Convert(batch.column_data(i), field.type(), nullptr));
    } catch (const Error& error) {
      throw Failure("column {}: {}", field.name(), error.what());
    }
    if (!field.nullable() && columns.back()->GetNullCount() > 0) {
      throw BadInput("column {} is required, but a row holds NULL there", field.name());
    }
  }
  return arrow::RecordBatch::Make(schema, batch.num_rows(), std::move(columns));
}

std::shared_ptr<arrow::Array> ColumnOf(const arrow::RecordBatch& batch, const Schema& schema,
                                       int field_id) {
  if (auto column = FindColumn(batch.columns(), schema.fields, field_id)) return column;
  throw Failure("the table's schema has no column with id {} outside lists and maps", field_id);
}

Value ValueAt(const arrow::Array& array, std::int64_t row) {
  if (array.IsNull(row)) return {};
  const arrow::ArrayData& data = *array.data();
  switch (array.type_id()) {
    case arrow::Type::BOOL:
      return static_cast<const arrow::BooleanArray&>(array).Value(row);
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
      return std::int64_t{data.GetValues<std::int32_t>(1)[row]};
    case arrow::Type::INT64:
    case arrow::Type::TIME64:
    case arrow::Type::TIMESTAMP:
      return data.GetValues<std::int64_t>(1)[row];
    case arrow::Type::FLOAT:
      return double{data.GetValues<float>(1)[row]};
    case arrow::Type::DOUBLE:
      return data.GetValues<double>(1)[row];
    case arrow::Type::DECIMAL128:
      return Load<Int128>(static_cast<const arrow::FixedSizeBinaryArray&>(array).GetValue(row));
    case arrow::Type::FIXED_SIZE_BINARY:
      return static_cast<const arrow::FixedSizeBinaryArray&>(array).GetString(row);
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return static_cast<const arrow::BinaryArray&>(array).GetString(row);
    default:
      throw Failure("{} is not a primitive type of Iceberg", array.type()->ToString());
  }
}

std::shared_ptr<arrow::Array> Repeat(const Type& type, const Value& value, std::int64_t rows) {
  if (std::holds_alternative<std::monostate>(value)) {
    return Unwrap(arrow::MakeArrayOfNull(ToArrow(type), rows));
  }
  // But for decimals, Iceberg's binary form is Arrow's.
  std::string bytes = EncodeValue(type, value);
  if (const auto* unscaled = std::get_if<Int128>(&value)) {
    bytes.resize(sizeof(Int128));
    std::memcpy(bytes.data(), unscaled, sizeof(Int128));
  }
  ColumnBuilder builder(ToArrow(type));
  for (std::int64_t i = 0; i < rows; ++i) builder.AppendValue(bytes);
  return arrow::MakeArray(builder.Finish());
}

std::shared_ptr<arrow::Array> Repeat(const arrow::Scalar& value, std::int64_t rows) {
  return Unwrap(arrow::MakeArrayFromScalar(value, rows));
}

}  // namespace mwhist::iceberg
