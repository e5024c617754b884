#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "iceberg/spec/schema.h"

namespace mwhist::iceberg {

using Int128 = __int128_t;

// One value of a primitive type, or NULL. Ints, longs, dates (days), times and timestamps
// (microseconds) are int64; floats are double; decimals are unscaled; the rest are bytes.
using Value = std::variant<std::monostate, bool, std::int64_t, double, Int128, std::string>;

// The specification's single-value binary form, as used for bounds. Decoding accepts the narrower
// form left from before a type was promoted.
std::string EncodeValue(const Type& type, const Value& value);
Value DecodeValue(const Type& type, std::string_view bytes);

// For people: `2026-03-01`, `12.50`, `null`. Binary values come as hexadecimal digits.
std::string FormatValue(const Type& type, const Value& value);

}  // namespace mwhist::iceberg
