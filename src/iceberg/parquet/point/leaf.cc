#include "iceberg/parquet/point/leaf.h"

#include <algorithm>
#include <span>

#include "iceberg/parquet/point/byte_reader.h"

namespace mwhist::iceberg::point {
namespace {

std::optional<Physical> UsualPhysical(TypeId type) {
  switch (type) {
    case TypeId::kBoolean:
      return Physical::kBoolean;
    case TypeId::kInt:
    case TypeId::kDate:
      return Physical::kInt32;
    case TypeId::kLong:
    case TypeId::kTime:
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return Physical::kInt64;
    case TypeId::kFloat:
      return Physical::kFloat;
    case TypeId::kDouble:
      return Physical::kDouble;
    case TypeId::kString:
    case TypeId::kBinary:
      return Physical::kByteArray;
    default:
      return std::nullopt;
  }
}

// A top-level node and its descendants.
struct Subtree {
  std::span<const SchemaNode> nodes;
  std::size_t first_chunk = 0;
};

std::vector<Subtree> TopLevel(const Footer& footer) {
  std::vector<Subtree> subtrees;
  std::size_t chunks = 0;
  for (std::size_t next = 1; next < footer.schema.size();) {
    const std::size_t first = next;
    const std::size_t first_chunk = chunks;
    for (std::int64_t open = 1; open > 0; ++next) {
      Assert(next < footer.schema.size(), "a footer's nodes make one tree");
      open += footer.schema[next].children - 1;
      if (footer.schema[next].is_leaf()) ++chunks;
    }
    subtrees.push_back({std::span(footer.schema).subspan(first, next - first), first_chunk});
  }
  return subtrees;
}

StoredField Locate(const Subtree& stored, const Field& field) {
  StoredField unfamiliar{StoredField::Kind::kUnfamiliar};
  std::span<const SchemaNode> nodes = stored.nodes;
  std::span<const Field> primitives(&field, 1);
  std::uint32_t element_level = 0;
  if (field.type.id == TypeId::kList || field.type.id == TypeId::kMap) {
    if (nodes.size() < 3 || nodes[0].children != 1 ||
        nodes[0].repetition == Repetition::kRepeated ||
        nodes[1].repetition != Repetition::kRepeated) {
      return unfamiliar;
    }
    element_level = nodes[0].repetition == Repetition::kOptional ? 2 : 1;
    nodes = nodes.subspan(2);
    primitives = field.type.children;
  }
  if (nodes.size() != primitives.size()) return unfamiliar;
  StoredField result{StoredField::Kind::kFamiliar};
  for (std::size_t i = 0; i < nodes.size(); ++i) {
    const SchemaNode& node = nodes[i];
    if (!node.is_leaf() || node.repetition == Repetition::kRepeated || !node.usual_meaning ||
        node.physical != UsualPhysical(primitives[i].type.id)) {
      return unfamiliar;
    }
    const std::uint32_t optional = node.repetition == Repetition::kOptional ? 1 : 0;
    result.leaves.push_back(
        {stored.first_chunk + i, *node.physical, element_level + optional, element_level});
  }
  return result;
}

}  // namespace

std::size_t Leaf::width() const {
  if (physical == Physical::kByteArray) return 0;
  if (physical == Physical::kBoolean) return 1;
  return physical == Physical::kInt32 || physical == Physical::kFloat ? 4 : 8;
}

bool Leaf::AllNull(const Summary& summary, std::int64_t rows) const {
  return !repeated() && summary.nulls == rows;
}

std::optional<std::string_view> Leaf::Constant(const Summary& summary) const {
  // Bounds say nothing of NaNs.
  if (repeated() || physical == Physical::kFloat || physical == Physical::kDouble ||
      summary.nulls != 0 || !summary.min || summary.min != summary.max) {
    return std::nullopt;
  }
  Expect(width() == 0 || summary.min->size() == width());
  Expect(physical != Physical::kBoolean || Load<std::uint8_t>(summary.min->data()) <= 1);
  return summary.min;
}

std::vector<StoredField> LocateFields(const Footer& footer, const Schema& schema) {
  const std::vector<Subtree> subtrees = TopLevel(footer);
  const auto id_of = [](const Subtree& subtree) { return subtree.nodes[0].field_id; };
  const bool has_ids = !std::ranges::contains(subtrees, std::optional<int>(), id_of);
  std::vector<StoredField> fields;
  fields.reserve(schema.fields.size());
  for (const Field& field : schema.fields) {
    const auto found = std::ranges::find(subtrees, std::optional(field.id), id_of);
    if (found != subtrees.end()) {
      fields.push_back(Locate(*found, field));
    } else {
      fields.push_back({has_ids ? StoredField::Kind::kAbsent : StoredField::Kind::kUnfamiliar});
    }
  }
  return fields;
}

}  // namespace mwhist::iceberg::point
