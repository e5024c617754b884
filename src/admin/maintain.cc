#include "admin/maintain.h"

#include "base/parallel.h"
#include "iceberg/actions/reachable_files.h"
#include "iceberg/catalog/dry_run_catalog.h"
#include "iceberg/table/scan.h"
#include "iceberg/table/transaction.h"
#include "store/table/companion.h"
#include "store/table/metadata_retention.h"

namespace mwhist::admin {
namespace {

// Empty if the step is to run.
std::string_view WhySkip(const iceberg::Table& table, const MaintenanceStep& step) {
  if (!step.procedure->traits().deletes_files) {
    const bool is_companion = store::OwnerOf(table).transform(store::CompanionName) == table.name();
    if (is_companion) return "a history table's companion needs no rewriting";
    const bool removes_rows = !step.procedure->traits().routine;
    return removes_rows && store::OwnerOf(table) ? "a state table keeps all of its rows" : "";
  }
  return step.named || iceberg::OwnsItsFiles(table.metadata()) ? ""
                                                               : "the table has gc.enabled=false";
}

void RunStep(iceberg::Table& table, const MaintenanceStep& step, Runtime runtime,
             MaintenanceResult& result) {
  result.skipped = WhySkip(table, step);
  if (!result.skipped.empty()) return;
  runtime.threads = step.threads.value_or(runtime.threads);
  runtime.memory_limit = step.memory_limit.value_or(runtime.memory_limit);
  iceberg::RetryOnConflict(table, [&] {
    ThrowIfStopRequested();
    auto report = step.procedure->Run(table, runtime);
    if (!report) return false;
    result.report = *std::move(report);
    return true;
  });
}

}  // namespace

std::vector<MaintenanceStep> RoutineSteps() {
  std::vector<MaintenanceStep> steps;
  for (const auto& procedure : AllProcedures()) {
    if (procedure->traits().routine) steps.push_back({.procedure = procedure});
  }
  return steps;
}

std::vector<MaintenanceResult> Maintain(const store::Workspace& workspace,
                                        const std::vector<MaintenanceStep>& steps, bool dry_run) {
  std::vector<MaintenanceResult> results;
  MaintenanceResult current{.table = workspace.table};
  const auto run = [&](iceberg::Table& table, const MaintenanceStep& step) {
    current = {.table = table.name(), .procedure = step.procedure->traits().name};
    RunStep(table, step, workspace.runtime, current);
    results.push_back(std::exchange(current, {.table = workspace.table}));
  };
  try {
    store::Workspace guarded = workspace;
    // So each step of a dry run meets what the earlier ones would have left.
    if (dry_run) guarded.catalog = iceberg::MakeDryRunCatalog(workspace.catalog);
    // Before the slot is taken, so that a mistyped name leaves no lock file.
    auto table = iceberg::Table::Open(guarded.catalog, workspace.table);
    guarded.table = store::OwnerOf(table).value_or(workspace.table);
    const auto slot = guarded.TakeWriterSlot("maintain");
    table.Refresh();
    std::optional<iceberg::Table> companion = store::LoadCompanion(table);
    // Refuses equality deletes before anything is touched.
    iceberg::ListLiveFiles(table, table.metadata().HeadId(), workspace.runtime.threads);
    for (const MaintenanceStep& step : steps) run(table, step);
    for (MaintenanceStep step : steps) {
      step.procedure = step.procedure->ForCompanion();
      if (!companion || !step.procedure) continue;
      if (step.procedure->traits().expires_snapshots) {
        store::ReleaseCompanionSnapshots(table, *companion, workspace.runtime);
      }
      run(*companion, step);
    }
    for (const store::StateKind kind : store::kStateKinds) {
      for (MaintenanceStep step : steps) {
        step.procedure = step.procedure->ForState();
        if (!companion || !step.procedure) continue;
        // Anew for each step, so that an expiry knows what a compaction has just made.
        std::optional<iceberg::Table> state = LoadAlignedState(table, kind, workspace.runtime);
        if (!state) break;
        if (step.procedure->traits().expires_snapshots) {
          ReleaseStateSnapshots(*companion, *state, kind, workspace.runtime);
        }
        run(*state, step);
      }
    }
  } catch (const Error& error) {
    current.error = error;
  } catch (const std::exception& error) {
    current.error = Failure("{}", error.what());
  }
  if (current.error) results.push_back(std::move(current));
  return results;
}

}  // namespace mwhist::admin
