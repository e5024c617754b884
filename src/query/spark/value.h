#pragma once

// Spark's types, and its rules for converting between them with ANSI mode off. Each function here
// throws if Spark would, or if DuckDB cannot be made to agree.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace mwhist::query::spark {

// The numbers are in the order in which they widen.
enum class Kind : std::uint8_t {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kDecimal,
  kDouble,
  kString,
  kDate,
  kTimestamp,
  // Intervals: of months, of whole days, and of less.
  kMonths,
  kDays,
  kSeconds,
};

inline constexpr int kMostDigits = 38;

struct Type {
  Kind kind = Kind::kNull;
  bool is_array = false;  // Of that kind.
  int precision = 0;      // These two are a decimal's.
  int scale = 0;

  bool Is(Kind other) const { return !is_array && kind == other; }
  bool IsInteger() const { return Is(Kind::kInt) || Is(Kind::kLong); }
  bool IsNumber() const { return IsInteger() || Is(Kind::kDecimal) || Is(Kind::kDouble); }
  bool IsTime() const { return Is(Kind::kDate) || Is(Kind::kTimestamp); }
  bool IsInterval() const { return !is_array && kind >= Kind::kMonths; }
  Type Element() const { return {kind, false, precision, scale}; }
  Type Array() const;

  std::string SparkName() const;
  std::string DuckDbName() const;
  bool operator==(const Type&) const = default;
};

// A decimal type, with fractional digits given up if there are too many digits.
Type Decimal(int precision, int scale);

// A translated expression.
struct Value {
  std::string sql;  // It needs no parentheses.
  Type type;
  // The text of a string or a number that the query spells out.
  std::optional<std::string> literal;
  // It is the wide table's column `snapshot`, or one of its values.
  bool is_snapshot = false;
};

// DuckDB's expression, with its result cast to the type.
Value Typed(std::string_view sql, const Type& type);
Value TextLiteral(std::string_view text);
Value NumberLiteral(std::string_view text);

// As CAST does it.
Value Cast(const Value& value, const Type& type);
// As is done unasked to a function's argument.
Value Coerce(const Value& value, Kind kind);
// Casts all to one type, as CASE, IN and UNION do, and returns it.
Type Unify(std::span<Value> values);
// The decimal type that holds an integer or a decimal.
Type AsDecimal(const Type& type);

}  // namespace mwhist::query::spark
