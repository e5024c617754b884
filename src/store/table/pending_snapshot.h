#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/runtime.h"
#include "iceberg/table/scan.h"
#include "iceberg/table/transaction.h"

namespace mwhist::store {

// A table's files as a run changes them, step by step, into what becomes one snapshot. Safe to use
// from several threads, so long as no two change the same file.
class PendingSnapshot {
 public:
  PendingSnapshot(iceberg::Table table, std::optional<iceberg::SnapshotId> base,
                  const Runtime& runtime);

  const iceberg::Table& table() const { return table_; }
  const Runtime& runtime() const { return runtime_; }
  // The one listing of the base snapshot that a commit makes.
  const iceberg::LiveFiles& base() const { return base_; }
  io::UncommittedFiles& uncommitted() { return uncommitted_; }

  // The live data files, by path.
  std::vector<iceberg::ScanTask> Files() const;

  // Both add a data file. An adopted one is deleted unless it gets published.
  void Add(iceberg::DataFilePtr file);
  void Adopt(const iceberg::DataFilePtr& file);
  void Remove(const iceberg::ScanTask& task);
  // Deletes more of a file's rows, leaving it one delete file of its own. `deleted` holds the
  // positions that its delete files removed so far. Both lists ascend, and share none.
  void DeleteRows(const iceberg::ScanTask& task, std::vector<std::int64_t> deleted,
                  std::span<const std::int64_t> positions);

  // What turns the base into the pending snapshot.
  iceberg::SnapshotChange Change() const;

 private:
  iceberg::Table table_;
  std::optional<iceberg::SnapshotId> base_id_;
  const Runtime& runtime_;
  mutable std::mutex mutex_;
  iceberg::LiveFiles base_;
  std::map<std::string_view, iceberg::ScanTask> live_;
  io::UncommittedFiles uncommitted_;
};

}  // namespace mwhist::store
