#pragma once

// Which snapshot of the companion belongs to which snapshot of the history table.
//
// A run names it three times, because other engines erase some of them: in its snapshot's summary
// (lost to expiry), in the table's properties (not taken back by a rollback), and in a tag on the
// companion, which also keeps that snapshot from expiring.

#include <optional>
#include <string_view>

#include "iceberg/table/transaction.h"

namespace mwhist::store {

inline constexpr std::string_view kCompanionSnapshotKey = "mwhist.companion-snapshot-id";

// For any snapshot of the history table, another engine's too. Nothing if no run came before it.
std::optional<iceberg::SnapshotId> CompanionSnapshotOf(const iceberg::TableMetadata& history,
                                                       std::optional<iceberg::SnapshotId> snapshot,
                                                       const iceberg::TableMetadata* companion);
// The same for a snapshot that the user has chosen. Throws if the companion no longer has that.
std::optional<iceberg::SnapshotId> KeptCompanionSnapshotOf(
    const iceberg::Table& history, iceberg::SnapshotId snapshot,
    const std::optional<iceberg::Table>& companion);

// The one that the table's properties name: that of mwhist's last commit.
std::optional<iceberg::SnapshotId> LastCompanionSnapshot(const iceberg::TableMetadata& history);
void NameInProperties(iceberg::Transaction& history, std::optional<iceberg::SnapshotId> companion);

// Tags the companion's snapshot as the one of that snapshot of the history table.
void Pin(iceberg::Transaction& companion, iceberg::SnapshotId snapshot,
         const iceberg::Snapshot& of_history);

// Removes the pins that no snapshot of the history table needs, such as a crashed run's. Returns
// how many. Requires the writer slot.
int ReleasePins(iceberg::Transaction& companion, const iceberg::TableMetadata& history);

}  // namespace mwhist::store
