#include "store/table/metadata_retention.h"

#include "store/table/companion.h"
#include "store/table/companion_pins.h"
#include "store/table/layout.h"

namespace mwhist::store {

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
  RetryOnConflict(companion, [&] {
    iceberg::Transaction transaction(companion, runtime);
    return ReleasePins(transaction, history.metadata()) == 0 ||
           transaction.Commit() == iceberg::CommitOutcome::kDone;
  });
}

void ReleaseStateSnapshots(const iceberg::Table& companion, iceberg::Table& state, StateKind kind,
                           const Runtime& runtime) {
  RetryOnConflict(state, [&] {
    iceberg::Transaction transaction(state, runtime);
    return ReleaseStatePins(transaction, kind, companion.metadata()) == 0 ||
           transaction.Commit() == iceberg::CommitOutcome::kDone;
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
