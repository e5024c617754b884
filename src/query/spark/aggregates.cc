// The functions over many rows: aggregates and window functions.

#include <algorithm>
#include <initializer_list>

#include "query/spark/functions.h"
#include "query/spark/operators.h"

namespace mwhist::query::spark {
namespace {

using enum Kind;

bool IsAmong(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::contains(names, name);
}

// A call of DuckDB's function, over the same rows as Spark's call.
std::string Over(const Call& call, std::string_view function, std::string_view arguments) {
  return fmt::format("{}({}{}){}{}", function, call.is_distinct ? "DISTINCT " : "", arguments,
                     call.filter, call.window);
}

Value CountRows(const Call& call) {
  const std::vector<Value>& values = call.arguments;
  if (values.size() == 1) return {Over(call, "count", values[0].sql), {kLong}};
  std::string present = "true";
  std::string row = "true";
  for (const Value& value : values) {
    present += fmt::format(" AND {} IS NOT NULL", value.sql);
    row += ", " + value.sql;
  }
  return {Over(call, "count", fmt::format("CASE WHEN {} THEN row({}) END", present, row)), {kLong}};
}

Value SumOrAverage(const Call& call) {
  const Value number = AsNumber(call.arguments[0]);
  const Type& type = number.type;
  const bool is_sum = call.name == "sum";
  if (!type.Is(kDecimal)) {
    return Typed(Over(call, is_sum ? "sum" : "avg", number.sql),
                 {is_sum && type.IsInteger() ? kLong : kDouble});
  }
  const auto widened = [&](int digits, int scale) {
    return Decimal(std::min(type.precision + digits, kMostDigits), std::min(scale, kMostDigits));
  };
  Value sum = Typed(Over(call, "sum", number.sql), widened(10, type.scale));
  return is_sum ? sum : DivideExactly(sum, CountRows(call), widened(4, type.scale + 4));
}

std::optional<Value> AggregateOfOne(const Call& call) {
  const Value& value = call.arguments[0];
  const std::string& name = call.name;
  if (name == "min" || name == "max") {
    return Value{Over(call, name, value.sql), value.type, std::nullopt, value.is_snapshot};
  }
  if (IsAmong(name, {"sum", "avg", "mean"})) return SumOrAverage(call);
  if (name == "count_if") {
    const std::string test = Coerce(value, kBoolean).sql;
    return Value{Over(call, "count", fmt::format("nullif({}, false)", test)), {kLong}};
  }
  if (IsAmong(name, {"any", "some", "bool_or", "every", "bool_and"})) {
    const bool needs_all = name == "every" || name == "bool_and";
    return Value{Over(call, needs_all ? "min" : "max", Coerce(value, kBoolean).sql), {kBoolean}};
  }
  if (name == "collect_list" || name == "collect_set") {
    return Typed(fmt::format("{}(coalesce({}, []))",
                             name == "collect_set" ? "list_distinct" : "spark_without_nulls",
                             Over(call, "list", value.sql)),
                 value.type.Array());
  }
  if (name == "median" || name.starts_with("std") || name.starts_with("var")) {
    return Value{Over(call, name, Coerce(value, kDouble).sql), {kDouble}};
  }
  return std::nullopt;
}

std::optional<Value> AggregateOfTwo(const Call& call) {
  const Value& value = call.arguments[0];
  const Value& other = call.arguments[1];
  if (call.name == "max_by" || call.name == "min_by") {
    const std::string_view function = call.name == "max_by" ? "arg_max_null" : "arg_min_null";
    return Value{Over(call, function, value.sql + ", " + other.sql), value.type};
  }
  if (call.name != "percentile") return std::nullopt;
  const Type type{kDouble, other.type.is_array};
  const std::string shares = Typed(other.sql, type).sql;
  return Value{Over(call, "quantile_cont", Coerce(value, kDouble).sql + ", " + shares), type};
}

std::optional<Value> OfWindow(const Call& call) {
  const std::vector<Value>& values = call.arguments;
  const std::string& name = call.name;
  if (values.empty() && IsAmong(name, {"row_number", "rank", "dense_rank"})) {
    return Typed(Over(call, name, ""), {kInt});
  }
  if (values.empty() && IsAmong(name, {"percent_rank", "cume_dist"})) {
    return Value{Over(call, name, ""), {kDouble}};
  }
  if (values.size() == 1 && name == "ntile") return Typed(Over(call, name, values[0].sql), {kInt});
  if (values.size() == 1 && IsAmong(name, {"first", "first_value", "last", "last_value"})) {
    return Value{Over(call, name, values[0].sql), values[0].type};
  }
  if (values.empty() || values.size() > 3 || !IsAmong(name, {"lag", "lead"})) return std::nullopt;
  std::string arguments = values[0].sql;
  if (values.size() > 1) arguments += ", " + Coerce(values[1], kInt).sql;
  if (values.size() > 2) arguments += ", " + Cast(values[2], values[0].type).sql;
  return Value{Over(call, name, arguments), values[0].type};
}

}  // namespace

bool IsAggregate(std::string_view name) {
  return IsAmong(
      name, {"any",        "avg",         "bool_and", "bool_or",    "collect_list", "collect_set",
             "count",      "count_if",    "every",    "max",        "max_by",       "mean",
             "median",     "min",         "min_by",   "percentile", "some",         "stddev",
             "stddev_pop", "stddev_samp", "sum",      "var_pop",    "var_samp",     "variance"});
}

std::optional<Value> ApplyOverRows(const Call& call) {
  if (!IsAggregate(call.name)) return call.window.empty() ? std::nullopt : OfWindow(call);
  const std::size_t count = call.arguments.size();
  std::optional<Value> value;
  if (call.name == "count" && count > 0) {
    value = CountRows(call);
  } else if (count == 1 || count == 2) {
    value = count == 1 ? AggregateOfOne(call) : AggregateOfTwo(call);
  }
  if (!value) throw WrongArguments(call);
  return value;
}

}  // namespace mwhist::query::spark
