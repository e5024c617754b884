#pragma once

#include "store/table/history_table.h"
#include "store/table/workspace.h"

namespace mwhist::store {

// Tells the workspace's `on_create` if there was no such table.
HistoryTable OpenOrCreateHistory(const Workspace& workspace);

}  // namespace mwhist::store
