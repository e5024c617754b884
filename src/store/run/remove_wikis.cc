#include "store/run/remove_wikis.h"

#include <algorithm>
#include <mutex>
#include <ranges>

#include "base/parallel.h"
#include "store/table/companion.h"
#include "store/table/file_difference.h"
#include "store/table/layout.h"
#include "store/table/row_files.h"

namespace mwhist::store {
namespace {

class WikiRemoval {
 public:
  WikiRemoval(StagedRun& staged, const Wikis& wikis, Timestamp end, const Survivors& survivors)
      : staged_(staged), wikis_(wikis), end_(end), survivors_(survivors) {}

  RemovedRows Run() {
    ForFilesOfWikis("Trimming the patch log", staged_.companion,
                    LogFiles(staged_.companion.Files()), &WikiRemoval::ClearLog);
    ForFilesOfWikis("Taking out old rows", staged_.rows, staged_.rows.Files(),
                    &WikiRemoval::ClearRows);
    return std::move(removed_rows_);
  }

 private:
  void ForFilesOfWikis(std::string_view stage, const PendingSnapshot& snapshot,
                       std::vector<iceberg::ScanTask> files,
                       void (WikiRemoval::*clear)(const iceberg::ScanTask&)) {
    RunStage(stage, FilesThatMayHold(snapshot.table(), std::move(files), wikis_), staged_.runtime,
             std::bind_front(clear, this));
  }

  void ClearLog(const iceberg::ScanTask& file) {
    LogWriter rest(staged_.companion);
    ReadLog(staged_.companion.table(), file, [&](const WikiLogEntries& entries) {
      if (!wikis_.contains(entries.wiki)) return rest.Write(entries);
      for (const model::LogEntry& entry : entries.entries) {
        if (entry.delivered >= end_) Keep(entries.wiki, entry);
      }
    });
    rest.Close();
    staged_.companion.Remove(file);
  }

  void Keep(std::string_view wiki, const model::LogEntry& entry) {
    const std::scoped_lock lock(mutex_);
    late_wikis_.emplace(wiki);
    if (entry.is_patch()) survivors_.entry(wiki, entry);
    if (!entry.is_candidate()) return;
    model::Decoder payload(entry.payload);
    const model::CandidateRow candidate = model::CandidateRow::Decode(payload);
    if (Expiry(candidate.summary, candidate.origin) >= end_) survivors_.candidate(wiki, candidate);
  }

  bool IsTakenOut(const model::Row& row) const {
    return row.wiki_id && wikis_.contains(*row.wiki_id);
  }

  // Whether the file's bounds leave room only for snapshot rows of wikis that are taken out.
  bool SeemsWhollySuperseded(const iceberg::DataFile& file) const {
    const iceberg::Table& table = staged_.rows.table();
    return !MayMatch(file, FilterFor(table, {}, model::kSourceEvents)) &&
           !MayHoldOtherWikis(table, file, staged_.ledger, wikis_);
  }

  // A file's live rows, by what becomes of them.
  struct Census {
    std::int64_t others = 0;
    std::int64_t snapshot_rows = 0;
    std::int64_t events_rows = 0;
  };

  // A reconcile is the remedy for a lost baseline file, so it must not need to read one.
  Census TakeCensus(const iceberg::ScanTask& file) const {
    const iceberg::Table& table = staged_.rows.table();
    constexpr std::array<std::string_view, 2> kCensusColumns = {"source", "wiki_id"};
    Census census;
    try {
      ReadRows(table.storage(), file, ColumnsOf(table, kCensusColumns),
               [&](std::span<const model::Row> rows) { Count(rows, census); });
    } catch (const Error& error) {
      if (!error.IsDataLoss() || !SeemsWhollySuperseded(*file.file)) throw;
      staged_.runtime.reporter->Warn(fmt::format("{}; the snapshot replaces it", error.what()));
      return {.snapshot_rows = LiveRows(table.storage(), file)};
    }
    return census;
  }

  void Count(std::span<const model::Row> rows, Census& census) const {
    const model::Row* previous = nullptr;
    bool taken_out = false;
    for (const model::Row& row : rows) {
      if (previous == nullptr || row.wiki_id != previous->wiki_id) taken_out = IsTakenOut(row);
      previous = &row;
      if (taken_out) {
        ++(row.source == model::kSourceEvents ? census.events_rows : census.snapshot_rows);
      } else {
        ++census.others;
      }
    }
  }

  void ClearRows(const iceberg::ScanTask& file) {
    const auto [others, snapshot_rows, events_rows] = TakeCensus(file);
    if (others > 0 && snapshot_rows + events_rows == 0) return;
    if (events_rows > 0) SiftEventsRows(file);
    if (others == 0) {
      staged_.rows.Remove(file);
    } else {
      RewriteFile(staged_.rows, file, [&](const model::Row& row) { return IsTakenOut(row); });
    }
    const std::scoped_lock lock(mutex_);
    removed_rows_.snapshot_rows += snapshot_rows;
    staged_.counts.removed += snapshot_rows + events_rows;
  }

  void SiftEventsRows(const iceberg::ScanTask& file) {
    const iceberg::Table& table = staged_.rows.table();
    std::string wiki;
    std::unique_ptr<model::WikiPast> past;
    const auto sift = [&](const model::Row& row) {
      const std::optional<model::RowSummary> summary = model::RowSummary::Of(row);
      if (!summary || row.source != model::kSourceEvents || !IsTakenOut(row)) return;
      if (!past || wiki != row.wiki_id) past = staged_.index.PastOf(wiki = *row.wiki_id);
      // Where neither the row nor anything in the log is from after the end, its origin is moot.
      const model::Origin origin = summary->time >= end_ || late_wikis_.contains(wiki)
                                       ? OriginOf(summary->key, summary->time, *past)
                                       : model::Origin{.delivered = summary->time};
      const std::scoped_lock lock(mutex_);
      if (Expiry(*summary, origin) >= end_) {
        Arena text;
        survivors_.candidate(wiki, AsCandidate(row, origin, text));
      } else {
        ++removed_rows_.events_rows;
        ++removed_rows_.events_rows_by_month[wiki][MonthOf(summary->time)];
      }
    };
    ReadRows(table.storage(), file, iceberg::Projection(table.metadata()),
             [&](std::span<const model::Row> rows) { std::ranges::for_each(rows, sift); });
  }

  StagedRun& staged_;
  const Wikis& wikis_;
  Timestamp end_;
  const Survivors& survivors_;
  std::mutex mutex_;
  Wikis late_wikis_;
  RemovedRows removed_rows_;
};

}  // namespace

RemovedRows RemoveWikis(StagedRun& staged, const Wikis& wikis, Timestamp end,
                        const Survivors& survivors) {
  return WikiRemoval(staged, wikis, end, survivors).Run();
}

}  // namespace mwhist::store
