#pragma once

#include <parquet/schema.h>

#include <memory>
#include <string>
#include <vector>

#include "iceberg/spec/schema.h"

namespace mwhist::iceberg {

// As the table specification's appendix on Parquet lays it out, with an id on every field.
std::shared_ptr<parquet::schema::GroupNode> ToParquet(const Schema& schema);

// A primitive field, which Parquet stores as one column.
struct LeafField {
  const Field* field = nullptr;
  std::string name;       // Dotted.
  bool repeated = false;  // Within a list or a map.
};

// In the order of the file's columns.
std::vector<LeafField> LeafFields(const Schema& schema);

}  // namespace mwhist::iceberg
