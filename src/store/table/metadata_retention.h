#pragma once

// What maintenance must know of a history table.

#include <optional>

#include "iceberg/table/transaction.h"
#include "store/table/state_tables.h"

namespace mwhist::store {

// Nothing unless it is a history table that has one.
std::optional<iceberg::Table> LoadCompanion(const iceberg::Table& table);

// The state table, if there is one, after AlignState to the history table's `main`.
std::optional<iceberg::Table> LoadAlignedState(const iceberg::Table& history, StateKind kind,
                                               const Runtime& runtime);

// The history table whose writer slot guards this one, if it is a companion or a state table.
std::optional<iceberg::TableName> OwnerOf(const iceberg::Table& table);

// Lets the companion's snapshots that no snapshot of `history` needs expire. Requires the history
// table's writer slot.
void ReleaseCompanionSnapshots(const iceberg::Table& history, iceberg::Table& companion,
                               const Runtime& runtime);

// The same for a state table, whose snapshots the companion's need.
void ReleaseStateSnapshots(const iceberg::Table& companion, iceberg::Table& state, StateKind kind,
                           const Runtime& runtime);

// Each commit writes a metadata file that lists every snapshot, so keeping them all takes space
// that grows with the square of the runs. This has old ones deleted, unless the owner has chosen.
void KeepFewMetadataFiles(iceberg::Transaction& transaction);

}  // namespace mwhist::store
