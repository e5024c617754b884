#include "store/run/run_branch.h"

#include <algorithm>

#include "iceberg/catalog/server_catalogs.h"
#include "iceberg/table/manifest_cache.h"
#include "iceberg/table/scan.h"
#include "iceberg/table/transaction.h"

namespace mwhist::store {
namespace {

constexpr std::string_view kBranchPrefix = "mwhist-run-";

bool IsBuiltOn(const iceberg::TableMetadata& table, iceberg::SnapshotId id) {
  const auto names_it = [&](const auto& ref) { return ref.second.snapshot_id == id; };
  return std::ranges::any_of(table.refs, names_it) ||
         std::ranges::contains(table.snapshots, id, &iceberg::Snapshot::parent_id) ||
         std::ranges::contains(table.snapshot_log, id, &iceberg::SnapshotLogEntry::snapshot_id) ||
         std::ranges::any_of(table.snapshots, [&](const iceberg::Snapshot& other) {
           // Spark's cherry-pick.
           return iceberg::NumberProperty(other.summary, "source-snapshot-id", 0) == id;
         });
}

bool Drop(iceberg::Table& table, const std::string& branch, bool deletes_files,
          const Runtime& runtime) {
  std::optional<iceberg::Snapshot> gone;
  RetryOnConflict(table, [&] {
    gone.reset();
    const iceberg::Snapshot* head = table.metadata().Head(branch);
    if (head == nullptr) return true;
    iceberg::Transaction transaction(table, runtime);
    transaction.RemoveRef(branch);
    if (!IsBuiltOn(transaction.metadata(), head->id)) {
      gone = *head;
      transaction.RemoveSnapshots({head->id});
    }
    return transaction.Commit() == iceberg::CommitOutcome::kDone;
  });
  if (!gone || !deletes_files) return gone.has_value();
  for (const iceberg::ManifestFile& manifest : table.manifests().List(*gone)) {
    if (manifest.added_snapshot_id == gone->id) table.storage().TryToDelete({manifest.path});
  }
  table.storage().TryToDelete({gone->manifest_list});
  return true;
}

}  // namespace

std::string NewRunBranch(const Runtime& runtime) {
  return std::string(kBranchPrefix) + runtime.NewUuid();
}

std::vector<std::string> RunBranches(const iceberg::TableMetadata& table) {
  std::vector<std::string> branches;
  for (const auto& [name, ref] : table.refs) {
    if (!ref.is_tag && name.starts_with(kBranchPrefix)) branches.push_back(name);
  }
  return branches;
}

bool DropRunBranch(iceberg::Table& table, const std::string& branch, const Runtime& runtime) {
  return Drop(table, branch, /*deletes_files=*/true, runtime);
}

void ClearAbandonedRuns(iceberg::Table& table, const Runtime& runtime) {
  for (const std::string& branch : RunBranches(table.metadata())) {
    const iceberg::Snapshot* head = table.metadata().Head(branch);
    if (head == nullptr) continue;
    if (MayApplyStaleCommits(*table.catalog())) {
      // Its run's last commit may yet publish the files, so they are left to orphan removal.
      Drop(table, branch, /*deletes_files=*/false, runtime);
      continue;
    }
    std::vector<std::string> added;
    iceberg::LiveFiles files = ListLiveFiles(table, head->id, runtime.threads);
    files.data.append_range(files.deletes);
    for (const iceberg::DataFilePtr& file : files.data) {
      if (file->sequence_number == head->sequence_number) added.push_back(file->path);
    }
    if (DropRunBranch(table, branch, runtime)) table.storage().TryToDelete(added);
  }
}

}  // namespace mwhist::store
