#include "iceberg/actions/rewrite_manifests.h"

#include <algorithm>

#include "iceberg/table/manifest_cache.h"
#include "iceberg/table/snapshot_writer.h"
#include "iceberg/table/transaction.h"

namespace mwhist::iceberg {

ManifestRewritePlan PlanManifestRewrite(const Table& table, std::optional<int> spec_id) {
  const TableMetadata& metadata = table.metadata();
  const int spec = metadata.spec(spec_id.value_or(metadata.default_spec_id)).id;
  ManifestRewritePlan plan{.spec_id = spec};
  if (metadata.Head() == nullptr) return plan;
  std::int64_t data_bytes = 0;
  std::int64_t delete_bytes = 0;
  for (const ManifestFile& manifest : table.manifests().List(*metadata.Head())) {
    if (manifest.spec_id != spec) continue;
    ++plan.old_manifests;
    if (manifest.MayHoldLiveFiles()) {
      (manifest.holds_deletes ? delete_bytes : data_bytes) += manifest.bytes;
    }
  }
  const std::int64_t target = ManifestTargetBytes(metadata);
  for (const std::int64_t bytes : {data_bytes, delete_bytes}) {
    if (bytes > 0) plan.new_manifests += ((bytes - 1) / target) + 1;
  }
  return plan.old_manifests > plan.new_manifests ? plan : ManifestRewritePlan{.spec_id = spec};
}

std::optional<std::int64_t> RewriteManifests(Table& table, const ManifestRewritePlan& plan,
                                             const Runtime& runtime) {
  if (plan.old_manifests == 0) return 0;
  Transaction transaction(table, runtime);
  const SnapshotId id = transaction.AddSnapshot({.parent = table.metadata().HeadId(),
                                                 .operation = Operation::kReplace,
                                                 .rewrite_manifests_of_spec = plan.spec_id});
  const std::int64_t written =
      std::ranges::count(table.manifests().List(transaction.metadata().snapshot(id)), id,
                         &ManifestFile::added_snapshot_id);
  if (transaction.Commit() == CommitOutcome::kConflict) return std::nullopt;
  return written;
}

}  // namespace mwhist::iceberg
