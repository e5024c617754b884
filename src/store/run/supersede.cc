#include "store/run/supersede.h"

#include <algorithm>
#include <mutex>

#include "base/parallel.h"
#include "iceberg/spec/filter.h"
#include "store/table/companion.h"
#include "store/table/file_difference.h"
#include "store/table/layout.h"
#include "store/table/row_files.h"

namespace mwhist::store {
namespace {

using model::FactKind;

class Clearance {
 public:
  Clearance(Edit& edit, const Wikis& wikis, Timestamp end, const Survivors& survivors)
      : edit_(edit), wikis_(wikis), end_(end), survivors_(survivors) {}

  Superseded Run() {
    ForFilesOfWikis("Trimming the patch log", edit_.companion, LogFiles(edit_.companion.Files()),
                    &Clearance::ClearLog);
    ForFilesOfWikis("Taking out old rows", edit_.rows, edit_.rows.Files(), &Clearance::ClearRows);
    return std::move(superseded_);
  }

 private:
  void ForFilesOfWikis(std::string_view stage, const Draft& draft,
                       std::vector<iceberg::ScanTask> files,
                       void (Clearance::*clear)(const iceberg::ScanTask&)) {
    const iceberg::Filter filter = {iceberg::Predicate::In(
        *draft.table().metadata().schema().Find("wiki_id"), {wikis_.begin(), wikis_.end()})};
    std::erase_if(files, [&](const auto& task) { return !MayMatch(*task.file, filter); });
    edit_.runtime.reporter->Stage(stage, std::ssize(files));
    ParallelFor(edit_.runtime.threads, files.size(), [&](std::size_t i) {
      (this->*clear)(files[i]);
      edit_.runtime.reporter->Advance(1);
    });
  }

  void ClearLog(const iceberg::ScanTask& file) {
    LogWriter rest(edit_.companion);
    ReadLog(edit_.companion.table(), file, [&](const WikiFacts& facts) {
      if (!wikis_.contains(facts.wiki)) return rest.Write(facts);
      for (const model::Fact& fact : facts.facts) {
        if (fact.delivered >= end_) Keep(facts.wiki, fact);
      }
    });
    rest.Close();
    edit_.companion.Remove(file);
  }

  void Keep(std::string_view wiki, const model::Fact& fact) {
    const std::scoped_lock lock(mutex_);
    late_wikis_.emplace(wiki);
    if (fact.is_patch()) survivors_.fact(wiki, fact);
    if (fact.kind != FactKind::kUnderstudy) return;
    model::Decoder payload(fact.payload);
    const model::Claim claim = model::Claim::Decode(payload);
    if (Expiry(claim.sketch, claim.origin) >= end_) survivors_.claim(wiki, claim);
  }

  bool IsTakenOut(const model::Row& row) const {
    return row.wiki_id && wikis_.contains(*row.wiki_id);
  }

  // Whether the file's bounds leave room only for snapshot rows of wikis that are taken out. It
  // goes by the wikis that the ledger knows, so it would miss one that only another engine has
  // written.
  bool SeemsWhollySuperseded(const iceberg::DataFile& file) const {
    const iceberg::Schema& schema = edit_.rows.table().metadata().schema();
    std::vector<iceberg::Value> others;
    for (const auto& [wiki, baseline] : edit_.ledger.wikis) {
      if (!wikis_.contains(wiki)) others.emplace_back(wiki);
    }
    using iceberg::Predicate;
    return !MayMatch(file, {Predicate::Equal(*schema.Find("source"),
                                             std::string(model::kSourceEvents))}) &&
           (others.empty() || !MayMatch(file, {Predicate::In(*schema.Find("wiki_id"), others)}));
  }

  // A file's live rows, by what becomes of them.
  struct Census {
    std::int64_t others = 0;
    std::int64_t snapshot_rows = 0;
    std::int64_t events_rows = 0;
  };

  // A reconcile is the remedy for a lost baseline file, so it must not need to read one.
  Census TakeCensus(const iceberg::ScanTask& file) const {
    const iceberg::Table& table = edit_.rows.table();
    constexpr std::array<std::string_view, 2> kCensusColumns = {"source", "wiki_id"};
    Census census;
    try {
      ReadRows(table.storage(), file, {table.metadata(), ColumnsOf(table, kCensusColumns)},
               [&](std::span<const model::Row> rows) { Count(rows, census); });
    } catch (const Error& error) {
      if (!error.IsDataLoss() || !SeemsWhollySuperseded(*file.file)) throw;
      edit_.runtime.reporter->Warn(fmt::format("{}; the snapshot replaces it", error.what()));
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
      edit_.rows.Remove(file);
    } else {
      RewriteFile(edit_.rows, file, [&](const model::Row& row) { return IsTakenOut(row); });
    }
    const std::scoped_lock lock(mutex_);
    superseded_.snapshot_rows += snapshot_rows;
    edit_.counts.removed += snapshot_rows + events_rows;
  }

  void SiftEventsRows(const iceberg::ScanTask& file) {
    const iceberg::Table& table = edit_.rows.table();
    std::string wiki;
    std::unique_ptr<model::WikiPast> past;
    const auto sift = [&](const model::Row& row) {
      const std::optional<model::Sketch> sketch = model::Sketch::Of(row);
      if (!sketch || row.source != model::kSourceEvents || !IsTakenOut(row)) return;
      if (!past || wiki != row.wiki_id) past = edit_.index.PastOf(wiki = *row.wiki_id);
      // Where neither the row nor anything in the log is from after the end, its origin is moot.
      const model::Origin origin = sketch->time >= end_ || late_wikis_.contains(wiki)
                                       ? OriginOf(sketch->key, sketch->time, *past)
                                       : model::Origin{.delivered = sketch->time};
      const std::scoped_lock lock(mutex_);
      if (Expiry(*sketch, origin) >= end_) {
        Arena text;
        survivors_.claim(wiki, Reclaim(row, origin, text));
      } else {
        ++superseded_.events_rows;
        ++superseded_.events_rows_by_month[wiki][MonthOf(sketch->time)];
      }
    };
    ReadRows(table.storage(), file, {table.metadata(), table.metadata().schema()},
             [&](std::span<const model::Row> rows) { std::ranges::for_each(rows, sift); });
  }

  Edit& edit_;
  const Wikis& wikis_;
  Timestamp end_;
  const Survivors& survivors_;
  std::mutex mutex_;
  Wikis late_wikis_;
  Superseded superseded_;
};

}  // namespace

Superseded TakeOutWikis(Edit& edit, const Wikis& wikis, Timestamp end, const Survivors& survivors) {
  return Clearance(edit, wikis, end, survivors).Run();
}

}  // namespace mwhist::store
