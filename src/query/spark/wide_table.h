#pragma once

// Wikimedia's wide table, wmf.mediawiki_history, as one query sees it.

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/runtime.h"
#include "query/spark/translate.h"
#include "query/spark/value.h"
#include "store/table/history_table.h"

namespace mwhist::query::spark {

// Its name in a translated script.
inline constexpr std::string_view kWideView = "spark_wide_table";

struct WideColumn {
  std::string_view name;
  Type type;
  // Its expression over the view mediawiki_history. Empty if it cannot be filled.
  std::string sql;
};

// In the wide table's order.
std::span<const WideColumn> WideColumns();
// A DuckDB query for what DESCRIBE gives.
std::string DescribeWideTable();

// The statements that define what the script reads. Throws if it uses a column that cannot be
// filled, or asks for a snapshot that no wiki has.
std::string DefineWideTable(const Translation& query, const store::Ledger& ledger);

// Throws unless each of the wikis that the script reads has what it asks for, and warns where the
// answer may not be the snapshot's. Unset `wikis` are all.
void CheckWideTable(const Translation& query, const store::HistoryTable& table,
                    const std::optional<store::Wikis>& wikis, Reporter& reporter);

}  // namespace mwhist::query::spark
