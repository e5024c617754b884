#pragma once

#include "jobs/workspace.h"
#include "store/history_table.h"

namespace mwhist::jobs {

// Tells the workspace's `on_create` if there was no such table.
store::HistoryTable OpenOrCreateHistory(const Workspace& workspace);

}  // namespace mwhist::jobs
