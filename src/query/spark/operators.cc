#include "query/spark/operators.h"

#include <algorithm>
#include <array>

#include "base/error.h"

namespace mwhist::query::spark {
namespace {

using enum Kind;

// The type in which text is compared with another type.
Type ComparedAs(const Type& other) { return other.Is(kDecimal) ? Type{kDouble} : other; }

// In a calculation, an integer that is spelled out has only the digits that it needs.
Type DigitsOf(const Value& value) {
  if (!value.literal || !value.type.IsInteger()) return AsDecimal(value.type);
  const std::size_t first = value.literal->find_first_not_of("-0");
  return Decimal(first == std::string::npos ? 1 : static_cast<int>(value.literal->size() - first),
                 0);
}

Value CalculateDecimal(const Value& left, std::string_view op, const Value& right) {
  const Type a = DigitsOf(left);
  const Type b = DigitsOf(right);
  if (op == "/") {
    const int scale = std::max(6, a.scale + b.precision + 1);
    return DivideExactly(left, right, Decimal(a.precision - a.scale + b.scale + scale, scale));
  }
  if (op == "%" || op == "div") throw Failure("{} on a decimal is not translated; CAST it", op);
  const int scale = std::max(a.scale, b.scale);
  const int whole = std::max(a.precision - a.scale, b.precision - b.scale);
  return Typed(fmt::format("{} {} {}", Typed(left.sql, a).sql, op, Typed(right.sql, b).sql),
               op == "*" ? Decimal(a.precision + b.precision + 1, a.scale + b.scale)
                         : Decimal(whole + scale + 1, scale));
}

Value Shift(const Value& time, std::string_view op, const Value& step) {
  const auto shifted = [&](const Value& from) {
    return Typed(fmt::format("{} {} {}", from.sql, op, step.sql), from.type);
  };
  const Type& by = step.type;
  if (op == "+" || op == "-") {
    if (time.type.Is(kDate) && (by.Is(kInt) || by.Is(kMonths) || by.Is(kDays)))
      return shifted(time);
    if (time.type.IsTime() && by.IsInterval()) return shifted(Cast(time, {kTimestamp}));
    if (time.type.Is(kString) && (by.Is(kDays) || by.Is(kSeconds))) {
      return Cast(shifted(Cast(time, {kTimestamp})), {kString});
    }
  }
  throw Failure("{} {} {} is not translated; use datediff, date_add or unix_timestamp",
                time.type.SparkName(), op, by.SparkName());
}

}  // namespace

Value Compare(Value left, std::string_view op, Value right) {
  const bool is_equality = op != "<" && op != "<=" && op != ">" && op != ">=";
  for (const auto& [one, other] : {std::pair(&left, &right), std::pair(&right, &left)}) {
    if (one->type.Is(kString) && !other->type.Is(kNull)) {
      *one = Cast(*one, ComparedAs(other->type));
    } else if (is_equality && one->type.Is(kBoolean) && other->type.IsNumber()) {
      *one = Cast(*one, {kInt});
    }
  }
  std::array sides = {std::move(left), std::move(right)};
  Unify(sides);
  if (op == "<=>") op = "IS NOT DISTINCT FROM";
  return {fmt::format("({} {} {})", sides[0].sql, op, sides[1].sql), {kBoolean}};
}

Value AsNumber(const Value& value) {
  return value.type.IsNumber() ? value : Coerce(value, kDouble);
}

Value Calculate(Value left, std::string_view op, Value right) {
  if (op == "+" && (left.type.IsInterval() || right.type.IsTime())) std::swap(left, right);
  if (left.type.IsTime() || right.type.IsTime() || right.type.IsInterval()) {
    return Shift(left, op, right);
  }
  std::array sides = {AsNumber(left), AsNumber(right)};
  Type type{std::max(sides[0].type.kind, sides[1].type.kind)};
  if (type.Is(kDecimal)) return CalculateDecimal(sides[0], op, sides[1]);
  if (op == "div" && !type.IsInteger()) throw Failure("div needs integers; CAST them");
  if (op == "/" || op == "div") type = {op == "/" ? kDouble : kLong};
  for (Value& side : sides) side = Cast(side, type);
  if (op == "/" || op == "%" || op == "div") {
    sides[1].sql = fmt::format("nullif({}, 0)", sides[1].sql);
  }
  return Typed(fmt::format("{} {} {}", sides[0].sql, op == "div" ? "//" : op, sides[1].sql), type);
}

Value DivideExactly(const Value& left, const Value& right, const Type& type) {
  // DuckDB would divide decimals as doubles. This divides their digits as integers.
  const int shift = type.scale - left.type.scale + right.type.scale;
  const auto digits = [](const Value& value, int zeros) {
    return fmt::format("CAST(replace(CAST({} AS VARCHAR), '.', '') || '{}' AS HUGEINT)", value.sql,
                       std::string(std::max(zeros, 0), '0'));
  };
  return Typed(
      fmt::format("CAST(spark_quotient({}, {}) AS DECIMAL(38, 0)) * 0.{}1", digits(left, shift),
                  digits(right, -shift), std::string(type.scale - 1, '0')),
      type);
}

Value Connect(const Value& left, std::string_view op, const Value& right) {
  return {fmt::format("({} {} {})", Coerce(left, kBoolean).sql, op, Coerce(right, kBoolean).sql),
          {kBoolean}};
}

Value Not(const Value& value) {
  return {fmt::format("(NOT {})", Coerce(value, kBoolean).sql), {kBoolean}};
}

}  // namespace mwhist::query::spark
