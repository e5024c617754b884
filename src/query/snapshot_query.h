#pragma once

#include <string>
#include <vector>

#include "iceberg/table/table.h"
#include "query/file_bridge.h"

namespace mwhist::query {

// A DuckDB query for the rows of some of the table's data files, with the columns of `schema` as
// iceberg::Projection finds them, less their position deletes. It reads each file's footer.
std::string SnapshotQuery(const iceberg::Table& table, const std::vector<iceberg::ScanTask>& tasks,
                          const iceberg::Schema& schema, FileBridge& files, int threads);

// One with those columns and no rows.
std::string SelectNothing(const iceberg::Schema& schema);

}  // namespace mwhist::query
