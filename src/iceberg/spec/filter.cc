#include "iceberg/spec/filter.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace mwhist::iceberg {
namespace {

using Op = Predicate::Op;

// Old writers left NaN in bounds, where it says nothing.
bool Known(const Value& bound) {
  const auto* number = std::get_if<double>(&bound);
  return number != nullptr ? !std::isnan(*number) : !std::holds_alternative<std::monostate>(bound);
}

Predicate Make(int field_id, const Type& type, Op op, std::vector<Value> values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
  return {.field_id = field_id, .type = type, .op = op, .values = std::move(values)};
}

// The nearest value that passes a strict comparison, for types that have one.
Value Inclusive(Op op, const Value& value) {
  using Limits = std::numeric_limits<std::int64_t>;
  if (const auto* number = std::get_if<std::int64_t>(&value)) {
    if (op == Op::kLess && *number > Limits::min()) return *number - 1;
    if (op == Op::kGreater && *number < Limits::max()) return *number + 1;
  }
  return value;
}

}  // namespace

Predicate Predicate::Equal(const Field& field, Value value) {
  return Make(field.id, field.type, Op::kIn, {std::move(value)});
}
Predicate Predicate::In(const Field& field, std::vector<Value> values) {
  return Make(field.id, field.type, Op::kIn, std::move(values));
}
Predicate Predicate::Less(const Field& field, Value value) {
  return Make(field.id, field.type, Op::kLess, {std::move(value)});
}
Predicate Predicate::AtMost(const Field& field, Value value) {
  return Make(field.id, field.type, Op::kAtMost, {std::move(value)});
}
Predicate Predicate::Greater(const Field& field, Value value) {
  return Make(field.id, field.type, Op::kGreater, {std::move(value)});
}
Predicate Predicate::AtLeast(const Field& field, Value value) {
  return Make(field.id, field.type, Op::kAtLeast, {std::move(value)});
}

bool Predicate::MayMatch(const Value& lower, const Value& upper) const {
  // Java orders UUIDs as signed numbers and others as bytes, so their bounds prove nothing.
  if (type.id == TypeId::kUuid) return true;
  switch (op) {
    case Op::kLess:
      return !Known(lower) || lower < values.front();
    case Op::kAtMost:
      return !Known(lower) || lower <= values.front();
    case Op::kGreater:
      return !Known(upper) || upper > values.front();
    case Op::kAtLeast:
      return !Known(upper) || upper >= values.front();
    case Op::kIn:
      break;
  }
  const auto first = Known(lower) ? std::ranges::lower_bound(values, lower) : values.begin();
  return first != values.end() && (!Known(upper) || *first <= upper);
}

std::optional<Predicate> Predicate::Project(const Transform& transform) const {
  using Kind = Transform::Kind;
  if (transform.kind == Kind::kIdentity) return *this;
  if (transform.kind == Kind::kVoid || (transform.kind == Kind::kBucket && op != Op::kIn)) {
    return std::nullopt;
  }
  std::vector<Value> results;
  results.reserve(values.size());
  for (const Value& value : values) results.push_back(transform.Apply(type, Inclusive(op, value)));
  Op result_op = op;
  if (op == Op::kLess) result_op = Op::kAtMost;
  if (op == Op::kGreater) result_op = Op::kAtLeast;
  return Make(field_id, transform.ResultType(type), result_op, std::move(results));
}

bool MayMatch(const DataFile& file, const Filter& filter) {
  return std::ranges::all_of(filter, [&](const Predicate& predicate) {
    const ColumnMetrics* metrics = file.Metrics(predicate.field_id);
    if (metrics == nullptr) return true;
    if (metrics->values && metrics->values == metrics->nulls) return false;
    const auto decoded = [&](const std::optional<std::string>& bound) {
      return bound ? DecodeValue(predicate.type, *bound) : Value();
    };
    return predicate.MayMatch(decoded(metrics->lower), decoded(metrics->upper));
  });
}

std::pair<Value, Value> BoundsOf(const DataFile& file, const Field& field) {
  const ColumnMetrics* metrics = file.Metrics(field.id);
  if (metrics == nullptr || !metrics->lower || !metrics->upper) return {};
  return {DecodeValue(field.type, *metrics->lower), DecodeValue(field.type, *metrics->upper)};
}

}  // namespace mwhist::iceberg
