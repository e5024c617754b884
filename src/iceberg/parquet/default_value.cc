#include "iceberg/parquet/default_value.h"

#include <arrow/array/array_nested.h>
#include <arrow/array/builder_base.h>
#include <arrow/buffer.h>
#include <arrow/compute/cast.h>
#include <arrow/datum.h>
#include <arrow/scalar.h>
#include <arrow/util/string.h>

#include "base/arrow_status.h"
#include "iceberg/parquet/arrow_schema.h"
#include "iceberg/spec/json.h"

namespace mwhist::iceberg {
namespace {

using ScalarPtr = std::shared_ptr<arrow::Scalar>;

ScalarPtr ParseDefault(const Type& type, const Json& json, DefaultKind kind);

ScalarPtr ParsePrimitive(const Type& type, std::string text) {
  if (type.id == TypeId::kDecimal) {
    return Unwrap(arrow::compute::Cast(arrow::MakeScalar(text), ToArrow(type))).scalar();
  }
  if (type.id == TypeId::kUuid || type.id == TypeId::kFixed || type.id == TypeId::kBinary) {
    std::erase(text, '-');
    std::string bytes(text.size() / 2, '\0');
    Check(arrow::ParseHexValues(arrow::internal::AsciiToUpper(text),
                                reinterpret_cast<std::uint8_t*>(bytes.data())));
    text = std::move(bytes);
  }
  return Unwrap(arrow::Scalar::Parse(ToArrow(type), text));
}

std::shared_ptr<arrow::Array> ParseItems(const Type& type, const Json& items, DefaultKind kind) {
  const auto builder = Unwrap(arrow::MakeBuilder(ToArrow(type)));
  for (const Json& item : items) Check(builder->AppendScalar(*ParseDefault(type, item, kind)));
  return Unwrap(builder->Finish());
}

ScalarPtr ParseDefault(const Type& type, const Json& json, DefaultKind kind) {
  const std::shared_ptr<arrow::DataType> arrow_type = ToArrow(type);
  if (json.is_null()) return arrow::MakeNullScalar(arrow_type);
  if (type.id == TypeId::kStruct) {
    arrow::ScalarVector members;
    for (const Field& member : type.children) {
      const auto given = json.find(std::to_string(member.id));
      members.push_back(given != json.end() ? ParseDefault(member.type, *given, kind)
                                            : DefaultValue(member, kind));
    }
    return std::make_shared<arrow::StructScalar>(std::move(members), arrow_type);
  }
  if (type.id == TypeId::kList) {
    return std::make_shared<arrow::ListScalar>(ParseItems(type.children[0].type, json, kind),
                                               arrow_type);
  }
  if (type.id == TypeId::kMap) {
    const arrow::ArrayVector parts = {ParseItems(type.children[0].type, json.at("keys"), kind),
                                      ParseItems(type.children[1].type, json.at("values"), kind)};
    return std::make_shared<arrow::MapScalar>(
        Unwrap(arrow::StructArray::Make(parts, arrow_type->field(0)->type()->fields())),
        arrow_type);
  }
  return ParsePrimitive(type, json.is_string() ? json.get<std::string>() : json.dump());
}

}  // namespace

std::shared_ptr<arrow::Scalar> DefaultValue(const Field& field, DefaultKind kind) {
  const std::string& text = field.*kind;
  try {
    return ParseDefault(field.type, text.empty() ? Json() : ParseJson(text), kind);
  } catch (const std::exception& error) {
    throw Unsupported("the default of the column {}, {}, is no {}: {}", field.name, text,
                      ToString(field.type), error.what());
  }
}

}  // namespace mwhist::iceberg
