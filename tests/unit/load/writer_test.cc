// Ingest, reconcile and a history table's maintenance under faults and beside rivals, on a
// simulated disk and catalog.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>

#include "admin/check.h"
#include "admin/maintain.h"
#include "admin/rollback.h"
#include "machine.h"
#include "store/run/run_branch.h"
#include "store/table/companion.h"

namespace mwhist::load {
namespace {

using testing::Fault;
using ::testing::HasSubstr;
using testing::SmallHistory;

// Returns whether the run got as far as the fault.
bool ExpectAllOrNothing(Machine& machine, int run, Fault fault, std::int64_t step) {
  machine.world.faults.Arm(fault, step);
  const bool succeeded = machine.Try(run);
  const bool fired = machine.world.faults.fired();
  EXPECT_TRUE(succeeded || fired) << machine.last_error;
  machine.Recover();
  const State state = machine.Read();
  EXPECT_TRUE(state == Checkpoints()[run + 1].state ||
              (!succeeded && state == Checkpoints()[run].state))
      << machine.last_error;
  return fired;
}

void ExpectRunToReachItsTable(Machine& machine, int run) {
  ASSERT_TRUE(machine.Try(run)) << machine.last_error;
  EXPECT_TRUE(machine.Read() == Checkpoints()[run + 1].state);
  EXPECT_TRUE(machine.StateIsInStep());
  EXPECT_THAT(store::RunBranches(machine.Table().metadata()), ::testing::IsEmpty());
}

int Setting(const char* variable, int fallback) {
  const char* text = std::getenv(variable);
  return text != nullptr ? std::stoi(text) : fallback;
}

// The sweeps try one step in so many. `./dev test faults` tries them all.
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
const int kStride = 13;  // Sanitizers are some ten times slower.
#else
const int kStride = Setting("MWHIST_FAULT_STRIDE", 7);
#endif

TEST(Faults, AtEveryStepLeaveTheOldTableOrTheNew) {
  int tried = 0;
  for (const int run : {0, 2, 3}) {
    for (const Fault fault : testing::kAllFaults) {
      for (int step = tried % kStride; !HasFailure(); step += kStride, ++tried) {
        SCOPED_TRACE(
            fmt::format("run {}, fault {}, step {}", run, std::to_underlying(fault), step));
        Machine machine(*Checkpoints()[run].machine, step);
        if (!ExpectAllOrNothing(machine, run, fault, step)) break;
        ExpectRunToReachItsTable(machine, run);
      }
    }
  }
  fmt::println("{} faults tried", tried);
  EXPECT_GT(tried * kStride, 500);
}

TEST(Faults, OfReadingAreNotTakenForLostData) {
  // A reconcile that needs none of the old files, and a run whose index is a run behind.
  for (const auto& [run, checkpoint] : {std::pair(0, 1), std::pair(2, 2)}) {
    int failures = 0;
    for (int step = 0; !HasFailure(); step += kStride) {
      SCOPED_TRACE(fmt::format("run {}, step {}", run, step));
      Machine machine(*Checkpoints()[checkpoint].machine, step);
      machine.CopyIndexFrom(*Checkpoints()[1].machine);
      machine.world.faults.Arm(Fault::kReadFails, step);
      const bool succeeded = machine.Try(run);
      if (!machine.world.faults.fired()) break;
      EXPECT_THAT(machine.warnings.text, Not(HasSubstr("simulated")));
      EXPECT_TRUE(succeeded || machine.last_cause == Cause::kTransient) << machine.last_error;
      failures += succeeded ? 0 : 1;
    }
    EXPECT_GT(failures * kStride, 30);
  }
}

TEST(Faults, OfReadingStopACheckWithNoFinding) {
  int step = 0;
  for (; !HasFailure(); step += kStride) {
    Machine machine(*Checkpoints()[2].machine, step);
    machine.world.faults.Arm(Fault::kReadFails, step);
    try {
      EXPECT_THAT(admin::CheckTable(machine.workspace).findings, ::testing::IsEmpty()) << step;
      EXPECT_FALSE(machine.world.faults.fired()) << step;
      break;
    } catch (const Error& error) {
      EXPECT_EQ(error.cause(), Cause::kTransient) << error.what();
    }
  }
  EXPECT_GT(step, 50);
}

// Those with several threads meet their faults at other steps each time.
// MWHIST_FAULT_SEED and MWHIST_FAULT_SCHEDULES replay one schedule, or run many more.
TEST(Faults, InRandomSchedulesEndInTheRightTable) {
  const int first = Setting("MWHIST_FAULT_SEED", 0);
  const int schedules = Setting("MWHIST_FAULT_SCHEDULES", 300 / kStride);
  int fired = 0;
  int rivals = 0;
  for (int seed = first; seed < first + schedules && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("MWHIST_FAULT_SEED={}", seed));
    const int run = seed % SmallHistory::kRuns;
    Machine machine(*Checkpoints()[run].machine, seed);
    machine.workspace.runtime.threads = seed % 3 == 0 ? 4 : 1;
    for (std::uint64_t left = 1 + machine.Below(3); left > 0; --left) {
      if (machine.Below(4) == 0) {
        machine.world.catalog->BeforeCommit(static_cast<int>(machine.Below(6)), [&] {
          ++rivals;
          machine.CompactAsRival();
        });
      }
      const Fault fault = testing::kAllFaults[machine.Below(std::size(testing::kAllFaults))];
      fired +=
          ExpectAllOrNothing(machine, run, fault, static_cast<int>(machine.Below(110))) ? 1 : 0;
    }
    ExpectRunToReachItsTable(machine, run);
    if (run + 1 < SmallHistory::kRuns && machine.Below(4) == 0) {
      ExpectRunToReachItsTable(machine, run + 1);
    }
  }
  fmt::println("{} schedules, {} faults struck, {} rivals", schedules, fired, rivals);
  if (schedules < 20) return;
  EXPECT_GT(fired, schedules);
  EXPECT_GT(rivals, schedules / 10);
}

// Each procedure in turn, on the table and then on those beside it, with all old enough to expire.
TEST(Faults, InMaintenanceKeepTheLedgerOfMainAndOfATag) {
  Machine start(*Checkpoints()[2].machine, 0);
  iceberg::Table table = start.Table();
  iceberg::Transaction tagging(table, start.world.runtime);
  tagging.SetTag("paper", table.metadata().Head()->id);
  ASSERT_EQ(tagging.Commit(), iceberg::CommitOutcome::kDone);
  ExpectRunToReachItsTable(start, 2);
  ExpectRunToReachItsTable(start, 3);
  start.world.Advance(std::chrono::days(10));

  int tried = 0;
  for (const Fault fault : testing::kAllFaults) {
    for (int step = tried % kStride; !HasFailure(); step += kStride, ++tried) {
      SCOPED_TRACE(fmt::format("fault {}, step {}", std::to_underlying(fault), step));
      Machine machine(start, step);
      machine.world.faults.Arm(fault, step);
      const admin::MaintenanceResult last =
          admin::Maintain(machine.workspace, admin::RoutineSteps(), false).back();
      if (!machine.world.faults.fired()) {
        EXPECT_FALSE(last.error);
        EXPECT_GT(step, 20);
        EXPECT_EQ(last.table.name, "t_users");
        EXPECT_GT(start.world.storage->Paths().size(), machine.world.storage->Paths().size());
        break;
      }
      machine.Recover();
      EXPECT_TRUE(machine.Read() == Checkpoints()[4].state);
      EXPECT_FALSE(admin::Maintain(machine.workspace, admin::RoutineSteps(), false).back().error);
      if (tried % 2 == 0) {
        ExpectRunToReachItsTable(machine, 4);
      } else {
        admin::Rollback(machine.workspace, "paper");
        // No rollback lowers the highest stamp.
        EXPECT_TRUE(machine.Read(false) == Checkpoints()[2].machine->Read(false));
      }
    }
  }
  fmt::println("{} faults tried", tried);
  EXPECT_GT(tried * kStride, 200);
}

TEST(Check, FindsALedgerThatCannotBeParsedAndTheSnapshotBeforeIt) {
  Machine machine(*Checkpoints()[1].machine, 0);
  const iceberg::SnapshotId sound = machine.Table().metadata().Head()->id;
  store::Writer(machine.workspace, "test").Run({.build = [](store::StagedRun& staged) {
    store::WriteDocument(staged.companion, store::kExtentsDocument, "not JSON");
  }});
  const admin::CheckReport report = admin::CheckTable(machine.workspace);
  ASSERT_THAT(report.findings, ::testing::SizeIs(1));
  EXPECT_EQ(report.findings[0].kind, admin::damage::kUnreadableLedger);
  EXPECT_THAT(report.findings[0].remedy, HasSubstr(fmt::format("rollback {}", sound)));
  admin::Rollback(machine.workspace, std::to_string(sound));
  ExpectRunToReachItsTable(machine, 1);
}

TEST(Rivals, ThatCommitAtAnyPointMakeTheRunPlanAgain) {
  for (const int run : {2, 3}) {
    for (int commit = 0; commit < 5; ++commit) {
      Machine machine(*Checkpoints()[run].machine, commit);
      machine.world.catalog->BeforeCommit(commit, [&] { machine.CompactAsRival(); });
      ExpectRunToReachItsTable(machine, run);
      EXPECT_FALSE(machine.world.catalog->rival_pending());
      ExpectRunToReachItsTable(machine, run + 1);
    }
  }
}

TEST(Rivals, MayIngestWhileAReconcileIsWritingItsFiles) {
  struct Interruption : Reporter {
    void Stage(std::string_view name, std::int64_t) override {
      if (name == "Writing rows" && act) std::exchange(act, nullptr)();
    }
    std::function<void()> act;
  } interruption;
  Machine machine(*Checkpoints()[2].machine, 0);
  machine.workspace.runtime.reporter = &interruption;
  interruption.act = [&] { ExpectRunToReachItsTable(machine, 2); };
  ExpectRunToReachItsTable(machine, 3);
  EXPECT_FALSE(interruption.act);
}

TEST(Audit, RefusesARunWhoseFileOfTheStateIsGone) {
  struct Loss : Reporter {
    void Stage(std::string_view name, std::int64_t) override {
      if (name != "Committing") return;
      for (const std::string& path : machine->world.storage->Paths()) {
        if (path.contains("t_pages/data/")) machine->world.storage->TryToDelete({path});
      }
    }
    Machine* machine = nullptr;
  } loss;
  Machine machine;
  loss.machine = &machine;
  machine.workspace.runtime.reporter = &loss;
  EXPECT_FALSE(machine.Try(0));
  EXPECT_THAT(machine.last_error, HasSubstr("t_pages"));
  EXPECT_THAT(machine.Read(), ::testing::IsEmpty());
}

TEST(PatchLog, BringsEachWikisEntriesTogetherInTheirOrder) {
  Machine machine;
  ASSERT_TRUE(machine.Try(0));
  store::PendingSnapshot snapshot(
      store::OpenOrCreateCompanion(machine.Table(), machine.world.runtime), std::nullopt,
      machine.world.runtime);
  using Payloads = std::map<std::string, std::vector<std::string>>;
  Payloads written;
  store::LogWriter log(snapshot);
  for (int i = 0; i < 40'000; ++i) {
    const std::string wiki = std::to_string(i % 3);
    const std::string payload = std::to_string(i);
    const model::LogEntry entry{.payload = payload};
    log.Write({wiki, {&entry, 1}});
    written[wiki].push_back(payload);
  }
  log.Close();

  Payloads read;
  int runs = 0;
  store::ReadLog(snapshot.table(), snapshot.Files().at(0), [&](const store::WikiLogEntries& run) {
    ++runs;
    for (const auto& entry : run.entries) read[std::string(run.wiki)].emplace_back(entry.payload);
  });
  EXPECT_TRUE(read == written);
  EXPECT_LT(runs, 100);
}

}  // namespace
}  // namespace mwhist::load
