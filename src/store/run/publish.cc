#include "store/run/publish.h"

#include "base/parallel.h"
#include "store/run/audit.h"
#include "store/run/run_branch.h"
#include "store/table/companion_pins.h"
#include "store/table/layout.h"
#include "store/table/metadata_retention.h"

namespace mwhist::store {
namespace {

using iceberg::CommitOutcome;
using iceberg::SnapshotId;

// The three commits of a run: to the companion, to the run's branch, and to `main`.
class Publication {
 public:
  Publication(StagedRun& staged, const RunRequest& request, iceberg::Properties summary)
      : staged_(staged),
        request_(request),
        runtime_(staged.runtime),
        rows_(staged.base.rows),
        companion_(*staged.base.companion),
        summary_(std::move(summary)) {
    if (request.prepared_owner != nullptr) row_files_.push_back(request.prepared_owner);
  }

  // Nothing if another engine committed first.
  std::optional<RevisionIndex::Position> Run() {
    if (!Write()) return std::nullopt;
    try {
      Audit(rows_,
            {.snapshot = snapshot_,
             .parent_files = staged_.rows.base().tasks,
             .growth = staged_.counts.added - staged_.counts.removed,
             .baseline_files = request_.prepared},
            runtime_);
      ThrowIfStopRequested();
      if (MoveMain()) return RevisionIndex::Position{snapshot_, companion_snapshot_};
    } catch (const iceberg::CommitStateUnknown&) {
      throw;
    } catch (const std::exception&) {
      AbandonQuietly();
      throw;
    }
    Abandon();
    return std::nullopt;
  }

 private:
  bool Write() {
    runtime_.reporter->Stage("Committing", 0);
    iceberg::Transaction on_companion(companion_, runtime_);
    iceberg::SnapshotChange log = staged_.companion.Change();
    log.summary = summary_;
    companion_snapshot_ = on_companion.AddSnapshot(log);

    iceberg::Transaction on_branch(rows_, runtime_);
    iceberg::SnapshotChange change = staged_.rows.Change();
    // Spark's compaction leaves such files, and they spoil other engines' counts.
    change.removed.append_range(staged_.rows.base().dangling);
    if (!change.removed.empty()) change.operation = iceberg::Operation::kOverwrite;
    change.branch = branch_;
    change.summary = summary_;
    change.summary.emplace(kCompanionSnapshotKey, std::to_string(companion_snapshot_));
    snapshot_ = on_branch.AddSnapshot(change);

    KeepFewMetadataFiles(on_companion);
    ReleasePins(on_companion, rows_.metadata());
    Pin(on_companion, companion_snapshot_, on_branch.metadata().snapshot(snapshot_));
    return on_companion.Commit({&staged_.companion.uncommitted()}) == CommitOutcome::kDone &&
           on_branch.Commit(row_files_) == CommitOutcome::kDone;
  }

  bool MoveMain() {
    runtime_.reporter->Stage("Publishing", 0);
    // Finding out how a commit ended may have moved the table on to another engine's version.
    if (rows_.metadata().HeadId() != staged_.base.rows.metadata().HeadId()) return false;
    RequireHistoryLayout(rows_);
    iceberg::Transaction transaction(rows_, runtime_);
    transaction.FastForward(iceberg::kMainBranch, snapshot_);
    transaction.RemoveRef(branch_);
    KeepFewMetadataFiles(transaction);
    NameInProperties(transaction, companion_snapshot_);
    UpgradeFormat(transaction);
    if (const std::optional<Timestamp> stamp = staged_.ledger.highest_stamp) {
      transaction.SetProperty(kHighestStampProperty, FormatTimestamp(*stamp));
    }
    if (const std::optional<Timestamp> stamp = staged_.base.ResetStamp()) {
      transaction.SetProperty(kResetStampProperty, FormatTimestamp(*stamp));
    }
    return transaction.Commit() == CommitOutcome::kDone;
  }

  void Abandon() {
    if (!DropRunBranch(rows_, branch_, runtime_)) {
      throw Failure("another engine has used the branch {}; run the command again", branch_);
    }
    for (io::UncommittedFiles* files : row_files_) files->set_kept(false);
  }

  void AbandonQuietly() noexcept {
    try {
      Abandon();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next run clears it.
    }
  }

  StagedRun& staged_;
  const RunRequest& request_;
  const Runtime& runtime_;
  iceberg::Table rows_;
  iceberg::Table companion_;
  iceberg::Properties summary_;
  std::vector<io::UncommittedFiles*> row_files_ = {&staged_.rows.uncommitted()};
  std::string branch_ = NewRunBranch(runtime_);
  SnapshotId snapshot_ = 0;
  SnapshotId companion_snapshot_ = 0;
};

}  // namespace

std::optional<RevisionIndex::Position> Publish(StagedRun& staged, const RunRequest& request,
                                               iceberg::Properties summary) {
  return Publication(staged, request, std::move(summary)).Run();
}

}  // namespace mwhist::store
