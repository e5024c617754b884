#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <map>
#include <vector>

#include "base/runtime.h"
#include "iceberg/spec/filter.h"
#include "iceberg/table/table.h"

namespace mwhist::migrate {

// Equal for two sets of rows if they hold the same rows as often, in whatever order.
struct Digest {
  std::int64_t rows = 0;
  std::uint64_t hash_sum = 0;

  static Digest Of(const arrow::RecordBatch& batch);
  Digest& operator+=(const Digest& other);
  bool operator==(const Digest&) const = default;
};

struct ReadBack {
  Digest digest;
  std::int64_t duplicates = 0;  // Rows that repeat an earlier one.
};

// Reads new files of the table. Rows are duplicates if they agree in `key_columns`, given by
// position, or with none in every column. It takes as many passes as its memory calls for.
ReadBack ReadFilesBack(const iceberg::Table& table, const std::vector<iceberg::DataFilePtr>& files,
                       const std::vector<int>& key_columns, const Runtime& runtime);

// How many rows `main` has for each value of the fields, in the files that may pass the filter.
std::map<std::vector<iceberg::Value>, std::int64_t> CountByKey(const iceberg::Table& table,
                                                               const std::vector<int>& field_ids,
                                                               const iceberg::Filter& filter,
                                                               const Runtime& runtime);

}  // namespace mwhist::migrate
