#pragma once

// Which of a table's rows a script can depend on.
//
// A first DuckDB plans the script on empty stand-ins, and runs none of it. Its optimizer pushes
// into each scan the conditions that hold for all that is read through it, so joins, subqueries and
// views need no rules here. Where there is no plan, all rows are needed.

#include <optional>
#include <string_view>
#include <vector>

#include "iceberg/spec/filter.h"
#include "query/views.h"
#include "store/table/ledger.h"

namespace mwhist::query {

struct NeededRows {
  // Each passes one of these. With none, no row is needed.
  std::vector<iceberg::Filter> filters = {iceberg::Filter()};
  // Of a history table, the wikis whose rows, pages or users are needed. Unset for all.
  std::optional<store::Wikis> wikis;
};

NeededRows RowsNeededBy(std::string_view script, const TableViews& views);

}  // namespace mwhist::query
