#include "store/run/writer.h"

#include "iceberg/table/ownership.h"
#include "store/index/index_sync.h"
#include "store/run/publish.h"
#include "store/run/run_branch.h"
#include "store/run/staged_state.h"
#include "store/table/companion.h"
#include "store/table/layout.h"

namespace mwhist::store {
namespace {

bool IsEmpty(const PendingSnapshot& snapshot) { return snapshot.Change().empty(); }

}  // namespace

Writer::Writer(const Workspace& workspace, std::string job, std::optional<HistoryTable> table)
    : workspace_(workspace),
      runtime_(workspace.runtime),
      job_(std::move(job)),
      slot_(workspace.TakeWriterSlot(job_)),
      table_(std::move(table)) {
  if (table_) table_->Refresh();
  if (!table_) table_ = HistoryTable::Load(workspace.catalog, workspace.table);
  if (!table_) return;
  RefuseMovedTable(table_->rows);
  RequireHistoryLayout(table_->rows);
  if (table_->rolled_back) {
    runtime_.reporter->Warn(
        "another engine has rolled the table back; the ledger and the patch log go back with it");
  }
}

RunOutcome Writer::Run(const RunRequest& request) {
  bool trust_index = true;
  std::optional<RunOutcome> outcome;
  Prepare();
  RetryOnConflict(table_->rows, [&] {
    std::string why = "another engine committed during the run; planning again";
    try {
      outcome = Attempt(request, trust_index);
      if (outcome) return true;
    } catch (const IndexDamaged& error) {
      if (!std::exchange(trust_index, false)) throw;
      why = fmt::format("{}; rebuilding the revision index", error.what());
    } catch (const Error& error) {
      // Another engine may have replaced and deleted the files that the run was reading.
      if (error.cause() != Cause::kNotFound || !MainHasMoved()) throw;
    }
    runtime_.reporter->Warn(why);
    Prepare();
    return false;
  });
  return *outcome;
}

void Writer::Prepare() {
  if (table_) {
    table_->Refresh();
  } else {
    table_ = OpenOrCreateHistory(workspace_);
  }
  const std::string before = table_->rows.metadata_path();
  ClearAbandonedRuns(table_->rows, runtime_);
  UpgradeLayout(table_->rows, runtime_);
  if (table_->rows.metadata_path() != before) table_->Refresh();
  table_->companion = OpenOrCreateCompanion(table_->rows, runtime_, table_->companion);
  table_->OpenState(runtime_);
}

bool Writer::MainHasMoved() {
  iceberg::Table now = table_->rows;
  now.Refresh();
  return now.metadata().HeadId() != table_->rows.metadata().HeadId();
}

std::optional<RunOutcome> Writer::Attempt(const RunRequest& request, bool trust_index) {
  RevisionIndex index(workspace_.IndexFolder(table_->rows), runtime_);
  if (trust_index) index.Load();
  if (index.position() != PositionOf(*table_)) {
    if (const auto repeated = CatchUp(index, *table_, runtime_); !repeated.empty()) {
      const auto& [wiki, keys] = *repeated.begin();
      runtime_.reporter->Warn(fmt::format("the table holds {} more than once; run `mwhist check`",
                                          model::Describe(wiki, keys.front())));
    }
    index.Save(PositionOf(*table_));
  }

  Assert(index.position() == PositionOf(*table_), "a run plans on an index in step");
  StagedRun staged(*table_, index, runtime_);
  for (const StateKind kind : kStateKinds) {
    if (staged.has_state[kind] || !table_->StateSnapshot(kind)) continue;
    runtime_.reporter->Warn(
        fmt::format("{} has lost its rows, so it is worked out from the history again; what only a "
                    "snapshot tells is unknown until the next reconcile",
                    StateName(table_->rows.name(), kind).ToString()));
  }
  request.build(staged);
  CompleteState(staged);
  if (IsEmpty(staged.rows) && IsEmpty(staged.companion) &&
      std::ranges::all_of(staged.state, IsEmpty) && staged.ledger == table_->ledger) {
    return RunOutcome{.stamp = staged.stamp};
  }
  staged.FinishFiles();
  const RowCounts& counts = staged.counts;
  if (staged.stamp != Timestamp()) {
    staged.ledger.highest_stamp =
        std::max(staged.ledger.highest_stamp, std::optional(staged.stamp));
  }
  staged.ledger.Record(
      {job_, request.period, runtime_.now(), counts.added, counts.patched, counts.removed});
  WriteDocument(staged.companion, kLedgerDocument, staged.ledger.ToJson());

  iceberg::Properties summary = {{"mwhist.job", job_}};
  if (!request.period.empty()) summary["mwhist.period"] = request.period;
  const std::optional<RevisionIndex::Position> published = Publish(staged, request, summary);
  if (!published) return std::nullopt;
  try {
    index.Save(*published);
  } catch (const std::exception& error) {
    runtime_.reporter->Warn(
        fmt::format("{}; the next run will bring the revision index up to date", error.what()));
  }
  return RunOutcome{published->rows, staged.stamp, counts};
}

}  // namespace mwhist::store
