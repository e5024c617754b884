#pragma once

// The small history on a simulated disk and catalog.

#include <gtest/gtest.h>

#include <algorithm>
#include <mutex>

#include "iceberg/table/scan.h"
#include "model/row_codec.h"
#include "small_history.h"
#include "store/table/companion.h"
#include "store/table/row_files.h"
#include "store/table/state_files.h"
#include "support/simulation.h"

namespace mwhist::load {

// Everything that a reader or a later run can see of the table.
using State = std::vector<std::string>;

struct Warnings : Reporter {
  void Warn(std::string_view message) override {
    const std::scoped_lock lock(mutex);
    text.append(message).append("\n");
  }
  std::mutex mutex;
  std::string text;
};

// A simulated machine, with a real folder for its index.
class Machine {
 public:
  Machine() { workspace.runtime.reporter = &warnings; }
  Machine(const Machine& other, std::uint64_t seed) : world(other.world.Fork(seed)) {
    workspace.runtime.reporter = &warnings;
    CopyIndexFrom(other);
  }

  void CopyIndexFrom(const Machine& other) {
    std::filesystem::remove_all(index_.path());
    std::filesystem::copy(other.index_.path(), index_.path(),
                          std::filesystem::copy_options::recursive);
  }

  std::uint64_t Below(std::uint64_t limit) const { return world.runtime.random() % limit; }
  iceberg::Table Table() const { return iceberg::Table::Open(world.catalog, workspace.table); }

  // Returns whether the run said that it succeeded.
  bool Try(int run) {
    static const testing::SmallHistory history;
    try {
      history.Run(run, workspace);
      return true;
    } catch (const Error& error) {
      last_error = error.what();
      last_cause = error.cause();
      return false;
    }
  }

  // The index is never synced, so a crash may lose or tear any of its files.
  void Recover() {
    if (world.faults.crashed()) {
      std::set<std::filesystem::path> files;
      for (const auto& entry : std::filesystem::recursive_directory_iterator(index_.path())) {
        if (entry.is_regular_file()) files.insert(entry.path());
      }
      const std::uint64_t fate = Below(4);
      for (const std::filesystem::path& file : files) {
        const std::uintmax_t bytes = file_size(file);
        if (fate == 0) remove(file);
        if (fate == 1 && file.has_extension()) {
          resize_file(file, bytes / 2);
          resize_file(file, bytes);
        }
      }
    }
    world.Recover();
  }

  State Read(bool with_highest_stamp = true) const {
    State state;
    std::optional<store::HistoryTable> table =
        store::HistoryTable::Load(world.catalog, workspace.table);
    if (!table || !table->companion_snapshot) return state;
    const iceberg::Projection columns(table->rows.metadata().schema());
    for (const auto& file : Scan(table->rows, table->rows.metadata().HeadId())) {
      store::ReadRows(*world.storage, file, columns, [&](std::span<const model::Row> rows) {
        for (const model::Row& row : rows) EncodeRow(row, state.emplace_back());
      });
    }
    for (const auto& file : store::LogFiles(Scan(*table->companion, table->companion_snapshot))) {
      store::ReadLog(*table->companion, file, [&](const store::WikiLogEntries& log) {
        for (const model::LogEntry& entry : log.entries) {
          model::Encoder out(state.emplace_back(log.wiki));
          entry.Encode(out);
        }
      });
    }
    ReadStateTable<model::PageRow>(*table, state);
    ReadStateTable<model::UserRow>(*table, state);
    table->ledger.runs.clear();
    if (!with_highest_stamp) table->ledger.highest_stamp.reset();
    state.push_back(table->ledger.ToJson());
    std::ranges::sort(state);
    return state;
  }

  template <typename Record>
  void ReadStateTable(const store::HistoryTable& history, State& state) const {
    constexpr store::StateKind kKind = store::kKindOf<Record>;
    const iceberg::Table table = LoadState(history.rows, kKind).value();
    for (const auto& file : Scan(table, history.StateSnapshot(kKind))) {
      store::ReadState<Record>(*world.storage, file, [&](std::span<const Record> rows) {
        for (const Record& row : rows) EncodeState(row, state.emplace_back());
      });
    }
  }

  // Whether other engines see the state that belongs to the rows.
  bool StateIsInStep() const {
    const auto history = store::HistoryTable::Open(world.catalog, workspace.table);
    return std::ranges::all_of(store::kStateKinds, [&](store::StateKind kind) {
      const iceberg::Table table = LoadState(history.rows, kind).value();
      return store::BestOf(table, history.StateSnapshot(kind)) == table.metadata().HeadId();
    });
  }

  // Rewrites every file, as another engine would.
  void CompactAsRival() {
    std::optional<iceberg::Table> table = iceberg::Table::Load(world.catalog, workspace.table);
    if (!table || table->metadata().Head() == nullptr) return;
    store::PendingSnapshot snapshot(*table, table->metadata().HeadId(), world.runtime);
    for (const auto& file : snapshot.Files()) {
      RewriteFile(snapshot, file, [](const model::Row&) { return false; });
    }
    iceberg::SnapshotChange change = snapshot.Change();
    change.operation = iceberg::Operation::kReplace;
    iceberg::Transaction transaction(*table, world.runtime);
    transaction.AddSnapshot(change);
    ASSERT_EQ(transaction.Commit(), iceberg::CommitOutcome::kDone);
    snapshot.uncommitted().set_kept(true);
  }

  testing::Simulation world;
  std::string last_error;
  Cause last_cause = Cause::kOther;
  Warnings warnings;

 private:
  testing::TempDir index_;

 public:
  store::Workspace workspace{world.catalog, "/warehouse", {"db", "t"},
                             index_.path(), {},           world.runtime};
};

struct Checkpoint {
  std::unique_ptr<Machine> machine;
  State state;
};

// Before each run and after the last, with no fault.
inline const std::vector<Checkpoint>& Checkpoints() {
  static const std::vector<Checkpoint> checkpoints = [] {
    std::vector<Checkpoint> made;
    made.push_back({std::make_unique<Machine>()});
    for (int run = 0; run < testing::SmallHistory::kRuns; ++run) {
      auto machine = std::make_unique<Machine>(*made.back().machine, run);
      EXPECT_TRUE(machine->Try(run)) << machine->last_error;
      State state = machine->Read();
      EXPECT_NE(state, made.back().state);
      made.push_back({std::move(machine), std::move(state)});
    }
    return made;
  }();
  return checkpoints;
}

}  // namespace mwhist::load
