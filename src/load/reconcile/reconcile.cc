#include "load/reconcile/reconcile.h"

#include <nlohmann/json.hpp>

#include "load/follow/batch_maintenance.h"
#include "load/reconcile/baseline.h"
#include "load/reconcile/baseline_checks.h"
#include "load/reconcile/checks.h"
#include "load/reconcile/drift.h"
#include "load/reconcile/losses.h"
#include "load/reconcile/rebuilt_baseline.h"
#include "load/reconcile/xml_baseline.h"
#include "sources/xml/file_choice.h"
#include "store/run/event_buffer.h"
#include "store/run/remove_wikis.h"
#include "store/run/staged_state.h"
#include "store/table/companion.h"
#include "store/table/sites.h"

namespace mwhist::load {
namespace {

// Hours of writing should not be lost to a daily run that happens to hold the slot just then.
constexpr auto kLeastPatience = std::chrono::minutes(10);

class ReconcileJob {
 public:
  // The baseline has its files.
  ReconcileJob(const store::Workspace& workspace, Baseline& baseline)
      : workspace_(workspace), runtime_(workspace.runtime), baseline_(baseline) {
    FinishIndex();
  }

  // Has the run refuse a snapshot that would lose rows, and record its drift.
  void Check(const ReconcileRequest& request) {
    request_ = &request;
    checks_.emplace(workspace_, request, baseline_);
    if (baseline_.month && (request.records_drift || request.max_loss)) WorkOutDrift();
  }

  ReconcileReport Run() {
    return Publish("reconcile", [&](store::StagedRun& staged) { Build(staged); });
  }

  ReconcileReport RunRebuilt(const RebuildRequest& request) {
    store::RevisionIndex rebuilt(workspace_.IndexFolder(baseline_.table->rows), runtime_);
    rebuilt.Apply(*baseline_.index);
    return Publish(std::string(kApiJob), [&](store::StagedRun& staged) {
      RevisionLosses(staged.index, rebuilt, request.wiki, baseline_.read.wikis.at(request.wiki),
                     baseline_)
          .JudgeWiki(request.assume_complete, *runtime_.reporter);
      Build(staged);
      if (request.record) request.record(staged);
    });
  }

 private:
  ReconcileReport Publish(std::string job, const std::function<void(store::StagedRun&)>& build) {
    store::Workspace patient = workspace_;
    if (!patient.patience) patient.patience = kLeastPatience;
    report_.outcome = store::Writer(patient, std::move(job))
                          .Run({.period = baseline_.month.transform(FormatMonth).value_or(""),
                                .build = build,
                                .prepared = baseline_.files,
                                .prepared_owner = &baseline_.uncommitted,
                                .state_owners = baseline_.state_owners()});
    return std::move(report_);
  }

  void FinishIndex() {
    runtime_.reporter->Stage("Building the revision index", 0);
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

  // It reads every events row, which must not hold up other writers.
  void WorkOutDrift() {
    store::HistoryTable table = *baseline_.table;
    table.Refresh();
    try {
      if (!EarliestCompared(table, *baseline_.month, wikis_)) return;
      drift_ = MeasureDrift(table, *baseline_.month, wikis_, baseline_.files, runtime_);
    } catch (const Error& error) {
      // Mere bookkeeping must not hold up the baseline.
      if (request_->max_loss || error.kind() != ErrorKind::kFailed) throw;
      runtime_.reporter->Warn(fmt::format("drift is not recorded: {}", error.what()));
    }
  }

  void JudgeDrift(store::StagedRun& staged, std::int64_t events_rows) {
    // Rows that came while this waited for the slot must not slip past the limit.
    if (request_->max_loss &&
        (!drift_ || EventsRowsIn(*drift_) < static_cast<double>(events_rows))) {
      drift_ = MeasureDrift(staged.base, *baseline_.month, wikis_, baseline_.files, runtime_);
    }
    if (!drift_) return;
    const double lost = EventsRowsIn(*drift_, {"only_in_events"}) / EventsRowsIn(*drift_);
    if (request_->max_loss && lost > *request_->max_loss) {
      throw BadInput(
          "the snapshot lacks {:.2f}% of the events rows that it would replace, which is more than "
          "--max-loss allows; nothing was published. `mwhist drift` on the same files shows which",
          100 * lost);
    }
    RecordDrift(staged, *drift_);
    report_.drift = drift_->dump();
  }

  void Enter(store::Ledger& ledger) const {
    for (const std::string& wiki : wikis_) {
      // Where a baseline goes back, the events that it made the table ignore are still to come.
      if (const std::optional<Timestamp> before = ledger.BaselineEnd(wiki);
          before > baseline_.end) {
        for (const model::Stream stream : model::kStreams) {
          ledger.Uncover({baseline_.end, *before}, stream, {wiki});
        }
      }
      ledger.wikis[wiki] = baseline_.end;
      ledger.instant_baselines.erase(wiki);
      if (!baseline_.month) ledger.instant_baselines[wiki] = baseline_.stamp;
      ledger.first_days.erase(wiki);
      ledger.doubts.erase(wiki);
      ledger.crawls.erase(wiki);
      ledger.without_log.erase(wiki);
      if (baseline_.lacks_log) ledger.without_log.insert(wiki);
    }
    ledger.doubts.insert_range(report_.doubts);
    if (!ledger.implicit_groups && !baseline_.given_implicit_groups.empty()) {
      ledger.implicit_groups.emplace(std::from_range, baseline_.given_implicit_groups);
    }
  }

  // Requires that the run has only other wikis' rows.
  void EnterState(store::StagedRun& staged) const {
    store::CompleteState(staged);
    for (const store::StateKind kind : store::kStateKinds) {
      for (const auto& file : baseline_.state_files[kind]) staged.state[kind].Add(file);
    }
    store::Wikis overruled;  // By a map that was given.
    for (const auto& [wiki, namespaces] : baseline_.namespaces.Result()) {
      const auto differs = [&](const auto& said) {
        return staged.namespaces.at(wiki).at(said.first) != said.second;
      };
      if (std::ranges::any_of(namespaces, differs)) overruled.insert(wiki);
    }
    store::RepairPages(staged, overruled);
    for (const std::string& wiki : wikis_) staged.ledger.derived_state.erase(wiki);
  }

  void Build(store::StagedRun& staged) {
    store::Extents extents = store::ExtentsFromJson(staged.base.Document(store::kExtentsDocument));
    if (checks_) {
      RefuseOlder(staged.ledger, baseline_);
      report_.doubts = checks_->Against(staged, extents);
    }
    Enter(staged.ledger);
    for (const auto& [wiki, extent] : report_.read.wikis) extents[wiki] = extent.rows_by_month;
    store::WriteDocument(staged.companion, store::kExtentsDocument, store::ToJson(extents));

    store::EventBuffer later(runtime_);
    const auto keep = [&](std::string_view wiki, const auto& statement) {
      later.Add(0, later.PartitionFor(0, Day(), wiki), statement);
    };
    const store::RemovedRows old = store::RemoveWikis(staged, wikis_, baseline_.end, {keep, keep});
    if (checks_ && !request_->allow_missing_months && !request_->assume_complete) {
      RefuseMissingMonths(old.events_rows_by_month, report_.read, baseline_.last_month());
    }

    if (checks_ && baseline_.month && old.events_rows > 0) JudgeDrift(staged, old.events_rows);

    staged.stamp = std::max(staged.ledger.highest_stamp.value_or(kLongAgo), baseline_.stamp);
    for (const std::string& wiki : wikis_) staged.ledger.reconciled_at[wiki] = staged.stamp;
    store::RemoveStateOf(staged, wikis_);
    store::UpdateNamespaces(staged, {.given = baseline_.given_namespaces,
                                     .of_baselines = baseline_.namespaces.Result()});
    store::RecordSites(baseline_.given_sites, staged.base, staged.companion);
    EnterState(staged);
    for (const iceberg::DataFilePtr& file : baseline_.files) staged.rows.Add(file);
    staged.index.Apply(*baseline_.index);
    // Other wikis' files stay as they are, and the new ones must outlast this attempt.
    staged.folds = false;
    later.ApplyTo(staged, std::nullopt);

    report_.snapshot_rows_replaced = old.snapshot_rows;
    report_.events_rows_superseded = old.events_rows;
    report_.events_rows_kept = staged.counts.added;
    // Rows that were taken out and put back count as neither.
    const std::int64_t put_back = std::min(staged.counts.added, staged.counts.removed);
    staged.counts.removed -= put_back;
    staged.counts.added += report_.rows - put_back;
  }

  const store::Workspace& workspace_;
  const Runtime& runtime_;
  Baseline& baseline_;
  store::Wikis wikis_;
  // Both are unset for a baseline that is taken on trust.
  const ReconcileRequest* request_ = nullptr;
  std::optional<BaselineChecks> checks_;
  std::optional<store::Drift> drift_;
  ReconcileReport report_{.end = baseline_.end, .month = baseline_.month};
};

}  // namespace

ReconcileReport Reconcile(const store::Workspace& workspace, const ReconcileRequest& request) {
  const Runtime& runtime = workspace.runtime;
  ReconcileRequest settled = request;
  Baseline baseline(workspace);
  if (settled.has_month) baseline.EndWith(settled.baseline.month);
  if (baseline.month && baseline.end > runtime.now()) {
    throw UsageError("the month {} has not ended; --snapshot names the snapshot's last month",
                     FormatMonth(*baseline.month));
  }
  std::vector<std::string> unknown;
  if (const auto dumps = sources::xml::ChooseDumps(settled.baseline, runtime); !dumps.empty()) {
    unknown = WriteXmlBaseline(workspace, settled, dumps, baseline);
  } else if (!settled.has_month) {
    throw UsageError(
        "the input is no XML dump of a wiki. If it is Wikimedia's monthly snapshot, --snapshot is "
        "required");
  } else if (!settled.content_namespaces.empty()) {
    throw UsageError("--content-namespaces is only for XML dumps; other snapshots' rows tell");
  } else {
    const auto write = runtime.cluster != nullptr ? WriteBaselineOnCluster : WriteBaselineHere;
    write(workspace, settled, baseline);
  }
  ReconcileJob job(workspace, baseline);
  job.Check(settled);
  ReconcileReport report = job.Run();
  report.unknown = std::move(unknown);
  return report;
}

ReconcileReport ReconcileRebuilt(const store::Workspace& workspace, const RebuildRequest& request) {
  Baseline baseline(workspace);
  RebuiltBaseline rebuilt(workspace, request, request.end);
  request.read(rebuilt.records());
  baseline.end = request.end;
  rebuilt.Write(baseline, 0, {});
  return ReconcileJob(workspace, baseline).RunRebuilt(request);
}

}  // namespace mwhist::load
