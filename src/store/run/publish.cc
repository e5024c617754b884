#include "store/run/publish.h"

#include "base/parallel.h"
#include "iceberg/parquet/parquet_scanner.h"
#include "store/run/audit.h"
#include "store/run/run_branch.h"
#include "store/table/companion_pins.h"
#include "store/table/layout.h"
#include "store/table/metadata_retention.h"

namespace mwhist::store {
namespace {

using iceberg::CommitOutcome;

// The run's snapshots of the state tables. Other engines see a table's once it is committed, so
// that is left until the run has passed its audit.
class StateCommits {
 public:
  StateCommits(StagedRun& staged, const iceberg::Properties& summary)
      : staged_(staged),
        tables_{staged.state[kPages].table(), staged.state[kUsers].table()},
        companion_summary_(summary) {
    for (const StateKind kind : kStateKinds) {
      iceberg::SnapshotChange change = staged.state[kind].Change();
      std::optional<iceberg::SnapshotId> snapshot = staged.base.StateSnapshot(kind);
      if (!change.parent || !change.empty()) {
        change.summary = summary;
        iceberg::Transaction& transaction =
            transactions_[kind].emplace(tables_[kind], staged.runtime);
        KeepFewMetadataFiles(transaction);
        snapshot = transaction.AddSnapshot(change);
        PinState(transaction, *snapshot);
      }
      NameState(companion_summary_, kind, snapshot.value());
    }
  }

  const iceberg::Properties& companion_summary() const { return companion_summary_; }

  // Throws unless each new file is there, whole, and has as many rows as its manifest says.
  void Audit() const {
    for (const PendingSnapshot& state : staged_.state) {
      for (const iceberg::DataFilePtr& file : state.Change().added) {
        iceberg::ReadFooterOf(*OpenParquet(state.table().storage(), *file), *file);
      }
    }
  }

  // False after a conflict.
  bool Commit(const PerState<io::UncommittedFiles*>& prepared) {
    return std::ranges::all_of(kStateKinds, [&](StateKind kind) {
      std::vector owners = {&staged_.state[kind].uncommitted()};
      if (prepared[kind] != nullptr) owners.push_back(prepared[kind]);
      return !transactions_[kind] || transactions_[kind]->Commit(owners) == CommitOutcome::kDone;
    });
  }

  void TakeBack() {
    for (const StateKind kind : kStateKinds) {
      AlignState(tables_[kind], staged_.base.StateSnapshot(kind), staged_.runtime);
    }
  }

 private:
  StagedRun& staged_;
  PerState<iceberg::Table> tables_;
  PerState<std::optional<iceberg::Transaction>> transactions_;
  iceberg::Properties companion_summary_;
};

// The commits to the companion and to the run's branch. Nothing after a conflict.
std::optional<RevisionIndex::Position> Write(StagedRun& staged, iceberg::Table& rows,
                                             const std::string& branch,
                                             const iceberg::Properties& summary,
                                             const StateCommits& state,
                                             const std::vector<io::UncommittedFiles*>& row_files) {
  iceberg::Table companion = *staged.base.companion;
  iceberg::Transaction on_companion(companion, staged.runtime);
  iceberg::SnapshotChange change = staged.companion.Change();
  change.summary = state.companion_summary();
  const iceberg::SnapshotId log = on_companion.AddSnapshot(change);

  iceberg::Transaction on_branch(rows, staged.runtime);
  change = staged.rows.Change();
  // Spark's compaction leaves such files, and they spoil other engines' counts.
  change.removed.append_range(staged.rows.base().dangling);
  if (!change.removed.empty()) change.operation = iceberg::Operation::kOverwrite;
  change.branch = branch;
  change.summary = summary;
  change.summary.emplace(kCompanionSnapshotKey, std::to_string(log));
  const iceberg::SnapshotId snapshot = on_branch.AddSnapshot(change);

  KeepFewMetadataFiles(on_companion);
  ReleasePins(on_companion, rows.metadata());
  Pin(on_companion, log, on_branch.metadata().snapshot(snapshot));
  const bool is_done =
      on_companion.Commit({&staged.companion.uncommitted()}) == CommitOutcome::kDone &&
      on_branch.Commit(row_files) == CommitOutcome::kDone;
  return is_done ? std::optional<RevisionIndex::Position>({snapshot, log}) : std::nullopt;
}

bool MoveMain(const StagedRun& staged, iceberg::Table& rows, const std::string& branch,
              const RevisionIndex::Position& to) {
  staged.runtime.reporter->Stage("Publishing", 0);
  // Finding out how a commit ended may have moved the table on to another engine's version.
  if (rows.metadata().HeadId() != staged.base.rows.metadata().HeadId()) return false;
  RequireHistoryLayout(rows);
  iceberg::Transaction transaction(rows, staged.runtime);
  transaction.FastForward(iceberg::kMainBranch, *to.rows);
  transaction.RemoveRef(branch);
  KeepFewMetadataFiles(transaction);
  NameInProperties(transaction, to.log);
  UpgradeFormat(transaction);
  if (const std::optional<Timestamp> stamp = staged.ledger.highest_stamp) {
    transaction.SetProperty(kHighestStampProperty, FormatTimestamp(*stamp));
  }
  if (const std::optional<Timestamp> stamp = staged.base.ResetStamp()) {
    transaction.SetProperty(kResetStampProperty, FormatTimestamp(*stamp));
  }
  return transaction.Commit() == CommitOutcome::kDone;
}

}  // namespace

std::optional<RevisionIndex::Position> Publish(StagedRun& staged, const RunRequest& request,
                                               const iceberg::Properties& summary) {
  iceberg::Table rows = staged.base.rows;
  const std::string branch = NewRunBranch(staged.runtime);
  std::vector row_files = {&staged.rows.uncommitted()};
  if (request.prepared_owner != nullptr) row_files.push_back(request.prepared_owner);
  staged.runtime.reporter->Stage("Committing", 0);
  StateCommits state(staged, summary);
  const auto abandon = [&] {
    Quietly([&] { state.TakeBack(); });  // The next run does that too.
    if (!DropRunBranch(rows, branch, staged.runtime)) {
      throw Failure("another engine has used the branch {}; run the command again", branch);
    }
    for (io::UncommittedFiles* files : row_files) files->set_kept(false);
  };

  const auto written = Write(staged, rows, branch, summary, state, row_files);
  if (!written) return std::nullopt;
  try {
    const std::int64_t growth = staged.counts.added - staged.counts.removed;
    Audit(rows, {*written->rows, staged.rows.base().tasks, growth, request.prepared},
          staged.runtime);
    state.Audit();
    ThrowIfStopRequested();
    if (state.Commit(request.state_owners) && MoveMain(staged, rows, branch, *written))
      return written;
  } catch (const iceberg::CommitStateUnknown&) {
    throw;
  } catch (const std::exception&) {
    Quietly(abandon);  // The next run clears what it leaves.
    throw;
  }
  abandon();
  return std::nullopt;
}

}  // namespace mwhist::store
