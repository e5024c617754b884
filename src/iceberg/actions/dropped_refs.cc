#include "iceberg/actions/dropped_refs.h"

#include <ranges>

#include "iceberg/spec/metadata_json.h"
#include "iceberg/table/scan.h"
#include "iceberg/table/transaction.h"

namespace mwhist::iceberg {
namespace {

using Refs = decltype(TableMetadata::refs);

Refs FindDropped(const Table& before, const Table& after) {
  Refs dropped;
  for (const MetadataLogEntry& entry : std::views::reverse(after.metadata().metadata_log)) {
    if (entry.path == before.metadata_path()) break;
    const TableMetadata between = ParseTableMetadata(after.storage().ReadAll(entry.path));
    for (const auto& [name, ref] : between.refs) {
      if (before.metadata().HeadId(name) != ref.snapshot_id && !after.metadata().HeadId(name) &&
          before.metadata().FindSnapshot(ref.snapshot_id) != nullptr &&
          after.metadata().FindSnapshot(ref.snapshot_id) == nullptr) {
        dropped.try_emplace(name, ref);
      }
    }
  }
  return dropped;
}

// Servers refuse the old snapshot itself, whose sequence number is past.
SnapshotChange CopyOf(const Table& table, SnapshotId id, int threads) {
  const Snapshot& snapshot = table.metadata().snapshot(id);
  LiveFiles files = ListLiveFiles(table, id, threads);
  files.data.append_range(files.deletes);
  return {.branch = "",
          .added = std::move(files.data),
          .summary = snapshot.summary,
          .schema_id = snapshot.schema_id};
}

}  // namespace

bool RestoreDroppedRefs(const Table& before, Table& table, const Runtime& runtime) {
  const Refs dropped = FindDropped(before, table);
  if (dropped.empty()) return false;
  try {
    RetryOnConflict(table, [&] {
      Transaction transaction(table, runtime);
      for (auto [name, ref] : dropped) {
        if (table.metadata().HeadId(name)) continue;
        ref.snapshot_id = transaction.AddSnapshot(CopyOf(before, ref.snapshot_id, runtime.threads));
        transaction.AddRef(name, ref);
      }
      return transaction.Commit() == CommitOutcome::kDone;
    });
  } catch (const Error& error) {
    throw error.Prefixed(
        fmt::format("`{}` was made while its snapshot was expiring. Its files are there until "
                    "remove-orphan-files runs, but it was not restored",
                    dropped.begin()->first));
  }
  for (const std::string& name : dropped | std::views::keys) {
    runtime.reporter->Warn(fmt::format(
        "`{}` was made while its snapshot was expiring; it now names a copy of that", name));
  }
  return true;
}

}  // namespace mwhist::iceberg
