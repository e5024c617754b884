#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/runtime.h"
#include "iceberg/table/table.h"
#include "migrate/slices.h"

namespace mwhist::migrate {

struct CopyLayout {
  // Positions in the table's schema: of the slices' key columns, and of those that no two rows may
  // agree in, if any.
  std::vector<int> key_columns;
  std::vector<int> unique_columns;
};

struct CopyResult {
  std::vector<std::int64_t> rows;  // Of each slice.
  std::int64_t replaced_rows = 0;
  std::int64_t duplicate_rows = 0;
  std::int64_t files = 0;
};

std::vector<int> KeyFieldIds(const iceberg::Table& table, const CopyLayout& layout);

// In one commit, makes the table's rows with these slices' keys the slices' rows. It first reads
// the new files back, and publishes nothing unless they hold exactly what was read from the source.
CopyResult CopySlices(iceberg::Table& table, std::span<const Slice> slices,
                      const CopyLayout& layout, const Runtime& runtime);

}  // namespace mwhist::migrate
