#include "store/edit.h"

#include <algorithm>
#include <mutex>
#include <numeric>
#include <ranges>

#include "base/parallel.h"
#include "base/text.h"
#include "model/row_codec.h"
#include "store/companion.h"
#include "store/fetch.h"
#include "store/file_plan.h"
#include "store/index_sync.h"
#include "store/row_files.h"

namespace mwhist::store {
namespace {

// Few enough for the rows to stay in the core's cache while each column takes its turn.
constexpr std::size_t kRowsEditedAtOnce = 1024;

// Maintenance may have compacted the companion since the last run. Its work is worth keeping.
std::optional<iceberg::SnapshotId> CompanionBase(const HistoryTable& table) {
  const iceberg::TableMetadata& companion = table.companion->metadata();
  return HasSameRows(companion, table.companion_snapshot, companion.HeadId())
             ? companion.HeadId()
             : table.companion_snapshot;
}

std::int64_t SequenceOf(const model::Change& change) {
  return change.key.is_revision() ? change.key.low : change.claim->sketch.parent_id;
}

std::string_view Encoded(const model::Row& row, Arena& text) {
  std::string bytes;
  model::EncodeRow(row, bytes);
  return text.Keep(bytes);
}

// Rows are written in another order than they arrived in, so each is three cache misses away.
// Taken a link at a time for many rows, the misses overlap.
void Prefetch(std::span<const PendingRow* const> rows) {
  constexpr std::size_t kLine = 64;
  const auto touch = [](const void* start, std::size_t bytes) {
    for (std::size_t at = 0; at < bytes; at += kLine) {
      __builtin_prefetch(static_cast<const char*>(start) + at);
    }
  };
  const auto claim_of = [](const PendingRow* row) {
    return row->change != nullptr ? row->change->claim : nullptr;
  };
  for (const PendingRow* row : rows) {
    if (row->change != nullptr) touch(row->change, sizeof(model::Change));
  }
  for (const PendingRow* row : rows) {
    if (const model::Claim* claim = claim_of(row)) touch(claim, sizeof *claim);
  }
  for (const PendingRow* row : rows) {
    if (const model::Claim* claim = claim_of(row)) touch(claim->row.data(), claim->row.size());
  }
}

// One call of Edit::Apply.
class Step {
 public:
  Step(Edit& edit, std::span<const WikiSource> sources)
      : edit_(edit),
        runtime_(edit.runtime),
        sources_(sources),
        batches_(sources.size()),
        plans_(sources.size()),
        pending_(sources.size()),
        removals_(edit.index.NewUpdate()) {}

  void Run() {
    Plan();
    ReviseStoredRows();
    edit_.index.Apply(removals_);
    IndexUpdate additions = edit_.index.NewUpdate();
    Write(additions);
    runtime_.reporter->Stage("Updating the page index", 0);
    batches_.clear();
    plans_.clear();
    edit_.index.Apply(additions);
  }

 private:
  // Calls `work(index of a wiki)` for each, the largest first.
  void ForEachWiki(const std::function<void(std::size_t)>& work) const {
    std::vector<std::size_t> order(sources_.size());
    std::ranges::iota(order, 0);
    std::ranges::sort(order, std::greater(), [&](std::size_t i) { return sources_[i].bytes; });
    ParallelFor(runtime_.threads, order.size(), [&](std::size_t i) { work(order[i]); });
  }

  void Plan() {
    std::int64_t bytes = 0;
    for (const WikiSource& source : sources_) bytes += source.bytes;
    runtime_.reporter->Stage("Applying the rules", bytes);
    ForEachWiki([&](std::size_t i) {
      const std::string_view wiki = sources_[i].wiki;
      batches_[i] = sources_[i].load();
      plans_[i] = model::PlanWiki(batches_[i].claims, batches_[i].facts, *edit_.index.PastOf(wiki),
                                  edit_.ledger.BaselineOf(wiki).has_value());
      batches_[i].facts = {};
      pending_[i].reserve(plans_[i].changes.size());
      std::vector<WantedRow> wanted;
      for (const model::Change& change : plans_[i].changes) {
        if (change.stored) {
          wanted.push_back({wiki, &change});
        } else {
          const model::Sketch& row = change.claim->sketch;
          pending_[i].push_back({wiki, {row.page_id, row.time}, SequenceOf(change), &change});
        }
      }
      runtime_.reporter->Advance(sources_[i].bytes);
      const std::scoped_lock lock(mutex_);
      edit_.counts.added += std::ssize(pending_[i]);
      wanted_.append_range(wanted);
    });
  }

  void ReviseStoredRows() {
    FetchAndDelete(edit_.rows, wanted_, [&](std::size_t index, const model::Row& stored) {
      const auto& [wiki, change] = wanted_[index];
      model::Row row = model::Apply(*change, &stored, edit_.namespaces);
      row.row_update_dt = edit_.stamp;
      const auto i = static_cast<std::size_t>(
          std::ranges::lower_bound(sources_, wiki, {}, &WikiSource::wiki) - sources_.begin());

      const std::scoped_lock lock(mutex_);
      Arena& text = plans_[i].text;
      if (change->displaced != nullptr) {
        model::Row loser = stored;
        loser.row_update_dt.reset();
        plans_[i].log.push_back(Understudy(Reclaim(loser, *change->displaced, text), text));
      }
      if (model::SameValues(row, stored)) return false;
      if (change->claim != nullptr) removals_.RemoveRows({&stored, 1});
      pending_[i].push_back({wiki,
                             {row.page_id, *row.event_timestamp},
                             SequenceOf(*change),
                             change,
                             Encoded(row, text)});
      ++edit_.counts.patched;
      return true;
    });
  }

  void Write(IndexUpdate& index) {
    ForEachWiki([&](std::size_t i) { std::sort(pending_[i].begin(), pending_[i].end()); });
    std::vector<PlannedFile> files = PlanFiles(pending_, edit_.rows, edit_.folds);
    std::int64_t rows = 0;
    for (const PlannedFile& file : files) rows += std::ssize(file.rows);
    runtime_.reporter->Stage("Writing rows", rows);
    ParallelFor(runtime_.threads, files.size() + 1, [&](std::size_t task) {
      if (task == 0) return WriteLog(index);
      WriteFile(files[task - 1], index);
    });
  }

  void WriteLog(IndexUpdate& index) {
    LogWriter log(edit_.companion);
    for (const auto& [source, plan] : std::views::zip(sources_, plans_)) {
      log.Write({source.wiki, plan.log});
      index.AddFacts(source.wiki, plan.log);
    }
    log.Close();
  }

  void WriteFile(PlannedFile& file, IndexUpdate& index) {
    Arena text;
    const std::vector<PendingRow> moved = ReadAbsorbed(file, text);
    for (const PendingRow& row : moved) file.rows.push_back(&row);
    if (!moved.empty()) {
      std::ranges::stable_sort(file.rows, [](const auto* a, const auto* b) { return *a < *b; });
    }

    RowWriter writer(edit_.rows, true);
    std::vector<model::Row> rows;
    for (const auto some : file.rows | std::views::chunk(kRowsEditedAtOnce)) {
      ThrowIfStopRequested();
      rows.clear();
      Prefetch(some);
      for (const PendingRow* row : some) rows.push_back(Finish(*row));
      writer.Write(rows);
      if (!moved.empty()) {
        // The index knows no files, so a moved row is no news to it.
        std::erase_if(rows,
                      [&](const model::Row& row) { return !some[&row - rows.data()]->change; });
      }
      index.AddRows(rows);
      runtime_.reporter->Advance(std::ssize(rows));
    }
    writer.Close();
    for (const iceberg::ScanTask& task : file.absorbed) edit_.rows.Remove(task);
  }

  std::vector<PendingRow> ReadAbsorbed(const PlannedFile& file, Arena& text) const {
    const iceberg::Table& table = edit_.rows.table();
    std::vector<PendingRow> moved;
    for (const iceberg::ScanTask& task : file.absorbed) {
      ReadRows(table.storage(), task, all_columns_, [&](std::span<const model::Row> rows) {
        for (const model::Row& row : rows) {
          moved.push_back({.wiki = text.Keep(row.wiki_id.value_or("")),
                           .place = {row.page_id, row.event_timestamp.value_or(Timestamp())},
                           .sequence = row.revision_id.value_or(0),
                           .encoded = Encoded(row, text)});
        }
      });
    }
    return moved;
  }

  model::Row Finish(const PendingRow& pending) {
    if (!pending.encoded.empty()) return model::DecodeRow(pending.encoded);
    model::Row row = model::Apply(*pending.change, nullptr, edit_.namespaces);
    if (row.page_namespace_historical && !row.page_namespace_is_content_historical) {
      const std::scoped_lock lock(mutex_);
      if (!edit_.unknown_namespaces.contains(pending.wiki)) {
        edit_.unknown_namespaces.emplace(pending.wiki);
      }
    }
    // Only a row that a reconcile has taken out and claimed again comes with a stamp.
    if (row.row_update_dt) {
      const model::Row before = model::DecodeRow(pending.change->claim->row);
      if (model::SameValues(row, before)) return before;
    }
    row.row_update_dt = edit_.stamp;
    return row;
  }

  Edit& edit_;
  const Runtime& runtime_;
  std::span<const WikiSource> sources_;
  iceberg::Projection all_columns_{edit_.rows.table().metadata(),
                                   edit_.rows.table().metadata().schema()};
  // One of each for each source.
  std::vector<WikiBatch> batches_;
  std::vector<model::Plan> plans_;
  std::vector<std::vector<PendingRow>> pending_;

  std::mutex mutex_;
  std::vector<WantedRow> wanted_;
  IndexUpdate removals_;
};

}  // namespace

Edit::Edit(const HistoryTable& table, PageIndex& index, const Runtime& runtime)
    : base(table),
      index(index),
      runtime(runtime),
      rows(table.rows, table.rows.metadata().HeadId(), runtime),
      companion(*table.companion, CompanionBase(table), runtime),
      ledger(table.ledger) {}

void Edit::Apply(std::span<const WikiSource> sources) { Step(*this, sources).Run(); }

void Edit::FinishFiles() {
  // Iceberg's default, for a table that does not say, is copy-on-write.
  const auto mode = iceberg::TextProperty(base.rows.metadata().properties, "write.merge.mode");
  if (LowerCase(mode.value_or("")) == "merge-on-read") return;
  std::vector<iceberg::ScanTask> files = rows.Files();
  std::erase_if(files, [](const iceberg::ScanTask& task) { return task.deletes.empty(); });
  runtime.reporter->Stage("Copying patched files", std::ssize(files));
  ParallelFor(runtime.threads, files.size(), [&](std::size_t i) {
    RewriteFile(rows, files[i], [](const model::Row&) { return false; });
    runtime.reporter->Advance(1);
  });
}

}  // namespace mwhist::store
