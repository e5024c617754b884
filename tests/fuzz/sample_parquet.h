#pragma once

// What the Parquet targets and their seeds agree on.

#include <array>
#include <cstdint>

#include "support/made_parquet.h"

namespace mwhist::fuzz {

// Every kind of column that our decoder knows. The first three can be keys.
inline iceberg::Schema SampleParquetSchema() {
  using enum iceberg::TypeId;
  return {
      .fields = {
          {1, "n", {kInt}, true},
          {2, "t", {kTimestampTz}},
          {3, "s", {kBinary}},
          {4, "b", {kBoolean}},
          {5, "d", {kDouble}},
          {6, "l", {.id = kList, .children = {{8, "element", {kBinary}}}}},
          {7, "m", {.id = kMap, .children = {{9, "key", {kInt}, true}, {10, "value", {kLong}}}}},
      }};
}

// A column with no pages yet, of one of 128 shapes.
inline testing::MadeColumn ColumnOfShape(std::uint8_t shape) {
  using enum iceberg::TypeId;
  using enum arrow::Compression::type;
  return {.type = std::array{kBoolean, kInt, kLong, kBinary}[shape & 3],
          .required = (shape & 4) != 0,
          .is_list = (shape & 8) != 0,
          .elements_required = (shape & 16) != 0,
          .codec = std::array{UNCOMPRESSED, SNAPPY, GZIP, ZSTD}[(shape >> 5) & 3]};
}

}  // namespace mwhist::fuzz
