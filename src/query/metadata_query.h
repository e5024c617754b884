#pragma once

#include <string>

#include "iceberg/table/metadata_tables.h"

namespace mwhist::query {

// A DuckDB query for the table's rows.
std::string MetadataQuery(const iceberg::MetadataTable& table);

}  // namespace mwhist::query
