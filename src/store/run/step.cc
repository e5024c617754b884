#include "store/run/step.h"

#include <algorithm>
#include <atomic>
#include <numeric>
#include <ranges>

#include "base/parallel.h"
#include "base/prefetch.h"
#include "model/row_codec.h"
#include "model/state_rules.h"
#include "store/run/fetch.h"
#include "store/run/staged_state.h"
#include "store/table/companion.h"
#include "store/table/file_difference.h"
#include "store/table/row_files.h"

namespace mwhist::store {
namespace {

// Few enough for the rows to stay in the core's cache while each column takes its turn.
constexpr std::size_t kRowsEditedAtOnce = 1024;
// Its Change, its log entry, its place in the fetch and among the pending rows, and its row,
// encoded.
constexpr std::int64_t kBytesPerPatch = 800;
constexpr std::int64_t kLargeStepBytes = 256 << 20;
constexpr std::size_t kManyMovedRows = 25'000;
constexpr std::int64_t kAbsorbingRowGroupBytes = 4 << 20;

using Form = PendingRow::Form;

// The index knows no files, and of all that patches change only a revision's page and whether it
// is reverted.
bool IsNewsToIndex(const model::Change& change) {
  return change.candidate != nullptr || change.patch.reverts || change.patch.placement;
}

std::int64_t SequenceOf(const model::Change& change) {
  return change.key.is_revision() ? change.key.low : change.candidate->summary.parent_id;
}

std::string_view Encoded(const model::Row& row, Arena& text) {
  std::string bytes;
  model::EncodeRow(row, bytes);
  return text.Keep(bytes);
}

// Rows are written in another order than they arrived in, so each is two cache misses away. Taken
// a link at a time for many rows, the misses overlap.
void PrefetchRows(std::span<const PendingRow* const> rows) {
  const auto touch = [](std::string_view bytes) { Prefetch(bytes.begin(), bytes.size()); };
  for (const PendingRow* row : rows) touch(row->encoded);
  for (const PendingRow* row : rows) {
    if (row->form == Form::kAddition) touch(model::RowOfAddition(row->encoded));
  }
}

}  // namespace

Step::Step(StagedRun& staged, std::span<const std::string_view> wikis)
    : staged_(staged),
      runtime_(staged.runtime),
      shares_(staged.runtime),
      wikis_(wikis),
      all_columns_(staged.rows.table().metadata()),
      batch_texts_(wikis.size()),
      plans_(wikis.size()),
      pending_(wikis.size()),
      state_(staged.runtime) {
  CompleteState(staged);
  Assert(std::ranges::adjacent_find(wikis, std::greater_equal()) == wikis.end(),
         "a step's wikis ascend");
}

void Step::Plan(std::span<const WikiSource> sources, PatchQueue& patches) {
  Assert(bytes_ == 0 && std::ranges::equal(sources, wikis_, {}, &WikiSource::wiki),
         "an empty step is planned with a source for each wiki");
  for (const WikiSource& source : sources) bytes_ += source.bytes;
  runtime_.reporter->Stage("Applying the rules", bytes_);
  ReleaseIfLarge();
  std::vector<std::size_t> largest_first(sources.size());
  std::ranges::iota(largest_first, 0);
  std::ranges::sort(largest_first, std::greater(), [&](std::size_t i) { return sources[i].bytes; });
  ParallelFor(shares_.workers, sources.size(), [&](std::size_t task) {
    const std::size_t i = largest_first[task];
    WikiBatch batch = sources[i].load();
    const std::unique_ptr<model::WikiPast> past = staged_.index.PastOf(wikis_[i]);
    model::Plan plan =
        model::PlanWiki(batch.candidates, batch.entries,
                        {.past = *past,
                         .has_baseline = staged_.ledger.BaselineOf(wikis_[i]).has_value(),
                         .on_patch = [&](const model::Change& change) { patches.Add(i, change); },
                         .sort_space = shares_.history_sort});
    batch.entries = std::vector<model::LogEntry>();
    Keep(i, std::move(plan));
    batch_texts_[i] = std::exchange(batch, {}).text;
    SortPendingRows(pending_[i]);
    runtime_.reporter->Advance(sources[i].bytes);
  });
  for (const std::vector<PendingRow>& added : pending_) staged_.counts.added += std::ssize(added);
}

// Nearly all changes add a row. Packed, they need neither their Change nor their candidate, which
// are most of what planning a wiki takes.
void Step::Keep(std::size_t wiki, model::Plan plan) {
  std::deque<model::Change> changes = std::exchange(plan.changes, {});
  // With room for the usual share of patched rows.
  pending_[wiki].reserve(changes.size() + (changes.size() / 8));
  std::string packed;
  for (; !changes.empty(); changes.pop_front()) {
    model::Change& change = changes.front();
    if (change.stored) {
      if (change.candidate != nullptr) {
        change.candidate = &plan.candidates.emplace_back(*change.candidate);
      }
      plan.changes.push_back(change);
      continue;
    }
    packed.clear();
    model::PackAddition(change, packed);
    pending_[wiki].push_back({wikis_[wiki],
                              {change.page_id(), change.candidate->summary.time},
                              SequenceOf(change),
                              change.key.high,
                              plan.text.Keep(packed),
                              Form::kAddition});
  }
  plans_[wiki] = std::move(plan);
}

// A small step would take longer to get the memory back than freeing it is worth.
void Step::ReleaseIfLarge() const {
  if (bytes_ >= kLargeStepBytes) ReleaseFreedMemory();
}

void Step::TakePatches(PatchQueue& patches) {
  while (bytes_ < shares_.step && !patches.empty()) {
    const auto [wiki, change] = patches.Take(patch_text_);
    plans_.at(wiki).changes.push_back(change);
    if (const std::optional<model::LogEntry> entry = LogEntryOf(change))
      plans_[wiki].log.push_back(*entry);
    bytes_ += kBytesPerPatch;
    // Tags are held as the patch's and as the row's.
    if (const auto& tags = change.patch.tags) bytes_ += 2 * std::ssize(tags->tags.packed());
  }
}

void Step::Write() {
  ReviseStoredRows();
  IndexUpdate additions = staged_.index.NewUpdate();
  WriteFiles(additions);
  runtime_.reporter->Stage("Updating the revision index", 0);
  pending_.clear();
  batch_texts_.clear();
  plans_.clear();
  staged_.index.Apply(additions);
  state_.Apply(staged_.state[kPages], staged_.state[kUsers], staged_.index, staged_.namespaces,
               {staged_.folds, staged_.CopiesOnWrite()});
}

void Step::ReviseStoredRows() {
  std::vector<WantedRow> wanted;
  for (const auto& [wiki, plan] : std::views::zip(wikis_, plans_)) {
    for (const model::Change& change : plan.changes) {
      if (change.stored) wanted.push_back({wiki, &change});
    }
  }
  IndexUpdate removals = staged_.index.NewUpdate();
  FetchAndDelete(staged_.rows, wanted, [&](std::size_t index, const model::Row& stored) {
    const auto& [wiki, change] = wanted[index];
    model::Row row = model::Apply(*change, &stored, staged_.namespaces);
    row.row_update_dt = staged_.stamp;
    const auto i =
        static_cast<std::size_t>(std::ranges::lower_bound(wikis_, wiki) - wikis_.begin());
    if (change->removes || change->candidate != nullptr) state_.Retract(stored);
    if (const model::CandidateRow* winner = change->candidate) {
      const StateUpdate::News news = {&row, PageOfCandidate(*winner)};
      state_.Add({&news, 1});
    } else if (!change->removes) {
      state_.Patch(stored, row);
    }

    const std::scoped_lock lock(mutex_);
    Arena& text = plans_[i].text;
    if (const auto entry = LogEntryOf(*change, stored, text)) plans_[i].log.push_back(*entry);
    if (!change->removes && model::SameValues(row, stored)) return false;
    if (change->removes || change->candidate != nullptr || row.page_id != stored.page_id) {
      removals.RemoveRows({&stored, 1});
    }
    // A copy of the table matches page and user rows on their ids, and would keep the old one.
    if (change->removes ||
        (!change->key.is_revision() && SubjectIdOf(row) != SubjectIdOf(stored))) {
      staged_.ledger.removed_at[std::string(wiki)] = staged_.stamp;
    }
    if (change->removes) {
      ++staged_.counts.removed;
      return true;
    }
    pending_[i].push_back({wiki,
                           {row.page_id, *row.event_timestamp},
                           SequenceOf(*change),
                           change->key.high,
                           Encoded(row, text),
                           IsNewsToIndex(*change) ? Form::kRevised : Form::kPatched});
    ++staged_.counts.patched;
    return true;
  });
  staged_.index.Apply(removals);
}

void Step::WriteFiles(IndexUpdate& index) {
  ParallelFor(shares_.workers, pending_.size(), [&](std::size_t i) {
    // Those that were added are in order, and the few that were patched follow them.
    const auto patched = std::ranges::partition_point(
        pending_[i], [](const PendingRow& row) { return row.form == Form::kAddition; });
    std::sort(patched, pending_[i].end());
    std::inplace_merge(pending_[i].begin(), patched, pending_[i].end());
  });
  std::vector<PlannedFile> files = PlanFiles(pending_, staged_.rows, staged_.folds);
  std::int64_t rows = 0;
  for (const PlannedFile& file : files) rows += std::ssize(file.rows);
  runtime_.reporter->Stage("Writing rows", rows);
  // The log comes first, so that the rows' index entries can take its place in memory.
  constexpr std::size_t kLogTasks = 2;
  std::vector<WikiLogEntries> log;
  for (const auto& [wiki, plan] : std::views::zip(wikis_, plans_)) log.push_back({wiki, plan.log});
  std::atomic<std::size_t> log_tasks_left = kLogTasks;
  ParallelFor(shares_.workers, kLogTasks + files.size(), [&](std::size_t task) {
    if (task >= kLogTasks) return WriteFile(files[task - kLogTasks], index);
    task == 0 ? WriteLog(log) : index.AddWholeLog(log);
    if (--log_tasks_left > 0) return;
    for (model::Plan& plan : plans_) plan.log = std::vector<model::LogEntry>();
    ReleaseIfLarge();
  });
}

void Step::WriteLog(std::span<const WikiLogEntries> log) {
  LogWriter writer(staged_.companion);
  for (const WikiLogEntries& entries : log) writer.Write(entries);
  writer.Close();
}

void Step::WriteFile(PlannedFile& file, IndexUpdate& index) {
  Arena text;
  const std::vector<PendingRow> moved = ReadAbsorbed(file, text);
  for (const PendingRow& row : moved) file.rows.push_back(&row);
  if (!moved.empty()) {
    std::ranges::stable_sort(file.rows, [](const auto* a, const auto* b) { return *a < *b; });
  }

  RowWriter writer(staged_.rows, true);
  // Or else absorbing would set the peak memory of a process that commits small batches.
  if (moved.size() >= kManyMovedRows) {
    ReleaseFreedMemory();
    writer.LimitRowGroups(kAbsorbingRowGroupBytes);
  }
  std::vector<model::Row> rows;
  rows.reserve(std::min(file.rows.size(), kRowsEditedAtOnce));  // The news points into it.
  std::vector<StateUpdate::News> news;
  for (const auto some : file.rows | std::views::chunk(kRowsEditedAtOnce)) {
    ThrowIfStopRequested();
    rows.clear();
    PrefetchRows(some);
    news.clear();
    for (const PendingRow* pending : some) {
      rows.push_back(Finish(*pending));
      if (pending->form != Form::kAddition) continue;
      news.push_back({&rows.back(), model::PageOfAddition(pending->encoded)});
    }
    state_.Add(news);
    writer.Write(rows);
    runtime_.reporter->Advance(std::ssize(rows));
    std::erase_if(rows, [&](const model::Row& row) {
      return some[&row - rows.data()]->form < Form::kRevised;
    });
    index.AddRows(rows);
  }
  writer.Close();
  for (const iceberg::ScanTask& task : file.absorbed) staged_.rows.Remove(task);
}

std::vector<PendingRow> Step::ReadAbsorbed(const PlannedFile& file, Arena& text) const {
  const iceberg::Table& table = staged_.rows.table();
  std::vector<PendingRow> moved;
  moved.reserve(RowsIn(file.absorbed));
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

model::Row Step::Finish(const PendingRow& pending) {
  if (pending.form != Form::kAddition) return model::DecodeRow(pending.encoded);
  model::Row row = model::ApplyAddition(pending.encoded, staged_.namespaces);
  if (row.page_namespace_historical && !row.page_namespace_is_content_historical) {
    const std::scoped_lock lock(mutex_);
    if (!staged_.unknown_namespaces.contains(pending.wiki)) {
      staged_.unknown_namespaces.emplace(pending.wiki);
    }
  }
  // Only a row that a reconcile has taken out and put back comes with a stamp.
  if (row.row_update_dt) {
    const model::Row before = model::DecodeRow(model::RowOfAddition(pending.encoded));
    if (model::SameValues(row, before)) return before;
  }
  row.row_update_dt = staged_.stamp;
  return row;
}

}  // namespace mwhist::store
