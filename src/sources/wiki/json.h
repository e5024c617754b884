#pragma once

// Reading an answer's values. Each function that needs one throws if it is absent or of another
// type.

#include <simdjson.h>

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "base/time.h"

namespace mwhist::sources::api {

// A value, or the lack of one.
using Json = simdjson::simdjson_result<simdjson::dom::element>;

inline Error Malformed(std::string_view key) {
  return Failure("the answer has no valid `{}`, as MediaWiki's would", key);
}

inline bool Has(const Json& object, std::string_view key) {
  return object[key].error() == simdjson::SUCCESS;
}

// Some modules write true as "".
inline bool Flag(const Json& object, std::string_view key) {
  bool value = true;
  return Has(object, key) && (object[key].get(value) != simdjson::SUCCESS || value);
}

inline std::optional<std::string_view> AsText(const Json& value) {
  std::string_view text;
  return value.get(text) == simdjson::SUCCESS ? std::optional(text) : std::nullopt;
}

// The log keeps many numbers as text.
inline std::optional<std::int64_t> AsNumber(const Json& value) {
  std::int64_t number = 0;
  if (value.get(number) == simdjson::SUCCESS) return number;
  return AsText(value).and_then(ParseNumber<std::int64_t>);
}

inline std::optional<Timestamp> AsTime(const Json& value) {
  return AsText(value).and_then(ParseTimestamp);
}

template <typename T>
T Needed(std::optional<T> value, std::string_view key) {
  if (!value) throw Malformed(key);
  return *std::move(value);
}

inline std::string_view Text(const Json& object, std::string_view key) {
  return Needed(AsText(object[key]), key);
}

template <std::integral T = std::int64_t>
T Number(const Json& object, std::string_view key) {
  const std::int64_t number = Needed(AsNumber(object[key]), key);
  if (!std::in_range<T>(number)) throw Malformed(key);
  return static_cast<T>(number);
}

inline Timestamp Time(const Json& object, std::string_view key) {
  return Needed(AsTime(object[key]), key);
}

// Of a list, or of an object, which is how PHP writes a list with holes. None of anything else.
inline std::vector<Json> Items(const Json& value) {
  std::vector<Json> items;
  if (simdjson::dom::array list; value.get(list) == simdjson::SUCCESS) {
    for (simdjson::dom::element item : list)
      items.emplace_back(std::move(item));  // NOLINT(performance-move-const-arg)
  } else if (simdjson::dom::object object; value.get(object) == simdjson::SUCCESS) {
    for (auto field : object)
      items.emplace_back(std::move(field.value));  // NOLINT(performance-move-const-arg)
  }
  return items;
}

// The items that are text.
inline std::vector<std::string> Texts(const Json& value) {
  std::vector<std::string> texts;
  for (const Json& item : Items(value)) {
    if (const auto text = AsText(item)) texts.emplace_back(*text);
  }
  return texts;
}

}  // namespace mwhist::sources::api
