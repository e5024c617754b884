#pragma once

#include <type_traits>

#include "iceberg/spec/schema.h"
#include "model/row.h"

namespace mwhist::store {

// The Iceberg type of a column that is declared as T.
template <typename T>
iceberg::Type TypeOf() {
  using iceberg::TypeId;
  if constexpr (std::is_same_v<T, model::TextList>) {
    return {.id = TypeId::kList, .children = {{.name = "element"}}};
  } else if constexpr (std::is_same_v<T, model::ControlMap>) {
    return {.id = TypeId::kMap, .children = {{.name = "key", .required = true}, {.name = "value"}}};
  } else if constexpr (std::is_same_v<T, Timestamp>) {
    return {TypeId::kTimestampTz};
  } else if constexpr (std::is_same_v<T, bool>) {
    return {TypeId::kBoolean};
  } else if constexpr (std::is_integral_v<T>) {
    return {sizeof(T) == 8 ? TypeId::kLong : TypeId::kInt};
  } else {
    return {TypeId::kString};
  }
}

}  // namespace mwhist::store
