#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/runtime.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

// What to do with a file that may be a live one, reached by another scheme, host or link.
enum class PrefixMismatch : std::uint8_t { kError, kIgnore, kDelete };

struct OrphanOptions {
  // Three days ago if unset. Under a day ago is refused: a writer may be about to commit the file.
  std::optional<Timestamp> older_than;
  // The folder to search, inside the table's own. Empty for the table's location.
  std::string location;
  PrefixMismatch prefix_mismatch = PrefixMismatch::kError;
};

struct OrphanPlan {
  std::string metadata_path;  // The version planned on.
  std::vector<std::string> files;
  std::int64_t bytes = 0;
};

// Finds the old files that neither a snapshot nor the metadata log reaches. Like Java, it passes
// over names that start with a dot or an underscore, except for partitions' folders.
OrphanPlan PlanOrphanRemoval(const Table& table, const OrphanOptions& options,
                             const Runtime& runtime);

// Deletes nothing, and reports a conflict, if the table has changed since the plan.
[[nodiscard]] CommitOutcome RemoveOrphanFiles(Table& table, const OrphanPlan& plan,
                                              const Runtime& runtime);

}  // namespace mwhist::iceberg
