#include "iceberg/parquet/parquet_schema.h"

#include <arrow/type.h>

#include <utility>

namespace mwhist::iceberg {
namespace {

using parquet::LogicalType;
using parquet::Repetition;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;

NodePtr ToNode(const Field& field);

parquet::schema::NodeVector ToNodes(const std::vector<Field>& fields) {
  parquet::schema::NodeVector nodes;
  for (const Field& field : fields) nodes.push_back(ToNode(field));
  return nodes;
}

NodePtr ToNode(const Field& field) {
  const Type& type = field.type;
  const auto repetition = field.required ? Repetition::REQUIRED : Repetition::OPTIONAL;
  const auto primitive = [&](parquet::Type::type physical,
                             std::shared_ptr<const LogicalType> logical = LogicalType::None(),
                             int length = -1) {
    return parquet::schema::PrimitiveNode::Make(field.name, repetition, std::move(logical),
                                                physical, length, field.id);
  };
  const auto collection = [&](const std::string& entry,
                              std::shared_ptr<const LogicalType> logical) {
    return GroupNode::Make(field.name, repetition,
                           {GroupNode::Make(entry, Repetition::REPEATED, ToNodes(type.children))},
                           std::move(logical), field.id);
  };
  constexpr auto kMicros = LogicalType::TimeUnit::MICROS;
  switch (type.id) {
    case TypeId::kBoolean:
      return primitive(parquet::Type::BOOLEAN);
    case TypeId::kInt:
      return primitive(parquet::Type::INT32);
    case TypeId::kLong:
      return primitive(parquet::Type::INT64);
    case TypeId::kFloat:
      return primitive(parquet::Type::FLOAT);
    case TypeId::kDouble:
      return primitive(parquet::Type::DOUBLE);
    case TypeId::kDecimal: {
      const auto decimal = LogicalType::Decimal(type.width, type.scale);
      if (type.width <= 9) return primitive(parquet::Type::INT32, decimal);
      if (type.width <= 18) return primitive(parquet::Type::INT64, decimal);
      return primitive(parquet::Type::FIXED_LEN_BYTE_ARRAY, decimal,
                       arrow::DecimalType::DecimalSize(type.width));
    }
    case TypeId::kDate:
      return primitive(parquet::Type::INT32, LogicalType::Date());
    case TypeId::kTime:
      return primitive(parquet::Type::INT64, LogicalType::Time(false, kMicros));
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      // Java also gives zoneless timestamps the older annotation, which its older readers go by.
      return primitive(parquet::Type::INT64,
                       LogicalType::Timestamp(type.id == TypeId::kTimestampTz, kMicros, false,
                                              /*force_set_converted_type=*/true));
    case TypeId::kString:
      return primitive(parquet::Type::BYTE_ARRAY, LogicalType::String());
    case TypeId::kUuid:
      return primitive(parquet::Type::FIXED_LEN_BYTE_ARRAY, LogicalType::UUID(), 16);
    case TypeId::kFixed:
      return primitive(parquet::Type::FIXED_LEN_BYTE_ARRAY, LogicalType::None(), type.width);
    case TypeId::kBinary:
      return primitive(parquet::Type::BYTE_ARRAY);
    case TypeId::kStruct:
      return GroupNode::Make(field.name, repetition, ToNodes(type.children), nullptr, field.id);
    case TypeId::kList:
      return collection("list", LogicalType::List());
    case TypeId::kMap:
      return collection("key_value", LogicalType::Map());
  }
  std::unreachable();
}

void CollectLeaves(const std::vector<Field>& fields, const std::string& prefix, bool repeated,
                   std::vector<LeafField>& leaves) {
  for (const Field& field : fields) {
    if (field.type.nested()) {
      CollectLeaves(field.type.children, prefix + field.name + ".",
                    repeated || field.type.id != TypeId::kStruct, leaves);
    } else {
      leaves.push_back({&field, prefix + field.name, repeated});
    }
  }
}

}  // namespace

std::shared_ptr<GroupNode> ToParquet(const Schema& schema) {
  return std::static_pointer_cast<GroupNode>(
      GroupNode::Make("table", Repetition::REQUIRED, ToNodes(schema.fields)));
}

std::vector<LeafField> LeafFields(const Schema& schema) {
  std::vector<LeafField> leaves;
  CollectLeaves(schema.fields, "", false, leaves);
  return leaves;
}

}  // namespace mwhist::iceberg
