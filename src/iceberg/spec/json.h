#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>
#include <utility>

namespace mwhist::iceberg {

using Json = nlohmann::json;

// Refuses nesting so deep that walking the result could overflow the stack.
Json ParseJson(std::string_view text);

// Where get<T>() would cut a fraction off or wrap around, this throws a Json::exception.
template <typename T>
T IntegerIn(const Json& json, std::string_view field) {
  if (json.is_number_unsigned()
          ? std::in_range<T>(json.get<std::uint64_t>())
          : json.is_number_integer() && std::in_range<T>(json.get<std::int64_t>())) {
    return json.get<T>();
  }
  constexpr int kNumberOverflow = 406;
  throw Json::out_of_range::create(
      kNumberOverflow, "its field `" + std::string(field) + "` is no whole number in range",
      nullptr);
}

}  // namespace mwhist::iceberg
