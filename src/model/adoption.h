#pragma once

// What a row that another job wrote shows of the events behind it.

#include <optional>
#include <vector>

#include "base/arena.h"
#include "model/log_entry.h"
#include "model/row.h"

namespace mwhist::model {

// The month whose reconcile wrote a snapshot row, unless the row has been patched since: a
// reconcile stamps its rows with their month's last second.
std::optional<Month> BaselineShownBy(const Row& row);

// Appends what the patch log must hold for the row's patches to beat older events and to outlive a
// late reconcile. The log entries' text lives in `arena`.
void AddLogEntriesShownBy(const Row& row, Arena& arena, std::vector<LogEntry>& entries);

}  // namespace mwhist::model
