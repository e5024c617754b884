#include "store/index/index_sync.h"

#include <algorithm>
#include <mutex>
#include <ranges>

#include "base/parallel.h"
#include "iceberg/parquet/position_deletes.h"
#include "iceberg/table/scan.h"
#include "store/table/companion.h"
#include "store/table/file_difference.h"
#include "store/table/layout.h"
#include "store/table/row_files.h"

namespace mwhist::store {
namespace {

using iceberg::ScanTask;
using iceberg::SnapshotId;

// False if it has expired.
bool CanRead(const iceberg::Table& table, std::optional<SnapshotId> snapshot) {
  return !snapshot || table.metadata().FindSnapshot(*snapshot) != nullptr;
}

// Adds the first of the rows that has a key which the index holds, if any has.
void FindKnownKey(const RevisionIndex& index, std::span<const model::Row> rows,
                  IndexUpdate::RepeatedKeys& known) {
  for (const auto of_wiki : rows | std::views::chunk_by(model::SameWiki)) {
    const std::string wiki(of_wiki.front().wiki_id.value_or(""));
    std::vector<model::Key> keys;
    for (const model::Row& row : of_wiki) {
      if (const std::optional<model::Key> key = model::KeyOf(row)) keys.push_back(*key);
    }
    std::ranges::sort(keys);
    const std::unique_ptr<model::WikiPast> past = index.PastOf(wiki);
    for (const model::Key key : keys) {
      if (past->Find(key)) return known[wiki].push_back(key);
    }
  }
}

IndexUpdate::RepeatedKeys CatchUpRows(RevisionIndex& index, const iceberg::Table& table,
                                      const Runtime& runtime) {
  const std::optional<SnapshotId> from = index.position().rows;
  const std::optional<SnapshotId> to = table.metadata().HeadId();
  if (HasSameRows(table.metadata(), from, to)) return {};

  const std::vector<ScanTask> files = Scan(table, to, {}, runtime.threads);
  FileDifference difference;
  if (CanRead(table, from)) difference = Compare(Scan(table, from, {}, runtime.threads), files);
  const bool may_remove_rows = !difference.removed.empty() || !difference.changed.empty();
  const bool rebuilds = !CanRead(table, from) || (index.has_repeated_keys() && may_remove_rows) ||
                        RowsIn(difference.removed) + RowsIn(difference.added) >= RowsIn(files);
  if (rebuilds) {
    index.ForgetRows();
    difference = {.added = files};
  }

  runtime.reporter->Stage("Updating the revision index",
                          RowsIn(difference.removed) + RowsIn(difference.added));
  const auto columns = ColumnsOf(table, IndexedColumns());
  IndexUpdate removals = index.NewUpdate();
  // Reads what one side has and the other lacks.
  const auto read = [&](const std::vector<ScanTask>& whole, bool after, const RowsVisitor& visit) {
    ParallelFor(runtime.threads, whole.size(), [&](std::size_t i) {
      ReadRows(table.storage(), whole[i], columns, visit);
      runtime.reporter->Advance(whole[i].file->rows);
    });
    ParallelFor(runtime.threads, difference.changed.size(), [&](std::size_t i) {
      const auto& [old_task, new_task] = difference.changed[i];
      std::vector<std::int64_t> positions;
      std::ranges::set_difference(
          ReadDeletedPositions(table.storage(), after ? old_task : new_task),
          ReadDeletedPositions(table.storage(), after ? new_task : old_task),
          std::back_inserter(positions));
      ReadRowsAt(table.storage(), *new_task.file, columns, positions, visit);
    });
  };
  read(difference.removed, false, [&](auto rows) { removals.RemoveRows(rows); });
  index.Apply(removals);
  IndexUpdate additions = index.NewUpdate();
  IndexUpdate::RepeatedKeys repeated;
  std::mutex mutex;
  read(difference.added, true, [&](std::span<const model::Row> rows) {
    additions.AddRows(rows);
    if (rebuilds) return;
    IndexUpdate::RepeatedKeys known;
    FindKnownKey(index, rows, known);
    const std::scoped_lock lock(mutex);
    repeated.merge(known);
  });
  index.Apply(additions);
  repeated.merge(additions.Finish());
  if (!repeated.empty()) index.MarkRepeatedKeys();
  return repeated;
}

void CatchUpLog(RevisionIndex& index, const HistoryTable& table, const Runtime& runtime) {
  const std::optional<SnapshotId> from = index.position().log;
  if (from == table.companion_snapshot) return;
  if (!table.companion) return index.ForgetLog();

  const iceberg::Table& companion = *table.companion;
  const std::vector<ScanTask> files = LogFiles(Scan(companion, table.companion_snapshot));
  FileDifference difference;
  if (CanRead(companion, from)) difference = Compare(LogFiles(Scan(companion, from)), files);
  if (!CanRead(companion, from) || !difference.removed.empty() || !difference.changed.empty()) {
    index.ForgetLog();
    difference = {.added = files};
  }
  runtime.reporter->Stage("Indexing the patch log", RowsIn(difference.added));
  IndexUpdate update = index.NewUpdate();
  ParallelFor(runtime.threads, difference.added.size(), [&](std::size_t i) {
    ReadLog(companion, difference.added[i], [&](const WikiLogEntries& entries) {
      update.AddLogEntries(entries.wiki, entries.entries);
    });
    runtime.reporter->Advance(difference.added[i].file->rows);
  });
  index.Apply(update);
}

}  // namespace

RevisionIndex::Position PositionOf(const HistoryTable& table) {
  return {.rows = table.rows.metadata().HeadId(), .log = table.companion_snapshot};
}

IndexUpdate::RepeatedKeys CatchUp(RevisionIndex& index, const HistoryTable& table,
                                  const Runtime& runtime) {
  try {
    CatchUpLog(index, table, runtime);
    return CatchUpRows(index, table.rows, runtime);
  } catch (const Error& error) {
    if (!error.IsDataLoss() || index.position() == RevisionIndex::Position()) throw;
    // After a rollback, the snapshot that the index reflects may be the one with a damaged file.
    throw IndexDamaged(error.what());
  }
}

}  // namespace mwhist::store
