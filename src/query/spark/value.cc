#include "query/spark/value.h"

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"
#include "query/text.h"

namespace mwhist::query::spark {
namespace {

using enum Kind;

// DuckDB's expression for a cast between two kinds, but for a last cast to the type. Empty if there
// is none. In it, {} is the value.
std::string_view Conversion(const Type& from, const Type& to) {
  if (from.Is(kNull) || (from.is_array && to.is_array && from.kind == kNull)) return "{}";
  if (from.is_array || to.is_array) {
    const bool widens =
        from.Element().IsInteger() && to.Element().IsNumber() && from.kind < to.kind;
    return from.is_array && to.is_array && widens ? "{}" : "";
  }
  if (from.IsInterval()) return "";
  if (to.Is(kString)) return from.Is(kDouble) ? "spark_double_text({})" : "{}";
  if (from.Is(kString)) {
    if (to.IsTime()) return "spark_time({})";
    if (to.Is(kInt)) return "TRY_CAST(spark_integer({}) AS INTEGER)";
    if (to.Is(kLong)) return "spark_integer({})";
    return to.IsNumber() ? "spark_number({})" : "";
  }
  if (from.IsTime()) {
    if (from.Is(kTimestamp) && to.IsInteger()) return "floor(epoch({}))";
    return to.IsTime() ? "{}" : "";
  }
  if (to.IsTime()) return from.IsInteger() && to.Is(kTimestamp) ? "to_timestamp({})" : "";
  if (to.Is(kBoolean)) return "{} <> 0";
  if (from.IsInteger() || from.Is(kBoolean)) return "{}";
  // Spark goes by the digits that a number prints with, and not by its binary fraction.
  return to.IsInteger() ? "trunc({})" : "CAST({} AS VARCHAR)";
}

Type Wider(const Type& a, const Type& b) {
  if (a == b || b.Is(kNull)) return a;
  if (a.Is(kNull)) return b;
  if (a.is_array && b.is_array) return Wider(a.Element(), b.Element()).Array();
  if (a.IsNumber() && b.IsNumber() && std::max(a.kind, b.kind) == kDecimal) {
    const Type left = AsDecimal(a);
    const Type right = AsDecimal(b);
    const int scale = std::max(left.scale, right.scale);
    const int whole = std::max(left.precision - left.scale, right.precision - right.scale);
    return {kDecimal, false, std::min(whole + scale, kMostDigits), scale};
  }
  if ((a.IsNumber() && b.IsNumber()) || (a.IsTime() && b.IsTime())) {
    return {std::max(a.kind, b.kind)};
  }
  const Type& other = a.Is(kString) ? b : a;
  if ((a.Is(kString) || b.Is(kString)) && (other.IsNumber() || other.IsTime())) return {kString};
  throw Failure("{} and {} have no common type; CAST one of them", a.SparkName(), b.SparkName());
}

}  // namespace

Type Type::Array() const {
  if (is_array) throw Failure("arrays of arrays are not translated");
  return {kind, true, precision, scale};
}

std::string Type::SparkName() const {
  constexpr auto kNames = std::to_array<std::string_view>(
      {"void", "boolean", "int", "bigint", "decimal", "double", "string", "date", "timestamp"});
  if (is_array) return fmt::format("array<{}>", Element().SparkName());
  return std::string(IsInterval() ? "interval" : kNames.at(static_cast<std::size_t>(kind)));
}

std::string Type::DuckDbName() const {
  if (is_array) return Element().DuckDbName() + "[]";
  // DuckDB has its own rules for a result's precision, and would overflow by them.
  if (kind == kDecimal) return fmt::format("DECIMAL({}, {})", kMostDigits, scale);
  return kind == kNull ? "string" : SparkName();
}

Type Decimal(int precision, int scale) {
  constexpr int kLeastScale = 6;
  if (precision <= kMostDigits) return {kDecimal, false, precision, scale};
  return {kDecimal, false, kMostDigits,
          std::max(kMostDigits - (precision - scale), std::min(scale, kLeastScale))};
}

Type AsDecimal(const Type& type) {
  return type.Is(kDecimal) ? type : Decimal(type.Is(kInt) ? 10 : 20, 0);
}

Value Typed(std::string_view sql, const Type& type) {
  return {fmt::format("CAST({} AS {})", sql, type.DuckDbName()), type};
}

Value TextLiteral(std::string_view text) {
  Value value = Typed(SqlString(text), {kString});
  value.literal = text;
  return value;
}

Value NumberLiteral(std::string_view text) {
  const bool is_double = text.contains('e') || text.ends_with('d');
  const bool is_long = text.ends_with('l');
  if (is_long || text.ends_with('d')) text.remove_suffix(1);
  Type type{kDouble};
  if (!is_double && ParseNumber<std::int64_t>(text)) {
    type = {!is_long && ParseNumber<std::int32_t>(text) ? kInt : kLong};
  } else if (!is_double) {
    const int scale = static_cast<int>(text.contains('.') ? text.size() - text.find('.') - 1 : 0);
    const std::string_view digits =
        text.substr(std::min(text.find_first_not_of("-0."), text.size()));
    const auto count = static_cast<int>(digits.size() - (digits.contains('.') ? 1 : 0));
    if (is_long || std::max(count, scale) > kMostDigits) throw Failure("{} is too long", text);
    type = Decimal(std::max({count, scale, 1}), scale);
  }
  Value value = Typed(SqlString(text), type);
  value.literal = text;
  return value;
}

Value Cast(const Value& value, const Type& type) {
  if (value.type == type) return value;
  if (type.IsTime() && value.literal.and_then(ParseDay)) return Typed(value.sql, type);
  const std::string_view conversion = Conversion(value.type, type);
  if (conversion.empty()) {
    throw Failure("a cast from {} to {} is not translated", value.type.SparkName(),
                  type.SparkName());
  }
  const std::string sql = fmt::format(fmt::runtime(conversion), value.sql);
  if (!type.Is(kDecimal)) return Typed(sql, type);
  return Typed(fmt::format("CAST({} AS DECIMAL({}, {}))", sql, type.precision, type.scale), type);
}

Value Coerce(const Value& value, Kind kind) {
  const Type& from = value.type;
  const Type to{kind};
  const bool is_related = (from.IsNumber() && to.IsNumber()) || (from.IsTime() && to.IsTime());
  const bool is_by_text =
      (from.Is(kString) && kind != kBoolean) || (kind == kString && !from.is_array);
  if (from == to || from.Is(kNull) || is_related || is_by_text) return Cast(value, to);
  throw Failure("{} is given where {} is needed; CAST it", from.SparkName(), to.SparkName());
}

Type Unify(std::span<Value> values) {
  Type type;
  for (const Value& value : values) type = Wider(type, value.type);
  for (Value& value : values) value = Cast(value, type);
  return type;
}

}  // namespace mwhist::query::spark
