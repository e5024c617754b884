#pragma once

// The two state tables, and which of their snapshots belong to a snapshot of the history table.
//
// The summary of each snapshot of the companion names them, so they go wherever the ledger does. A
// tag keeps each from expiring for as long as the companion has a snapshot that names it.

#include <array>
#include <concepts>
#include <cstdint>
#include <optional>
#include <string_view>

#include "iceberg/table/transaction.h"
#include "model/state.h"

namespace mwhist::store {

// Indexes a PerState.
enum StateKind : std::uint8_t { kPages, kUsers };
inline constexpr std::array kStateKinds = {kPages, kUsers};
template <typename T>
using PerState = std::array<T, kStateKinds.size()>;

template <typename Record>
inline constexpr StateKind kKindOf = std::same_as<Record, model::PageRow> ? kPages : kUsers;

// `<table>_pages` or `<table>_users`.
iceberg::TableName StateName(const iceberg::TableName& history, StateKind kind);
// Its first two columns are the key, and the sort order.
const iceberg::Schema& StateSchema(StateKind kind);

// Creates it if there is none. Throws if another table has its name, or its columns were changed.
iceberg::Table OpenOrCreateState(const iceberg::Table& history, StateKind kind,
                                 const Runtime& runtime);
// Nothing if there is none, or the table of that name is not one.
std::optional<iceberg::Table> LoadState(const iceberg::Table& history, StateKind kind);

// Unset if that snapshot of the companion is from before the table had state.
std::optional<iceberg::SnapshotId> NamedState(const std::optional<iceberg::Table>& companion,
                                              std::optional<iceberg::SnapshotId> snapshot,
                                              StateKind kind);
void NameState(iceberg::Properties& companion_summary, StateKind kind, iceberg::SnapshotId state);

// The snapshot to read and to build on: the named one, or what compaction has made of it. Unset if
// the table lacks it.
std::optional<iceberg::SnapshotId> BestOf(const iceberg::Table& state,
                                          std::optional<iceberg::SnapshotId> named);

void PinState(iceberg::Transaction& state, iceberg::SnapshotId snapshot);
// Removes the pins that no snapshot of the companion needs, and returns how many.
int ReleaseStatePins(iceberg::Transaction& state, StateKind kind,
                     const iceberg::TableMetadata& companion);

// Takes the table's `main` back to the named snapshot, if a rollback or a failed run has left it
// elsewhere; or records that it is a compaction of that. Requires the history table's writer slot.
void AlignState(iceberg::Table& state, std::optional<iceberg::SnapshotId> named,
                const Runtime& runtime);

}  // namespace mwhist::store
