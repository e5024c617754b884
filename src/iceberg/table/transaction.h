#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/runtime.h"
#include "iceberg/spec/data_file.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

enum class Operation : std::uint8_t {
  kAppend,     // Only adds data files.
  kReplace,    // Changes files but no rows.
  kOverwrite,  // Adds and removes rows.
  kDelete,     // Only removes rows.
};

// What a new snapshot changes of its parent. It may be nothing.
struct SnapshotChange {
  // The branch to create at, or move to, the new snapshot. Empty for none.
  std::string branch{kMainBranch};
  // Any snapshot, staged ones included; usually `metadata().HeadId(branch)`. With none, the new
  // snapshot starts from NO files.
  std::optional<SnapshotId> parent;
  Operation operation = Operation::kOverwrite;
  // Data and delete files. One that has a sequence number keeps it; others take the snapshot's.
  std::vector<DataFilePtr> added;
  // Data and delete files, each of which must be live in the parent. Delete files that apply
  // only to a removed data file go with it.
  std::vector<DataFilePtr> removed;
  Properties summary;
  // Regroups the manifests of this spec by partition, at the table's target size.
  std::optional<int> rewrite_manifests_of_spec;
  std::optional<int> schema_id;  // Unset for the current one.

  bool empty() const { return added.empty() && removed.empty(); }
};

// Changes to a table that land together, in one swap of its metadata, or not at all. Members throw
// if a change is impossible. Unless it may have committed, it ends by deleting its manifests.
class Transaction {
 public:
  // Builds on the version that `table` has now. Both arguments must outlive the transaction.
  Transaction(Table& table, const Runtime& runtime);

  // The table's metadata with the changes so far. References into it end at the next change.
  const TableMetadata& metadata() const { return next_; }
  // Writes the snapshot's manifests now.
  SnapshotId AddSnapshot(const SnapshotChange& change);

  // Each creates the ref or moves it anywhere. A branch cannot become a tag, nor a tag a branch.
  void SetBranch(std::string_view name, SnapshotId snapshot);
  void SetTag(std::string_view name, SnapshotId snapshot,
              std::optional<std::int64_t> max_age_ms = {});
  // Requires that there is none of that name.
  void AddRef(const std::string& name, const Ref& ref);
  // Moves or creates the branch. Its head must be an ancestor of `to`.
  void FastForward(std::string_view branch, SnapshotId to);
  // A missing ref is no failure.
  void RemoveRef(std::string_view name);

  void SetProperty(std::string_view key, std::string value);
  void RemoveProperty(std::string_view key);

  // Makes these the current schema's fields. Those of id 0 are new, at any depth, and get ids here.
  // Whether the change is one that Iceberg allows is the caller's concern.
  void SetColumns(std::vector<Field> fields);

  // Partitions files written from now on by these fields, whose ids are assigned here.
  void SetPartitioning(std::vector<PartitionField> fields);

  // Forgets snapshots, none of which may be a ref's. Deletes no file.
  void RemoveSnapshots(const std::vector<SnapshotId>& ids);

  // Syncs the storage and swaps the metadata, once. Returns kDone or kConflict, and either way
  // moves the table to its newest version. Throws CommitStateUnknown if the outcome cannot be
  // found out; after any other exception nothing was committed. If it may have landed, the
  // `owners` of its data and delete files are told to keep them, and if not, that they need not.
  [[nodiscard]] CommitOutcome Commit(std::vector<io::UncommittedFiles*> owners = {});

 private:
  void SetRef(std::string_view name, SnapshotId snapshot, bool is_tag);

  Table& table_;
  const Runtime& runtime_;
  TableVersion base_;
  TableMetadata next_;
  io::UncommittedFiles written_{table_.storage()};
};

inline constexpr const char* kRetriesProperty = "commit.retry.num-retries";

// The one way to retry a commit. Calls `attempt`, which plans on the table and commits, until it
// returns that it met no conflict. A conflict means that another writer got its work done, so there
// is nothing to wait for. Throws NotYet after as many retries as that property says, or 9.
void RetryOnConflict(const Table& table, const std::function<bool()>& attempt);

}  // namespace mwhist::iceberg
