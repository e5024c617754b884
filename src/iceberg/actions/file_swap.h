#pragma once

// What the procedures that write files in place of others have in common.

#include <cstdint>
#include <mutex>
#include <optional>
#include <vector>

#include "base/runtime.h"
#include "iceberg/spec/data_file.h"
#include "iceberg/table/transaction.h"

namespace mwhist::iceberg {

struct FileCounts {
  std::int64_t data_files = 0;
  std::int64_t delete_files = 0;
  std::int64_t bytes = 0;

  void Add(const DataFile& file);
  FileCounts& operator+=(const FileCounts& other);
};

struct SwapReport {
  FileCounts removed;
  FileCounts added;

  SwapReport& operator+=(const SwapReport& other);
};

// New files on their way into `main`, in place of old ones. Unless a commit may have taken the new
// files, it ends by deleting them.
class FileSwap {
 public:
  struct Scope {
    Operation operation = Operation::kReplace;
    // The files that were read, with the deletes that they had then. Delete files that apply to no
    // other data file are removed.
    std::vector<ScanTask> inputs;
    bool keeps_data_files = false;
    // Delete files to remove too, if they still apply to nothing.
    std::vector<DataFilePtr> dangling;
    // For the new files. Unset is the commit's own, or what a file already has.
    std::optional<std::int64_t> sequence_number;
    Properties summary;
  };

  // Both must outlive the swap.
  FileSwap(Table& table, const Runtime& runtime) : table_(table), runtime_(runtime) {}

  // Safe to call from several threads.
  void Add(const std::vector<DataFilePtr>& files);

  // If so, the caller writes no file, and adds an estimate of each instead.
  bool is_dry_run() const { return table_.catalog()->is_dry_run(); }
  // Gives the file a new path. Safe to call from several threads.
  void AddEstimate(DataFile file);
  // Throws what a real run would on opening these files. Passes over estimates.
  void RequireReadable(const std::vector<ScanTask>& inputs) const;

  // Commits on top of whatever others have committed meanwhile, provided that every input is still
  // live with just the same deletes. Otherwise it returns nothing, and has changed nothing.
  std::optional<SwapReport> Commit(const Scope& scope);

 private:
  Table& table_;
  const Runtime& runtime_;
  std::mutex mutex_;
  std::vector<DataFilePtr> added_;
  io::UncommittedFiles uncommitted_{table_.storage()};
};

// Throws, naming the format, unless these files and their deletes are all in Parquet.
void RequireParquet(const std::vector<ScanTask>& tasks);

// How many files can be written at once, in the runtime's threads and half of its memory.
int ConcurrentWriters(const Table& table, const Runtime& runtime);

}  // namespace mwhist::iceberg
