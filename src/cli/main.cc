#include <malloc.h>

#include "cli/commands.h"

namespace mwhist::cli {

// In the order of --help.
constexpr std::array kCommands = {
    AddDemo,   AddSync,     AddFollow,   AddIngest,   AddReconcile,       AddSql,
    AddMetric, AddReport,   AddExport,   AddChanges,  AddDrift,           AddInspect,
    AddTag,    AddMaintain, AddMigrate,  AddAdopt,    AddSetPartitioning, AddStatus,
    AddWait,   AddCheck,    AddRollback, AddSimulate, AddCompletion,      AddTask};

}  // namespace mwhist::cli

int main(int argc, char** argv) {
  // The Parquet library allocates a compressor for each page, and so large a request makes glibc
  // sweep its fast bins every time.
  mallopt(M_MXFAST, 0);
  return mwhist::cli::RunProgram(argc, argv, mwhist::cli::kCommands);
}
