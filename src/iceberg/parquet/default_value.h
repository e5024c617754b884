#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>

#include "iceberg/spec/schema.h"

namespace mwhist::iceberg {

// Which of a field's two defaults is meant.
using DefaultKind = std::string Field::*;

// The field's default, in the type that ToArrow gives it. NULL if it has none. A struct's members
// take their own defaults, unless the struct's names them. Throws if the default is malformed.
std::shared_ptr<arrow::Scalar> DefaultValue(const Field& field, DefaultKind kind);

}  // namespace mwhist::iceberg
