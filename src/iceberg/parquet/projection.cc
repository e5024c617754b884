#include "iceberg/parquet/projection.h"

#include <arrow/array/array_base.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/key_value_metadata.h>
#include <arrow/util/string.h>

#include <algorithm>
#include <span>
#include <utility>

#include "base/arrow_status.h"
#include "iceberg/parquet/default_value.h"
#include "iceberg/spec/json.h"

namespace mwhist::iceberg {
namespace {

using Mapping = std::span<const MappedField>;

void AddNames(const std::vector<Field>& fields, std::vector<MappedField>& mapping) {
  for (const Field& field : fields) {
    auto mapped = std::ranges::find(mapping, std::optional(field.id), &MappedField::id);
    if (mapped == mapping.end()) mapped = mapping.insert(mapped, {field.id});
    if (!std::ranges::contains(mapped->names, field.name)) mapped->names.push_back(field.name);
    AddNames(field.type.children, mapped->children);
  }
}

std::vector<MappedField> ParseMapping(const Json& fields) {
  std::vector<MappedField> mapping;
  for (const Json& entry : fields) {
    MappedField& field = mapping.emplace_back();
    if (const Json id = entry.value("field-id", Json()); !id.is_null()) {
      field.id = IntegerIn<int>(id, "field-id");
    }
    entry.at("names").get_to(field.names);
    if (entry.contains("fields")) field.children = ParseMapping(entry["fields"]);
  }
  return mapping;
}

// Those with just this name, or else those that have it in another letter case.
std::vector<const MappedField*> FieldsCalled(const std::string& name, Mapping mapping) {
  std::vector<const MappedField*> exact;
  std::vector<const MappedField*> in_any_case;
  for (const MappedField& field : mapping) {
    if (std::ranges::contains(field.names, name)) exact.push_back(&field);
    if (std::ranges::any_of(field.names, [&](const std::string& known) {
          return arrow::internal::AsciiEqualsCaseInsensitive(known, name);
        })) {
      in_any_case.push_back(&field);
    }
  }
  return exact.empty() ? in_any_case : exact;
}

Mapping ChildrenOf(int field_id, Mapping mapping) {
  const auto found = std::ranges::find(mapping, std::optional(field_id), &MappedField::id);
  return found == mapping.end() ? Mapping() : found->children;
}

}  // namespace

std::optional<int> StoredFieldId(const arrow::Field& stored) {
  const auto& metadata = stored.metadata();
  const int index = metadata ? metadata->FindKey("PARQUET:field_id") : -1;
  if (index < 0) return std::nullopt;
  return std::stoi(metadata->value(index));
}

// Finds the projection's fields in one file.
class Projection::Binder {
 public:
  Binder(const Projection& projection, const DataFile& file)
      : projection_(projection), file_(file) {}

  // For the table's columns, or a struct's members.
  std::vector<FieldSource> BindAll(const std::vector<Field>& fields,
                                   const arrow::FieldVector& stored, Mapping mapping) const {
    std::vector<std::optional<int>> ids(stored.size());
    if (!projection_.by_name()) {
      std::ranges::transform(stored, ids.begin(), [](const auto& s) { return StoredFieldId(*s); });
    }
    const std::vector<std::optional<int>> mapped = MapNames(stored, ids, mapping);
    std::vector<FieldSource> sources;
    sources.reserve(fields.size());
    for (const Field& field : fields) {
      auto index = std::ranges::find(ids, field.id) - ids.begin();
      if (index == std::ssize(ids) && projection_.PartitionValue(file_, field.id) == nullptr) {
        index = std::ranges::find(mapped, field.id) - mapped.begin();
      }
      sources.push_back(index == std::ssize(ids)
                            ? FieldSource{.constant = projection_.Absent(file_, field)}
                            : Bind(field, stored, static_cast<int>(index), mapping));
    }
    return sources;
  }

 private:
  // The field that each column without an id stands for.
  std::vector<std::optional<int>> MapNames(const arrow::FieldVector& stored,
                                           const std::vector<std::optional<int>>& ids,
                                           Mapping mapping) const {
    std::vector<std::optional<int>> mapped(stored.size());
    const bool guesses = projection_.matching_ == Matching::kPastNames;
    if (guesses && std::ranges::any_of(ids, &std::optional<int>::has_value)) return mapped;
    for (int i = 0; i < std::ssize(stored); ++i) {
      if (ids[i]) continue;
      const std::vector<const MappedField*> called = FieldsCalled(stored[i]->name(), mapping);
      // Java takes the nth column of such a file for field n. Where that and the names disagree,
      // any choice would change what some engine reads.
      const bool is_top = mapping.data() == projection_.mapping_.data();
      if (guesses && (called.size() != 1 || (is_top && called[0]->id != i + 1))) {
        throw Unsupported(
            "{} has no field ids, and nothing shows which of the table's columns its `{}` is. "
            "Say so in the table's property {}",
            file_.path, stored[i]->name(), kMappingProperty);
      }
      if (called.empty()) continue;
      // A name as the mapping spells it goes before one in another case.
      const auto earlier = std::ranges::find(mapped, called[0]->id);
      if (earlier != mapped.end() && std::ranges::contains(called[0]->names, stored[i]->name())) {
        earlier->reset();
      }
      mapped[i] = called[0]->id;
    }
    return mapped;
  }

  // A list's element and a map's key and value are known by position.
  FieldSource Bind(const Field& field, const arrow::FieldVector& stored, int index,
                   Mapping mapping) const {
    const arrow::DataType& type = *stored[index]->type();
    const std::vector<Field>& parts = field.type.children;
    if (!field.type.nested() || type.id() == arrow::Type::NA) return {index};
    const Mapping inner = ChildrenOf(field.id, mapping);
    if (field.type.id == TypeId::kStruct && type.id() == arrow::Type::STRUCT) {
      return {index, BindAll(parts, type.fields(), inner)};
    }
    if (field.type.id == TypeId::kList && arrow::is_list_like(type.id())) {
      return {index, {Bind(parts[0], type.fields(), 0, inner)}};
    }
    if (field.type.id == TypeId::kMap && type.id() == arrow::Type::MAP) {
      const arrow::FieldVector& entry = type.field(0)->type()->fields();
      return {index, {{0, {Bind(parts[0], entry, 0, inner), Bind(parts[1], entry, 1, inner)}}}};
    }
    throw Unsupported("{}: column {}: cannot read {} as {}", file_.path, field.name,
                      type.ToString(), ToString(field.type));
  }

  const Projection& projection_;
  const DataFile& file_;
};

Projection::Projection(Schema columns)
    : schema_(std::move(columns)), arrow_schema_(ToArrow(schema_)) {
  AddNames(schema_.fields, mapping_);
}

Projection::Projection(const TableMetadata& table, Schema columns)
    : schema_(std::move(columns)), arrow_schema_(ToArrow(schema_)), specs_(table.specs) {
  const std::optional<std::string> text = TextProperty(table.properties, kMappingProperty);
  if (!text) {
    matching_ = Matching::kPastNames;
    for (const Schema& schema : table.schemas) AddNames(schema.fields, mapping_);
    return;
  }
  try {
    mapping_ = ParseMapping(ParseJson(*text));
  } catch (const Json::exception& error) {
    throw Failure("the table's property {} is not a name mapping: {}", kMappingProperty,
                  error.what());
  }
}

Projection Projection::ByName(Schema columns) {
  Projection projection(std::move(columns));
  projection.matching_ = Matching::kNamesAlone;
  return projection;
}

std::vector<FieldSource> Projection::Bind(const arrow::FieldVector& stored,
                                          const DataFile& file) const {
  return Binder(*this, file).BindAll(schema_.fields, stored, mapping_);
}

std::shared_ptr<arrow::Scalar> Projection::Absent(const DataFile& file, const Field& field) const {
  if (const Value* value = PartitionValue(file, field.id)) {
    return Unwrap(Repeat(field.type, *value, 1)->GetScalar(0));
  }
  return DefaultValue(field, by_name() ? &Field::write_default : &Field::initial_default);
}

const Value* Projection::PartitionValue(const DataFile& file, int field_id) const {
  const auto spec = std::ranges::find(specs_, file.spec_id, &PartitionSpec::id);
  if (spec == specs_.end()) return nullptr;
  for (std::size_t i = 0; i < spec->fields.size() && i < file.partition.size(); ++i) {
    const PartitionField& field = spec->fields[i];
    if (field.source_id == field_id && field.transform.kind == Transform::Kind::kIdentity) {
      return &file.partition[i];
    }
  }
  return nullptr;
}

}  // namespace mwhist::iceberg
