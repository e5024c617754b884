#include "admin/set_partitioning.h"

#include "iceberg/table/transaction.h"
#include "store/table/companion.h"
#include "store/table/layout.h"

namespace mwhist::admin {

void RefuseHistoryTable(const iceberg::Table& table, std::string_view action) {
  const iceberg::Properties& properties = table.metadata().properties;
  if (properties.contains(store::kFormatVersionProperty) ||
      properties.contains(store::kOwnerProperty)) {
    throw UsageError("cannot {} {}: ingest and reconcile keep it, and rely on its layout", action,
                     table.name().ToString());
  }
}

PartitioningChange SetPartitioning(const store::Workspace& workspace,
                                   const std::vector<iceberg::Term>& terms, bool dry_run) {
  auto table = iceberg::Table::Open(workspace.catalog, workspace.table);
  RefuseHistoryTable(table, "change the partitioning of");
  const auto slot = dry_run ? nullptr : workspace.TakeWriterSlot("set-partitioning");
  table.Refresh();
  PartitioningChange change;
  iceberg::RetryOnConflict(table, [&] {
    const iceberg::Schema& schema = table.metadata().schema();
    iceberg::Transaction transaction(table, workspace.runtime);
    transaction.SetPartitioning(iceberg::ToPartitionFields(schema, terms));
    change = {.before = iceberg::FormatPartitioning(schema, table.metadata().spec()),
              .after = iceberg::FormatPartitioning(schema, transaction.metadata().spec()),
              .spec_id = transaction.metadata().default_spec_id};
    return dry_run || change.spec_id == table.metadata().default_spec_id ||
           transaction.Commit() == iceberg::CommitOutcome::kDone;
  });
  return change;
}

}  // namespace mwhist::admin
