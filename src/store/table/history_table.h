#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "iceberg/table/table.h"
#include "store/table/ledger.h"
#include "store/table/state_tables.h"

namespace mwhist::store {

// Kept among the table's properties too, where no rollback lowers it.
inline constexpr std::string_view kHighestStampProperty = "mwhist.highest-stamp";

// The highest stamp when rows last changed in a way that their stamps do not show: by a rollback, a
// retention run or another engine.
inline constexpr std::string_view kResetStampProperty = "mwhist.reset-at-stamp";

// A history table as of one commit, with the ledger and patch log that belong to its `main`.
struct HistoryTable {
  iceberg::Table rows;
  // Both are unset before the first run.
  std::optional<iceberg::Table> companion;
  std::optional<iceberg::SnapshotId> companion_snapshot;
  Ledger ledger;
  // Another engine has taken `main` back to before mwhist's last commit.
  bool rolled_back = false;
  // Unset until a writer opens them.
  PerState<std::optional<iceberg::Table>> state;

  // As of that version of the table. Throws as Load does.
  static HistoryTable Of(iceberg::Table rows);
  // Nothing if there is no such table. Throws if it is not a history table that we can read.
  static std::optional<HistoryTable> Load(const std::shared_ptr<iceberg::Catalog>& catalog,
                                          const iceberg::TableName& name);
  // As Load, but throws if there is no such table.
  static HistoryTable Open(const std::shared_ptr<iceberg::Catalog>& catalog,
                           const iceberg::TableName& name);

  // With the ledger that the table had at a snapshot id, tag, branch or time. `rows` stays as it
  // is.
  HistoryTable At(std::string_view snapshot) const;

  // Moves to the catalog's current version.
  void Refresh();

  // Opens or creates the state tables, and takes their `main` to where it belongs. Requires the
  // writer slot.
  void OpenState(const Runtime& runtime);
  // The snapshot of a state table that goes with the ledger. Unset if the table has no state.
  std::optional<iceberg::SnapshotId> StateSnapshot(StateKind kind) const;
  // Whether the wiki's pages and users lack what only its baseline's snapshot could tell.
  bool HasDerivedState(std::string_view wiki) const;

  // As kResetStampProperty, but also if that happened after mwhist's last run.
  std::optional<Timestamp> ResetStamp() const;

  // Empty if there is none of that name.
  std::string Document(std::string_view name) const;
};

}  // namespace mwhist::store
