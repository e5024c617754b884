#include "admin/rollback.h"

#include "store/run/run_branch.h"
#include "store/table/companion_pins.h"
#include "store/table/history_table.h"
#include "store/table/metadata_retention.h"

namespace mwhist::admin {

RollbackReport Rollback(const store::Workspace& workspace, std::string_view target) {
  iceberg::Table table = iceberg::Table::Open(workspace.catalog, workspace.table);
  if (const std::optional<iceberg::TableName> owner = store::OwnerOf(table)) {
    throw UsageError("{} goes back with its history table; roll back {} instead",
                     table.name().ToString(), owner->ToString());
  }
  const auto slot = workspace.TakeWriterSlot("rollback");
  table.Refresh();
  const iceberg::TableMetadata& metadata = table.metadata();
  const RollbackReport report = {metadata.HeadId(), metadata.ResolveSnapshot(target).id};
  const auto align_state = [&] {
    for (const store::StateKind kind : store::kStateKinds)
      LoadAlignedState(table, kind, workspace.runtime);
  };
  if (report.from == report.to) {
    align_state();  // An earlier attempt may have ended before that.
    return report;
  }
  for (const std::string& branch : store::RunBranches(metadata)) {
    if (metadata.HeadId(branch) != report.to) continue;
    throw UsageError("snapshot {} is that of a run that was never audited and published",
                     report.to);
  }

  iceberg::Transaction transaction(table, workspace.runtime);
  transaction.SetBranch(iceberg::kMainBranch, report.to);
  if (const std::optional<iceberg::Table> companion = store::LoadCompanion(table)) {
    store::NameInProperties(transaction,
                            store::KeptCompanionSnapshotOf(table, report.to, companion));
    if (const auto stamp =
            iceberg::TextProperty(metadata.properties, store::kHighestStampProperty)) {
      transaction.SetProperty(store::kResetStampProperty, std::string(*stamp));
    }
  }
  if (transaction.Commit() != iceberg::CommitOutcome::kDone) {
    throw NotYet("another engine has just committed to {}; look at its history, then try again",
                 workspace.table.ToString());
  }
  align_state();
  return report;
}

}  // namespace mwhist::admin
