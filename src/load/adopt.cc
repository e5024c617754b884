#include "load/adopt.h"

#include <mutex>

#include "base/parallel.h"
#include "iceberg/table/scan.h"
#include "model/adoption.h"
#include "store/index/index_sync.h"
#include "store/table/companion.h"
#include "store/table/companion_pins.h"
#include "store/table/file_difference.h"
#include "store/table/layout.h"
#include "store/table/row_files.h"

namespace mwhist::load {
namespace {

using iceberg::CommitOutcome;

constexpr std::size_t kEntriesAtOnce = 1 << 16;
constexpr auto kSurveyedColumns = std::to_array<std::string_view>(
    {"source", "wiki_id", "event_entity", "event_type", "event_timestamp", "page_id", "revision_id",
     "revision_deleted_parts", "revision_tags", "row_update_dt", "page_title_historical",
     "page_namespace_historical"});

// What some rows say of their wikis.
struct Survey {
  struct Wiki {
    std::optional<Month> baseline;
    std::map<Month, std::int64_t> snapshot_rows;
    std::vector<model::LogEntry> entries;  // Not yet written.
  };

  void Take(const model::Row& row) {
    if (!row.wiki_id || !row.event_timestamp) return;
    auto found = wikis.find(*row.wiki_id);
    if (found == wikis.end()) found = wikis.try_emplace(std::string(*row.wiki_id)).first;
    Wiki& wiki = found->second;
    wiki.baseline = std::max(wiki.baseline, BaselineShownBy(row));
    highest_stamp = std::max(highest_stamp, row.row_update_dt);
    ++(row.source == model::kSourceEvents ? events_rows
                                          : wiki.snapshot_rows[MonthOf(*row.event_timestamp)]);
    const std::size_t before = wiki.entries.size();
    AddLogEntriesShownBy(row, text, wiki.entries);
    entries_held += wiki.entries.size() - before;
  }

  std::map<std::string, Wiki, std::less<>> wikis;
  std::optional<Timestamp> highest_stamp;
  std::int64_t events_rows = 0;
  std::size_t entries_held = 0;
  Arena text;
};

class AdoptJob {
 public:
  AdoptJob(const store::Workspace& workspace, const AdoptRequest& request)
      : workspace_(workspace),
        runtime_(workspace.runtime),
        request_(request),
        table_(iceberg::Table::Open(workspace.catalog, workspace.table)) {}

  AdoptReport Run() {
    const auto slot = request_.dry_run ? nullptr : workspace_.TakeWriterSlot("adopt");
    table_.Refresh();
    RequireAdoptable();
    if (!request_.dry_run) {
      companion_.emplace(store::OpenOrCreateCompanion(table_, runtime_), std::nullopt, runtime_);
      log_.emplace(*companion_);
    }
    SurveyRows();
    SettleLedger();
    BuildIndex();
    if (!request_.dry_run) Commit();
    return std::move(report_);
  }

 private:
  void RequireAdoptable() {
    if (store::IsHistoryTable(table_) && store::HistoryTable::Of(table_).companion_snapshot) {
      throw UsageError("{} has a ledger already, so there is nothing to adopt",
                       table_.name().ToString());
    }
    if (table_.metadata().Head() == nullptr) {
      throw UsageError("{} is empty, so it needs no adopting: reconcile or ingest into it",
                       table_.name().ToString());
    }
    if (const std::string difference = store::LayoutDifference(table_); !difference.empty()) {
      throw Failure("{} {}; change that with the engine that made it, then run again",
                    table_.name().ToString(), difference);
    }
  }

  void SurveyRows() {
    const std::vector<iceberg::ScanTask> files =
        Scan(table_, table_.metadata().HeadId(), {}, runtime_.threads);
    const auto columns = store::ColumnsOf(table_, kSurveyedColumns);
    runtime_.reporter->Stage("Reading the table", store::RowsIn(files));
    ParallelFor(runtime_.threads, files.size(), [&](std::size_t i) {
      Survey survey;
      store::ReadRows(table_.storage(), files[i], columns, [&](std::span<const model::Row> rows) {
        for (const model::Row& row : rows) survey.Take(row);
        if (survey.entries_held >= kEntriesAtOnce) Merge(std::exchange(survey, {}));
        runtime_.reporter->Advance(std::ssize(rows));
      });
      Merge(survey);
    });
  }

  void Merge(const Survey& survey) {
    const std::scoped_lock lock(mutex_);
    store::Ledger& ledger = report_.ledger;
    ledger.highest_stamp = std::max(ledger.highest_stamp, survey.highest_stamp);
    report_.events_rows += survey.events_rows;
    report_.entries += static_cast<std::int64_t>(survey.entries_held);
    for (const auto& [name, wiki] : survey.wikis) {
      ledger.wikis[name] =
          std::max(ledger.wikis[name], wiki.baseline.transform([](Month of) { return EndOf(of); }));
      for (const auto& [month, rows] : wiki.snapshot_rows) {
        extents_[name][month] += rows;
        report_.snapshot_rows += rows;
      }
      if (log_) log_->Write({name, wiki.entries});
    }
  }

  void SettleLedger() {
    store::Ledger& ledger = report_.ledger;
    std::optional<Month> newest;
    for (const auto& [wiki, end] : ledger.wikis) newest = std::max(newest, ledger.BaselineOf(wiki));
    for (const auto& [wiki, months] : extents_) {
      std::optional<Month> baseline = ledger.BaselineOf(wiki);
      if (baseline && request_.snapshot && baseline != request_.snapshot) {
        throw UsageError("the snapshot rows of {} are stamped as those of {}; leave out --snapshot",
                         wiki, FormatMonth(*baseline));
      }
      // Every row of a tiny wiki may have been patched.
      if (!baseline) baseline = request_.snapshot ? request_.snapshot : newest;
      if (!baseline) {
        throw UsageError(
            "no snapshot row is stamped with a month's last second, so the table does not tell "
            "which snapshot it holds; name it with --snapshot");
      }
      if (const Month last = months.rbegin()->first; last > *baseline) {
        throw BadInput(
            "{} has snapshot rows in {}, after its snapshot {}; delete those rows with the "
            "engine that wrote them",
            wiki, FormatMonth(last), FormatMonth(*baseline));
      }
      ledger.wikis[wiki] = EndOf(*baseline);
    }
    if (request_.through) CoverDays(*request_.through);
    ledger.Record({.job = "adopt", .finished = runtime_.now()});
  }

  void CoverDays(Day through) {
    store::Ledger& ledger = report_.ledger;
    if (through > ledger.highest_stamp.value_or(Timestamp())) {
      throw UsageError("no row was written as late as {}, so that day cannot be complete",
                       FormatDay(through));
    }
    std::optional<Timestamp> oldest;
    for (const auto& [wiki, baseline] : ledger.wikis) {
      if (baseline && (!oldest || baseline < oldest)) oldest = baseline;
    }
    if (!oldest) throw UsageError("--through needs a table that holds a monthly snapshot");
    if (*oldest >= EndOf(through)) return;
    ledger.Cover({*oldest,
                  EndOf(through),
                  store::AllStreams(),
                  store::AllStreams(),
                  {},
                  /*is_vouched=*/true});
  }

  // The next run adds the patch log to it.
  void BuildIndex() const {
    const store::HistoryTable rows_alone{table_};
    store::RevisionIndex index(workspace_.IndexFolder(table_), runtime_);
    if (const auto repeated = store::CatchUp(index, rows_alone, runtime_); !repeated.empty()) {
      const auto& [wiki, keys] = *repeated.begin();
      throw BadInput("the table holds {} twice; delete one with the engine that wrote it",
                     model::Describe(wiki, keys.front()));
    }
    if (!request_.dry_run) index.Save(store::PositionOf(rows_alone));
  }

  void Commit() {
    log_->Close();
    store::WriteDocument(*companion_, store::kExtentsDocument, store::ToJson(extents_));
    store::WriteDocument(*companion_, store::kLedgerDocument, report_.ledger.ToJson());
    iceberg::Table companion = companion_->table();
    iceberg::Transaction on_companion(companion, runtime_);
    const iceberg::SnapshotId ledger = on_companion.AddSnapshot(companion_->Change());

    iceberg::Transaction on_main(table_, runtime_);
    report_.snapshot = on_main.AddSnapshot(
        {.parent = table_.metadata().HeadId(),
         .operation = iceberg::Operation::kAppend,
         .summary = {{"mwhist.job", "adopt"},
                     {std::string(store::kCompanionSnapshotKey), std::to_string(ledger)}}});
    store::NameInProperties(on_main, ledger);
    store::UpgradeFormat(on_main);
    store::Pin(on_companion, ledger, on_main.metadata().snapshot(*report_.snapshot));

    if (on_companion.Commit({&companion_->uncommitted()}) != CommitOutcome::kDone ||
        on_main.Commit() != CommitOutcome::kDone) {
      throw NotYet("another engine is still committing to {}; stop its job, then adopt the table",
                   table_.name().ToString());
    }
  }

  const store::Workspace& workspace_;
  const Runtime& runtime_;
  const AdoptRequest& request_;
  iceberg::Table table_;
  // Both are unset in a dry run.
  std::optional<store::PendingSnapshot> companion_;
  std::optional<store::LogWriter> log_;

  std::mutex mutex_;
  store::Extents extents_;
  AdoptReport report_;
};

}  // namespace

AdoptReport Adopt(const store::Workspace& workspace, const AdoptRequest& request) {
  return AdoptJob(workspace, request).Run();
}

}  // namespace mwhist::load
