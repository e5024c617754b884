#pragma once

// Checks of a history table whose files can be read. Each adds its findings to the report.

#include <string>

#include "admin/check.h"
#include "store/table/history_table.h"

namespace mwhist::admin {

// The ledger's wikis, baselines and watermark against the rows.
void CheckLedger(const store::HistoryTable& table, const Runtime& runtime, CheckReport& report);

// Builds a new revision index in the scratch folder, which shows repeated keys, and compares the
// saved one with it.
void CheckKeysAndIndex(const store::HistoryTable& table, const store::Workspace& workspace,
                       CheckReport& report);

// How to be rid of rows that no run wrote.
std::string UndoOtherEngines(const iceberg::TableMetadata& table);

}  // namespace mwhist::admin
