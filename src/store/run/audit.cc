#include "store/run/audit.h"

#include <algorithm>
#include <atomic>
#include <set>

#include "base/parallel.h"
#include "iceberg/parquet/position_deletes.h"
#include "iceberg/table/scan.h"
#include "store/run/key_audit.h"
#include "store/table/file_difference.h"
#include "store/table/memory_shares.h"
#include "store/table/row_files.h"

namespace mwhist::store {
namespace {

using iceberg::ScanTask;
using Positions = std::vector<std::int64_t>;
using Paths = std::set<std::string_view>;

class Auditor {
 public:
  Auditor(const iceberg::Table& table, const AuditRequest& request, const Runtime& runtime)
      : table_(table),
        request_(request),
        runtime_(runtime),
        live_(Scan(table, request.snapshot, {}, runtime.threads)),
        files_(Compare(request.parent_files, live_)) {
    for (const iceberg::DataFilePtr& file : request.baseline_files) baseline_.insert(file->path);
  }

  void Run() {
    runtime_.reporter->Stage("Auditing", std::ssize(files_.added) + std::ssize(files_.changed) +
                                             std::ssize(files_.removed));
    KeyAudit keys(table_, OtherFiles(), runtime_);
    ForEach(files_.added, [&](const ScanTask& file) { ReadAdded(file, keys); });
    ForEach(files_.changed, [&](const auto& file) { ReadChanged(file.first, file.second, keys); });
    ForEach(files_.removed, [&](const ScanTask& file) { ReadRemoved(file, keys); });
    if (growth_ != request_.growth) {
      throw AuditFailure(
          fmt::format("the table would change by {:+} rows, where the run counted {:+}",
                      growth_.load(), request_.growth));
    }
    keys.Finish();
  }

 private:
  bool IsReconcile() const { return !baseline_.empty(); }

  template <typename Files, typename Read>
  void ForEach(const Files& files, Read read) const {
    ParallelFor(MemoryShares(runtime_).workers, files.size(), [&](std::size_t i) {
      read(files[i]);
      runtime_.reporter->Advance(1);
    });
  }

  // The live files whose keys are not read.
  std::vector<ScanTask> OtherFiles() const {
    Paths read;
    for (const ScanTask& task : files_.added) {
      if (!baseline_.contains(task.file->path)) read.insert(task.file->path);
    }
    std::vector<ScanTask> others = live_;
    std::erase_if(others, [&](const ScanTask& task) { return read.contains(task.file->path); });
    return others;
  }

  // Readers pass over a position that is outside its file, repeated or for another file.
  Positions ReadDeletes(const ScanTask& task, std::span<const iceberg::DataFilePtr> old) const {
    Positions deleted;
    for (const iceberg::DataFilePtr& file : task.deletes) {
      const Positions own = iceberg::ReadDeletedPositions(table_.storage(), {task.file, {file}});
      if (std::ssize(own) != file->rows &&
          !std::ranges::contains(old, file->path, &iceberg::DataFile::path)) {
        throw AuditFailure(fmt::format("{} deletes {} rows of {}, where it should delete {}",
                                       file->path, own.size(), task.file->path, file->rows));
      }
      std::ranges::inplace_merge(deleted, deleted.insert(deleted.end(), own.begin(), own.end()));
    }
    deleted.erase(std::ranges::unique(deleted).begin(), deleted.end());
    return deleted;
  }

  // The reader throws if the file has not as many rows as its manifest says.
  void ReadAdded(const ScanTask& task, KeyAudit& keys) {
    ReadDeletes(task, {});
    const bool is_baseline = baseline_.contains(task.file->path);
    ReadRows(table_.storage(), task, is_baseline ? one_column_ : keys.columns(),
             [&](std::span<const model::Row> rows) {
               growth_ += std::ssize(rows);
               if (!is_baseline) keys.Added(rows);
             });
  }

  void ReadChanged(const ScanTask& before, const ScanTask& after, KeyAudit& keys) {
    const Positions old = ReadDeletedPositions(table_.storage(), before);
    Positions gone = ReadDeletes(after, before.deletes);
    if (!std::ranges::includes(gone, old)) {
      throw AuditFailure(fmt::format("a deleted row of {} would come back", after.file->path));
    }
    std::erase_if(gone, [&](std::int64_t at) { return std::ranges::binary_search(old, at); });
    growth_ -= std::ssize(gone);
    if (IsReconcile()) return;
    ReadRowsAt(table_.storage(), *after.file, keys.columns(), gone,
               [&](auto rows) { keys.Removed(rows); });
  }

  // What a reconcile removes is meant to go, and may be lost already.
  void ReadRemoved(const ScanTask& task, KeyAudit& keys) {
    growth_ -= LiveRows(table_.storage(), task);
    if (IsReconcile()) return;
    ReadRows(table_.storage(), task, keys.columns(), [&](auto rows) { keys.Removed(rows); });
  }

  const iceberg::Table& table_;
  const AuditRequest& request_;
  const Runtime& runtime_;
  std::vector<ScanTask> live_;
  FileDifference files_;
  Paths baseline_;
  iceberg::Projection one_column_{table_.metadata(),
                                  table_.metadata().schema().Select({"wiki_id"})};
  std::atomic<std::int64_t> growth_ = 0;
};

}  // namespace

void Audit(const iceberg::Table& table, const AuditRequest& request, const Runtime& runtime) {
  Auditor(table, request, runtime).Run();
}

}  // namespace mwhist::store
