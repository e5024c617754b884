#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "admin/procedure.h"
#include "base/error.h"
#include "store/table/workspace.h"

namespace mwhist::admin {

struct MaintenanceStep {
  std::shared_ptr<const Procedure> procedure;
  // A step that the user did not name is skipped, not failed, on a table that forbids it.
  bool named = false;
  // In place of the workspace's.
  std::optional<int> threads;
  std::optional<std::int64_t> memory_limit;
};

// Every procedure that changes no rows, with its defaults.
std::vector<MaintenanceStep> RoutineSteps();

struct MaintenanceResult {
  iceberg::TableName table;    // Empty if a mistake in a datasets.yaml hides it.
  std::string_view procedure;  // Empty if the table failed before the first.
  ProcedureReport report;
  std::string skipped;  // Why, if it was.
  std::optional<Error> error;
};

// Runs the steps on the workspace's table, then on its companion if it has one, holding the writer
// slot unless it is a dry run. Stops at the first failure, which is then the last result.
std::vector<MaintenanceResult> Maintain(const store::Workspace& workspace,
                                        const std::vector<MaintenanceStep>& steps, bool dry_run);

}  // namespace mwhist::admin
