#pragma once

// How Hive's partition keys become columns.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "iceberg/spec/schema.h"
#include "iceberg/spec/value.h"
#include "migrate/hive_source.h"

namespace mwhist::migrate {

// How many of `year`, `month`, `day` and `hour`, from the first on, are keys.
int TimeKeys(const HiveSource& source);
// `ts` if there are hours, else the last time key's name.
std::string DefaultTimeColumn(const HiveSource& source);

// The columns that folders fill, without ids: the time, if there are time keys, then the other
// keys. They take their types from `existing`, else from `types`, else from their values. A time
// key gets a column of its own only if `existing` has one.
std::vector<iceberg::Field> KeyColumns(const HiveSource& source, const std::string& time_column,
                                       const iceberg::Schema& existing,
                                       const std::map<std::string, iceberg::Type>& types);

// The source's rows with one value in each key column: as a rule, one Hive partition.
struct Slice {
  std::string name;
  std::vector<iceberg::Value> key;
  std::vector<SourceFile> files;
  std::int64_t bytes = 0;
  // Changes when a file is added, removed or written again.
  std::int64_t fingerprint = 0;
};

// In order of key. Throws BadInput for a folder whose value does not suit its column.
std::vector<Slice> ToSlices(const HiveSource& source,
                            const std::vector<iceberg::Field>& key_columns);

}  // namespace mwhist::migrate
