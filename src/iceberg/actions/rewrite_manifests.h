#pragma once

#include <cstdint>
#include <optional>

#include "base/runtime.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

struct ManifestRewritePlan {
  int spec_id = 0;
  // Both are 0 if `main` has no more manifests of the spec than their size calls for.
  std::int64_t old_manifests = 0;
  std::int64_t new_manifests = 0;  // An estimate.
};

// `spec_id` is the table's current one if unset.
ManifestRewritePlan PlanManifestRewrite(const Table& table, std::optional<int> spec_id);

// Regroups `main`'s manifests by partition. Returns how many it wrote, or nothing after a conflict.
std::optional<std::int64_t> RewriteManifests(Table& table, const ManifestRewritePlan& plan,
                                             const Runtime& runtime);

}  // namespace mwhist::iceberg
