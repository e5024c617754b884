#include "iceberg/actions/expire_snapshots.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <set>

#include "iceberg/actions/dropped_refs.h"
#include "iceberg/actions/reachable_files.h"
#include "iceberg/spec/locations.h"
#include "iceberg/table/manifest_cache.h"
#include "iceberg/table/transaction.h"

namespace mwhist::iceberg {
namespace {

constexpr std::int64_t kForever = std::numeric_limits<std::int64_t>::max();
constexpr std::int64_t kDefaultMaxAgeMillis =
    std::chrono::milliseconds(std::chrono::days(5)).count();

// When each snapshot was last the head of a branch, or else when it was made. Readers that began
// until then may be using it.
std::map<SnapshotId, Timestamp> LastCurrent(const TableMetadata& table) {
  std::map<SnapshotId, Timestamp> times;
  for (const Snapshot& snapshot : table.snapshots) times[snapshot.id] = snapshot.time;
  const auto present = std::ranges::to<std::set>(std::views::keys(times));
  const auto note = [&](SnapshotId replaced, Timestamp time) {
    times[replaced] = std::max(times[replaced], time);
  };
  for (const auto& [name, ref] : table.refs) {
    if (ref.is_tag) continue;
    for (const Snapshot* snapshot : table.Ancestry(ref.snapshot_id)) {
      if (snapshot->parent_id) note(*snapshot->parent_id, snapshot->time);
    }
  }
  // Only the log shows a rollback, or when `main` took on a snapshot that was staged earlier.
  for (const auto& [entry, next] : table.snapshot_log | std::views::pairwise) {
    note(entry.snapshot_id, next.time);
  }
  // A snapshot whose child has expired may have been current until the first one after that gap.
  std::set<SnapshotId> parents;
  std::set<Timestamp> gap_ends;
  for (const Snapshot& snapshot : table.snapshots) {
    if (!snapshot.parent_id) continue;
    parents.insert(*snapshot.parent_id);
    if (!present.contains(*snapshot.parent_id)) gap_ends.insert(snapshot.time);
  }
  for (const Snapshot& snapshot : table.snapshots) {
    const auto end = gap_ends.upper_bound(snapshot.time);
    if (!parents.contains(snapshot.id) && end != gap_ends.end()) note(snapshot.id, *end);
  }
  return times;
}

// The specification's retention policy, but that a snapshot ages only once it has been replaced.
// Fills in the plan's refs and snapshots.
void ChooseByAge(const TableMetadata& table, const ExpiryOptions& options, Timestamp now,
                 ExpiryPlan& plan) {
  const auto age_ms = [&](Timestamp time) { return ToMicros(now) / 1000 - ToMicros(time) / 1000; };
  const std::map<SnapshotId, Timestamp> last_current = LastCurrent(table);
  const std::int64_t max_age_ms =
      NumberProperty(table.properties, "history.expire.max-snapshot-age-ms", kDefaultMaxAgeMillis);
  const std::int64_t max_ref_age_ms =
      NumberProperty(table.properties, "history.expire.max-ref-age-ms", kForever);
  const std::int64_t min_count = options.retain_last.value_or(
      NumberProperty(table.properties, "history.expire.min-snapshots-to-keep", 1));
  const auto young = [&](const Snapshot& snapshot, std::optional<std::int64_t> own_max_age_ms) {
    const Timestamp time = last_current.at(snapshot.id);
    if (!own_max_age_ms && options.older_than) return time >= *options.older_than;
    return age_ms(time) <= own_max_age_ms.value_or(max_age_ms);
  };

  std::set<SnapshotId> kept;
  std::set<SnapshotId> on_a_branch;
  for (const auto& [name, ref] : table.refs) {
    if (name != kMainBranch && age_ms(table.snapshot(ref.snapshot_id).time) >
                                   ref.max_ref_age_ms.value_or(max_ref_age_ms)) {
      plan.refs.push_back(name);
      continue;
    }
    kept.insert(ref.snapshot_id);
    if (ref.is_tag) continue;
    std::int64_t count = 0;
    for (const Snapshot* ancestor : table.Ancestry(ref.snapshot_id)) {
      on_a_branch.insert(ancestor->id);
      if (count++ < ref.min_snapshots_to_keep.value_or(min_count) ||
          young(*ancestor, ref.max_snapshot_age_ms)) {
        kept.insert(ancestor->id);
      }
    }
  }
  for (const Snapshot& snapshot : table.snapshots) {
    // A young snapshot that no branch reaches may be a write that waits for its audit.
    if (kept.contains(snapshot.id) || (!on_a_branch.contains(snapshot.id) && young(snapshot, {}))) {
      continue;
    }
    plan.snapshots.push_back(snapshot.id);
  }
}

void ChooseByName(const TableMetadata& table, const std::vector<SnapshotId>& ids,
                  ExpiryPlan& plan) {
  for (const SnapshotId id : ids) {
    if (table.FindSnapshot(id) == nullptr) throw UsageError("the table has no snapshot {}", id);
    for (const auto& [name, ref] : table.refs) {
      if (ref.snapshot_id == id && !std::ranges::contains(plan.refs, name)) {
        throw UsageError("cannot expire snapshot {}: `{}` points to it", id, name);
      }
    }
    if (!std::ranges::contains(plan.snapshots, id)) plan.snapshots.push_back(id);
  }
}

// Files to delete unless something that stays turns out to need them.
class Candidates {
 public:
  void Add(const std::string& path, std::int64_t bytes, std::vector<std::string>& list) {
    if (!path.empty()) files_.try_emplace(NormalizePath(path), path, bytes, &list);
  }
  void Keep(const std::string& path) { files_.erase(NormalizePath(path)); }

  // Puts each file on its list. Returns their size.
  std::int64_t Condemn() const {
    std::int64_t bytes = 0;
    for (const auto& [key, file] : files_) {
      file.list->push_back(file.path);
      bytes += file.bytes;
    }
    return bytes;
  }

 private:
  struct File {
    std::string path;
    std::int64_t bytes = 0;
    std::vector<std::string>* list = nullptr;
  };
  std::map<std::string, File> files_;
};

void FindObsoleteFiles(const Table& table, int threads, ExpiryPlan& plan) {
  const TableMetadata& metadata = table.metadata();
  const std::set<SnapshotId> expired_ids(plan.snapshots.begin(), plan.snapshots.end());
  std::vector<const Snapshot*> expired;
  std::vector<const Snapshot*> kept;
  for (const Snapshot& snapshot : metadata.snapshots) {
    (expired_ids.contains(snapshot.id) ? expired : kept).push_back(&snapshot);
  }
  const ManifestSet kept_manifests = ManifestsOf(table, kept, threads);
  ManifestSet old_manifests = ManifestsOf(table, expired, threads);
  std::erase_if(old_manifests, [&](const auto& old) { return kept_manifests.contains(old.first); });
  std::vector<StatisticsFile> statistics = metadata.statistics;
  std::ranges::copy(metadata.partition_statistics, std::back_inserter(statistics));

  Candidates files;
  for (const Snapshot* snapshot : expired)
    files.Add(snapshot->manifest_list, 0, plan.manifest_lists);
  for (const auto& [path, manifest] : old_manifests)
    files.Add(path, manifest.bytes, plan.manifests);
  for (const StatisticsFile& file : statistics) files.Add(file.path, 0, plan.statistics_files);
  ForEachLiveFile(table, old_manifests, threads, [&](const DataFile& file) {
    files.Add(file.path, file.bytes,
              file.content == Content::kData ? plan.data_files : plan.delete_files);
  });

  for (const Snapshot* snapshot : kept) files.Keep(snapshot->manifest_list);
  for (const auto& [path, manifest] : kept_manifests) files.Keep(path);
  for (const StatisticsFile& file : statistics) {
    if (!expired_ids.contains(file.snapshot_id)) files.Keep(file.path);
  }
  if (!old_manifests.empty()) {
    ForEachLiveFile(table, kept_manifests, threads,
                    [&](const DataFile& file) { files.Keep(file.path); });
  }
  plan.bytes = files.Condemn();
}

}  // namespace

ExpiryPlan PlanExpiry(const Table& table, const ExpiryOptions& options, const Runtime& runtime) {
  RequireOwnFiles(table);
  ExpiryPlan plan{.metadata_path = table.metadata_path()};
  if (options.snapshot_ids.empty() || options.older_than || options.retain_last) {
    ChooseByAge(table.metadata(), options, runtime.now(), plan);
  }
  ChooseByName(table.metadata(), options.snapshot_ids, plan);
  if (!plan.snapshots.empty()) FindObsoleteFiles(table, runtime.threads, plan);
  return plan;
}

CommitOutcome ExpireSnapshots(Table& table, const ExpiryPlan& plan, const Runtime& runtime) {
  if (table.metadata_path() != plan.metadata_path) return CommitOutcome::kConflict;
  if (plan.refs.empty() && plan.snapshots.empty()) return CommitOutcome::kDone;
  const Table before = table;
  Transaction transaction(table, runtime);
  for (const std::string& name : plan.refs) transaction.RemoveRef(name);
  transaction.RemoveSnapshots(plan.snapshots);
  if (transaction.Commit() == CommitOutcome::kConflict) return CommitOutcome::kConflict;
  // A REST catalog merges our commit with a rival's new tag or branch, which may need the files.
  const bool restored = RestoreDroppedRefs(before, table, runtime);
  const auto is_known = [&](const Snapshot& kept) {
    return transaction.metadata().FindSnapshot(kept.id) != nullptr;
  };
  if (restored || !std::ranges::all_of(table.metadata().snapshots, is_known)) {
    runtime.reporter->Warn(
        "another engine committed meanwhile, so the expired snapshots' files are left to "
        "remove-orphan-files");
    return CommitOutcome::kDone;
  }

  for (const SnapshotId id : plan.snapshots) {
    Assert(table.metadata().FindSnapshot(id) == nullptr, "files go only after their snapshots");
  }
  for (const std::string& path : plan.manifests) table.manifests().Forget(path);
  std::vector<std::string> paths;
  for (const auto* list : {&plan.data_files, &plan.delete_files, &plan.manifests,
                           &plan.manifest_lists, &plan.statistics_files}) {
    paths.insert(paths.end(), list->begin(), list->end());
  }
  try {
    DeleteFiles(table.storage(), paths, runtime);
  } catch (const Error& error) {
    throw Error(error.kind(),
                fmt::format("{}; the snapshots have expired, and remove-orphan-files "
                            "will delete the rest of their files",
                            error.what()),
                error.cause());
  }
  return CommitOutcome::kDone;
}

}  // namespace mwhist::iceberg
