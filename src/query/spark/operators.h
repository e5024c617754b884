#pragma once

// Spark's operators, with its conversions of their operands.

#include <string_view>

#include "query/spark/value.h"

namespace mwhist::query::spark {

// `op` is one of = == <> != < <= > >= <=>.
Value Compare(Value left, std::string_view op, Value right);
// `op` is one of + - * / % div.
Value Calculate(Value left, std::string_view op, Value right);
// `op` is AND or OR.
Value Connect(const Value& left, std::string_view op, const Value& right);
Value Not(const Value& value);

// Text is read as a double.
Value AsNumber(const Value& value);
// Of integers or decimals, rounded half up to the decimal type.
Value DivideExactly(const Value& left, const Value& right, const Type& type);

}  // namespace mwhist::query::spark
