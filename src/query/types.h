#pragma once

// Iceberg's types and values in DuckDB's SQL.

#include <arrow/type_fwd.h>

#include <string>

#include "iceberg/spec/schema.h"

namespace mwhist::query {

// The DuckDB type that holds an Iceberg type.
std::string SqlType(const iceberg::Type& type);
// An expression of that type.
std::string SqlLiteral(const iceberg::Type& type, const arrow::Scalar& value);

}  // namespace mwhist::query
