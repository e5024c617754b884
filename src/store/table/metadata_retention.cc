#include "store/table/metadata_retention.h"

#include "store/table/companion.h"
#include "store/table/companion_pins.h"
#include "store/table/layout.h"

namespace mwhist::store {
namespace {

// `release` returns how many pins it has removed.
void CommitReleases(iceberg::Table& table, const Runtime& runtime,
                    const std::function<int(iceberg::Transaction&)>& release) {
  RetryOnConflict(table, [&] {
    iceberg::Transaction transaction(table, runtime);
    return release(transaction) == 0 || transaction.Commit() == iceberg::CommitOutcome::kDone;
  });
}

}  // namespace

std::optional<iceberg::Table> LoadCompanion(const iceberg::Table& table) {
  if (!IsHistoryTable(table)) return std::nullopt;
  return iceberg::Table::Load(table.catalog(), CompanionName(table.name()));
}

std::optional<iceberg::Table> LoadAlignedState(const iceberg::Table& history, StateKind kind,
                                               const Runtime& runtime) {
  const std::optional<iceberg::Table> companion = LoadCompanion(history);
  std::optional<iceberg::Table> state = companion ? LoadState(history, kind) : std::nullopt;
  if (!companion || !state) return std::nullopt;
  const auto ledger =
      CompanionSnapshotOf(history.metadata(), history.metadata().HeadId(), &companion->metadata());
  AlignState(*state, NamedState(companion, ledger, kind), runtime);
  return state;
}

std::optional<iceberg::TableName> OwnerOf(const iceberg::Table& table) {
  return iceberg::TextProperty(table.metadata().properties, kOwnerProperty)
      .transform(iceberg::TableName::Parse);
}

void ReleaseCompanionSnapshots(const iceberg::Table& history, iceberg::Table& companion,
                               const Runtime& runtime) {
  CommitReleases(companion, runtime, [&](iceberg::Transaction& transaction) {
    return ReleasePins(transaction, history.metadata());
  });
}

void ReleaseStateSnapshots(const iceberg::Table& companion, iceberg::Table& state, StateKind kind,
                           const Runtime& runtime) {
  CommitReleases(state, runtime, [&](iceberg::Transaction& transaction) {
    return ReleaseStatePins(transaction, kind, companion.metadata());
  });
}

void KeepFewMetadataFiles(iceberg::Transaction& transaction) {
  constexpr std::string_view kDeletes = "write.metadata.delete-after-commit.enabled";
  constexpr std::string_view kKept = "write.metadata.previous-versions-max";
  const iceberg::Properties& chosen = transaction.metadata().properties;
  if (chosen.contains(kDeletes)) return;
  transaction.SetProperty(kDeletes, "true");
  if (!chosen.contains(kKept)) transaction.SetProperty(kKept, "20");
}

}  // namespace mwhist::store
