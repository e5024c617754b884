#include "load/reconcile/reconcile.h"

#include <nlohmann/json.hpp>

#include "load/reconcile/baseline.h"
#include "load/reconcile/checks.h"
#include "load/reconcile/drift.h"
#include "load/reconcile/snapshot_checks.h"
#include "store/run/inbox.h"
#include "store/run/supersede.h"
#include "store/table/companion.h"

namespace mwhist::load {
namespace {

// Hours of writing should not be lost to a daily run that happens to hold the slot just then.
constexpr auto kLeastPatience = std::chrono::minutes(10);

class ReconcileJob {
 public:
  ReconcileJob(const store::Workspace& workspace, const ReconcileRequest& request)
      : workspace_(workspace),
        runtime_(workspace.runtime),
        request_(request),
        month_(request.snapshot.month),
        baseline_(workspace) {}

  ReconcileReport Run() {
    WriteBaseline();
    checks_.emplace(workspace_, request_, baseline_);
    store::Workspace patient = workspace_;
    if (!patient.patience) patient.patience = kLeastPatience;
    report_.outcome = store::Writer(patient, "reconcile")
                          .Run({.period = FormatMonth(month_),
                                .build = [&](store::Edit& edit) { Build(edit); },
                                .prepared = baseline_.files,
                                .prepared_owner = &baseline_.loose});
    return std::move(report_);
  }

 private:
  void WriteBaseline() {
    const auto write = runtime_.cluster != nullptr ? WriteBaselineOnCluster : WriteBaselineHere;
    write(workspace_, request_, baseline_);
    runtime_.reporter->Stage("Building the page index", 0);
    report_.repeated_revisions = DropRepeatedRevisions(workspace_, baseline_);
    if (report_.repeated_revisions > 0) {
      runtime_.reporter->Warn(
          fmt::format("the snapshot has {} rows that repeat a revision; each revision gets one row",
                      report_.repeated_revisions));
    }
    report_.read = baseline_.read;
    report_.rows = baseline_.read.Rows();
    report_.files = std::ssize(baseline_.files);
    for (const auto& [wiki, extent] : report_.read.wikis) wikis_.insert(wiki);
  }

  void JudgeDrift(store::Edit& edit) {
    nlohmann::ordered_json drift;
    try {
      drift = MeasureDrift(edit.base, month_, wikis_, baseline_.files, runtime_);
    } catch (const Error& error) {
      // Mere bookkeeping must not hold up the baseline.
      if (request_.max_loss || error.kind() != ErrorKind::kFailed) throw;
      runtime_.reporter->Warn(fmt::format("drift is not recorded: {}", error.what()));
      return;
    }
    if (request_.max_loss && LostShare(drift) > *request_.max_loss) {
      throw BadInput(
          "the snapshot lacks {:.2f}% of the events rows that it would replace, which is more than "
          "--max-loss allows; nothing was published. `mwhist drift` on the same files shows which",
          100 * LostShare(drift));
    }
    RecordDrift(edit, drift);
    report_.drift = drift.dump();
  }

  void Build(store::Edit& edit) {
    RefuseOlder(edit.ledger, report_.read, month_);
    store::Extents extents = store::ExtentsFromJson(edit.base.Document(store::kExtentsDocument));
    report_.doubts = checks_->Against(edit, extents);
    for (const std::string& wiki : wikis_) {
      // Where a baseline goes back, the events that it made the table ignore are still to come.
      if (const std::optional<Month> before = edit.ledger.BaselineOf(wiki); before > month_) {
        for (const model::Stream stream : model::kStreams) {
          edit.ledger.Uncover({EndOf(month_), EndOf(*before)}, stream, {wiki});
        }
      }
      edit.ledger.wikis[wiki] = month_;
      edit.ledger.first_days.erase(wiki);
      edit.ledger.doubts.erase(wiki);
    }
    edit.ledger.doubts.insert_range(report_.doubts);
    for (const auto& [wiki, extent] : report_.read.wikis) extents[wiki] = extent.rows_by_month;
    store::WriteDocument(edit.companion, store::kExtentsDocument, store::ToJson(extents));

    store::Inbox later(runtime_);
    const auto keep = [&](std::string_view wiki, const auto& statement) {
      later.Add(0, later.TrayFor(0, Day(), wiki), statement);
    };
    const store::Superseded old = store::TakeOutWikis(edit, wikis_, EndOf(month_), {keep, keep});
    if (!request_.allow_missing_months && !request_.assume_complete) {
      RefuseMissingMonths(old.events_rows_by_month, report_.read, month_);
    }

    if (old.events_rows > 0 && (request_.records_drift || request_.max_loss)) JudgeDrift(edit);

    const Timestamp last_second = EndOf(month_) - std::chrono::seconds(1);
    edit.stamp = std::max(edit.ledger.highest_stamp.value_or(last_second), last_second);
    for (const std::string& wiki : wikis_) edit.ledger.reconciled_at[wiki] = edit.stamp;
    store::UpdateNamespaces(edit, {.of_baselines = baseline_.namespaces.Result()});
    for (const iceberg::DataFilePtr& file : baseline_.files) edit.rows.Add(file);
    edit.index.Apply(*baseline_.index);
    // Other wikis' files stay as they are, and the new ones must outlast this attempt.
    edit.folds = false;
    later.ApplyTo(edit, std::nullopt);

    report_.snapshot_rows_replaced = old.snapshot_rows;
    report_.events_rows_superseded = old.events_rows;
    report_.events_rows_kept = edit.counts.added;
    // Rows that were taken out and put back count as neither.
    const std::int64_t put_back = std::min(edit.counts.added, edit.counts.removed);
    edit.counts.removed -= put_back;
    edit.counts.added += report_.rows - put_back;
  }

  const store::Workspace& workspace_;
  const Runtime& runtime_;
  const ReconcileRequest& request_;
  Month month_;
  store::Wikis wikis_;
  Baseline baseline_;
  std::optional<SnapshotChecks> checks_;
  ReconcileReport report_{.month = month_};
};

}  // namespace

ReconcileReport Reconcile(const store::Workspace& workspace, const ReconcileRequest& request) {
  const Month month = request.snapshot.month;
  if (EndOf(month) > workspace.runtime.now()) {
    throw UsageError("the month {} has not ended; --snapshot names the snapshot's last month",
                     FormatMonth(month));
  }
  return ReconcileJob(workspace, request).Run();
}

}  // namespace mwhist::load
