#include "load/follow/batch_maintenance.h"

#include <bit>
#include <ranges>

#include "iceberg/actions/expire_snapshots.h"
#include "store/table/companion.h"
#include "store/table/metadata_retention.h"

namespace mwhist::load {
namespace {

constexpr std::size_t kFilesToFold = 8;
constexpr std::int64_t kMostFoldedEntries = 100'000;
constexpr int kBatchesBetweenExpiries = 20;

void ExpireOwnSnapshots(iceberg::Table& table, int kept, const Runtime& runtime) {
  const iceberg::TableMetadata& metadata = table.metadata();
  std::set<iceberg::SnapshotId> named;
  for (const auto& [name, ref] : metadata.refs) named.insert(ref.snapshot_id);
  std::map<std::int64_t, iceberg::SnapshotId, std::greater<>> newest_first;
  for (const iceberg::Snapshot& snapshot : metadata.snapshots) {
    const auto job = iceberg::TextProperty(snapshot.summary, "mwhist.job");
    if (job != kFollowJob && job != kApiJob) continue;
    newest_first[snapshot.sequence_number] = snapshot.id;
  }
  iceberg::ExpiryOptions options;
  for (const auto& [number, id] : newest_first | std::views::drop(kept)) {
    if (!named.contains(id)) options.snapshot_ids.push_back(id);
  }
  if (options.snapshot_ids.empty()) return;
  std::ignore = ExpireSnapshots(table, PlanExpiry(table, options, runtime), runtime);
}

}  // namespace

void FoldPatchLog(store::StagedRun& staged) {
  // Files of like size go together, so a log entry is moved only logarithmically often.
  std::map<int, std::vector<iceberg::ScanTask>> by_size;
  for (iceberg::ScanTask& file : store::LogFiles(staged.companion.Files())) {
    const auto entries = static_cast<std::uint64_t>(file.file->rows);
    if (file.file->rows < kMostFoldedEntries)
      by_size[std::bit_width(entries) / 3].push_back(std::move(file));
  }
  for (const auto& [size, files] : by_size) {
    if (files.size() < kFilesToFold) continue;
    store::LogWriter folded(staged.companion);
    for (const iceberg::ScanTask& file : files) {
      store::ReadLog(staged.companion.table(), file,
                     [&](const store::WikiLogEntries& entries) { folded.Write(entries); });
    }
    folded.Close();
    for (const iceberg::ScanTask& file : files) staged.companion.Remove(file);
    return;
  }
}

void BatchExpiry::AfterBatch(store::HistoryTable& table, const Runtime& runtime) {
  if (batches_to_go_-- > 0) return;
  try {
    table.Refresh();
    ExpireOwnSnapshots(table.rows, kept_, runtime);
    store::ReleaseCompanionSnapshots(table.rows, *table.companion, runtime);
    ExpireOwnSnapshots(*table.companion, kept_, runtime);
    for (const store::StateKind kind : store::kStateKinds) {
      std::optional<iceberg::Table>& state = table.state[kind];
      if (!state) continue;
      state->Refresh();
      store::ReleaseStateSnapshots(*table.companion, *state, kind, runtime);
      ExpireOwnSnapshots(*state, kept_, runtime);
    }
    batches_to_go_ = std::min(kBatchesBetweenExpiries, kept_);
  } catch (const Error& error) {
    if (error.kind() == ErrorKind::kNotYet || error.kind() == ErrorKind::kInterrupted) return;
    runtime.reporter->Warn(fmt::format("old snapshots were not expired: {}", error.what()));
  }
}

}  // namespace mwhist::load
