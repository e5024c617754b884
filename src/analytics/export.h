#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "analytics/output_file.h"
#include "analytics/selection.h"
#include "analytics/table_version.h"

namespace mwhist::analytics {

struct ExportRequest {
  Selection selection;
  std::optional<std::string> entity;
  std::optional<std::string> source;
  std::optional<std::string> where;  // SQL. It sees the rows as they are written.
  std::vector<std::string> columns;  // Empty for all.
  bool unmasked = false;
};

// Returns how many rows it wrote. A Parquet file gets their provenance, as `mwhist.provenance`.
std::int64_t Export(const TableVersion& version, const ExportRequest& request,
                    const OutputFile& file, const Runtime& runtime);

}  // namespace mwhist::analytics
