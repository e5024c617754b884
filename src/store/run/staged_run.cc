#include "store/run/staged_run.h"

#include <algorithm>
#include <ranges>

#include "base/parallel.h"
#include "base/text.h"
#include "store/run/step.h"
#include "store/table/file_difference.h"
#include "store/table/row_files.h"

namespace mwhist::store {
namespace {

// A candidate or a log entry, its place in the rules' order, and its entry in the patch log.
constexpr std::int64_t kBytesPerStatement = 144;
// A Change, and its places among its page's news and among the pending rows.
constexpr std::int64_t kBytesPerChange = 512;

// Maintenance may have compacted the companion since the last run. Its work is worth keeping.
std::optional<iceberg::SnapshotId> CompanionBase(const HistoryTable& table) {
  const iceberg::TableMetadata& companion = table.companion->metadata();
  return HasSameRows(companion, table.companion_snapshot, companion.HeadId())
             ? companion.HeadId()
             : table.companion_snapshot;
}

std::optional<iceberg::SnapshotId> StateBase(const HistoryTable& table, StateKind kind) {
  return BestOf(table.state[kind].value(), table.StateSnapshot(kind));
}

PendingSnapshot PendingState(const StagedRun& staged, StateKind kind) {
  return {staged.base.state[kind].value(), StateBase(staged.base, kind), staged.runtime};
}

void WriteRemaining(PatchQueue& patches, StagedRun& staged,
                    std::span<const std::string_view> wikis) {
  for (ReleaseFreedMemory(); !patches.empty(); ReleaseFreedMemory()) {
    Step step(staged, wikis);
    step.TakePatches(patches);
    step.Write();
  }
}

}  // namespace

std::int64_t StepBytes(const model::CandidateRow& candidate) {
  // It is matched with events, and logged whole.
  if (candidate.origin.reading == model::Reading::kPageOrUser) return 3 * kBytesPerChange;
  return kBytesPerStatement + kBytesPerChange;
}

std::int64_t StepBytes(const model::LogEntry& entry) {
  return kBytesPerStatement + (entry.kind == model::LogEntryKind::kTags ? 0 : kBytesPerChange);
}

StagedRun::StagedRun(const HistoryTable& table, RevisionIndex& index, const Runtime& runtime)
    : base(table),
      index(index),
      runtime(runtime),
      rows(table.rows, table.rows.metadata().HeadId(), runtime),
      companion(*table.companion, CompanionBase(table), runtime),
      has_state{StateBase(table, kPages).has_value(), StateBase(table, kUsers).has_value()},
      state{PendingState(*this, kPages), PendingState(*this, kUsers)},
      ledger(table.ledger) {}

void StagedRun::Apply(std::span<const WikiSource> sources) {
  const std::vector wikis(std::from_range, sources | std::views::transform(&WikiSource::wiki));
  PatchQueue patches(MemoryShares(runtime).sort);
  {
    Step step(*this, wikis);
    step.Plan(sources, patches);
    step.TakePatches(patches);
    step.Write();
  }
  WriteRemaining(patches, *this, wikis);
}

// Such log entries add no row and change none that the index describes, so no plan depends on
// whether an earlier one's patches are written.
void StagedRun::ApplyRevisionEntries(std::string_view wiki,
                                     const std::function<WikiBatch()>& next) {
  PatchQueue patches(MemoryShares(runtime).sort);
  for (WikiBatch batch = next(); !batch.empty(); batch = next()) {
    Assert(batch.candidates.empty() && std::ranges::all_of(batch.entries, &model::Key::is_revision,
                                                           &model::LogEntry::subject),
           "only statements about revisions are applied together");
    const WikiSource source = {wiki, std::ssize(batch.entries), [&] { return std::move(batch); }};
    Step step(*this, {&wiki, 1});
    step.Plan({&source, 1}, patches);
    step.Write();
    ReleaseFreedMemory();
  }
  WriteRemaining(patches, *this, {&wiki, 1});
}

bool StagedRun::CopiesOnWrite() const {
  // Iceberg's default, for a table that does not say, is copy-on-write.
  const auto mode = iceberg::TextProperty(base.rows.metadata().properties, "write.merge.mode");
  return LowerCase(mode.value_or("")) != "merge-on-read";
}

void StagedRun::FinishFiles() {
  if (!CopiesOnWrite()) return;
  std::vector<iceberg::ScanTask> files = rows.Files();
  std::erase_if(files, [](const iceberg::ScanTask& task) { return task.deletes.empty(); });
  const auto copy = [&](const auto& file) { RewriteFile(rows, file, [](auto&) { return false; }); };
  RunStage("Copying patched files", files, runtime, copy, MemoryShares(runtime).workers);
}

}  // namespace mwhist::store
