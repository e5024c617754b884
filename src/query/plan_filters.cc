#include "query/plan_filters.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <optional>

namespace mwhist::query {
namespace {

using iceberg::Predicate;
// A row passes one of them.
using Choices = std::vector<iceberg::Filter>;

constexpr std::size_t kMostChoices = 16;

Choices AnyRow() { return {iceberg::Filter()}; }

// Nothing for a type that DuckDB and Iceberg order differently, and for times such as `infinity`,
// which a partition's transform cannot take.
std::optional<iceberg::Value> ConstantOf(const nlohmann::json& constant,
                                         const iceberg::Type& type) {
  using enum iceberg::TypeId;
  if (!constant.contains("value")) return std::nullopt;
  const nlohmann::json& value = constant["value"];
  if (type.id == kString && value.is_string()) return value.get<std::string>();
  if (type.id == kBoolean && value.is_boolean()) return value.get<bool>();
  if (!value.is_number_integer()) return std::nullopt;
  constexpr std::int64_t kMostDays = 3'000'000;
  constexpr std::int64_t kMostMicros = kMostDays * 86'400'000'000;
  const auto number = value.get<std::int64_t>();
  const auto is_within = [&](std::int64_t most) { return number > -most && number < most; };
  const bool is_usable =
      type.id == kInt || type.id == kLong || (type.id == kDate && is_within(kMostDays)) ||
      ((type.id == kTimestamp || type.id == kTimestampTz) && is_within(kMostMicros));
  return is_usable ? std::optional<iceberg::Value>(number) : std::nullopt;
}

Choices OfComparison(const nlohmann::json& filter, const iceberg::Field& field) {
  const std::optional<iceberg::Value> value = ConstantOf(filter.at("constant"), field.type);
  const auto op = filter.at("comparison_type").get<std::string>();
  if (!value) return AnyRow();
  if (op == "COMPARE_EQUAL") return {{Predicate::Equal(field, *value)}};
  if (op == "COMPARE_LESSTHAN") return {{Predicate::Less(field, *value)}};
  if (op == "COMPARE_LESSTHANOREQUALTO") return {{Predicate::AtMost(field, *value)}};
  if (op == "COMPARE_GREATERTHAN") return {{Predicate::Greater(field, *value)}};
  if (op == "COMPARE_GREATERTHANOREQUALTO") return {{Predicate::AtLeast(field, *value)}};
  return AnyRow();
}

Choices OfList(const nlohmann::json& filter, const iceberg::Field& field) {
  std::vector<iceberg::Value> values;
  for (const nlohmann::json& constant : filter.at("values")) {
    const std::optional<iceberg::Value> value = ConstantOf(constant, field.type);
    if (!value) return AnyRow();
    values.push_back(*value);
  }
  return {{Predicate::In(field, std::move(values))}};
}

Choices BothOf(const Choices& first, const Choices& second) {
  if (first.size() * second.size() > kMostChoices) return first;
  Choices both;
  for (const iceberg::Filter& one : first) {
    for (const iceberg::Filter& other : second) both.emplace_back(one).append_range(other);
  }
  return both;
}

Choices OfFilter(const nlohmann::json& filter, const iceberg::Field& field) {
  const auto type = filter.at("filter_type").get<std::string>();
  if (type == "CONSTANT_COMPARISON") return OfComparison(filter, field);
  if (type == "IN_FILTER") return OfList(filter, field);
  // The scan need not apply it, as a later operator does.
  if (type == "OPTIONAL_FILTER") return OfFilter(filter.at("child_filter"), field);
  if (type != "CONJUNCTION_AND" && type != "CONJUNCTION_OR") return AnyRow();
  Choices choices = type == "CONJUNCTION_AND" ? AnyRow() : Choices();
  for (const nlohmann::json& child : filter.at("child_filters")) {
    if (type == "CONJUNCTION_AND") {
      choices = BothOf(choices, OfFilter(child, field));
    } else {
      choices.append_range(OfFilter(child, field));
    }
  }
  return choices;
}

}  // namespace

std::vector<iceberg::Filter> FiltersOfScan(const nlohmann::json& scan,
                                           const std::vector<iceberg::Field>& fields) {
  Choices choices = AnyRow();
  if (!scan.contains("table_filters")) return choices;
  for (const nlohmann::json& entry : scan["table_filters"].value("filters", nlohmann::json())) {
    const auto name = scan.at("names").at(entry.at("key").get<std::size_t>()).get<std::string>();
    const auto field = std::ranges::find(fields, name, &iceberg::Field::name);
    if (field != fields.end()) choices = BothOf(choices, OfFilter(entry.at("value"), *field));
  }
  return choices;
}

}  // namespace mwhist::query
