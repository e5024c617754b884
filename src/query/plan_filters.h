#pragma once

// What DuckDB's optimizer has pushed into a scan, as Iceberg's filters.

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "iceberg/spec/filter.h"

namespace mwhist::query {

// `scan` is a LOGICAL_GET of json_serialize_plan. Each row that it gives passes one of the filters.
// They test only those of its columns that have the name of one of `fields`.
std::vector<iceberg::Filter> FiltersOfScan(const nlohmann::json& scan,
                                           const std::vector<iceberg::Field>& fields);

}  // namespace mwhist::query
