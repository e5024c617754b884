#pragma once

// What a run does to the state tables, beside following its new rows.

#include "store/run/staged_run.h"

namespace mwhist::store {

// If a state table is missing, works it out from the rows that the run has so far. That is how a
// table of an earlier format or of another engine gains it.
void CompleteState(StagedRun& staged);

// Takes out the pages and users of some wikis, to make way for those of a new baseline.
void RemoveStateOf(StagedRun& staged, const Wikis& wikis);

// Brings the pages of some wikis into line with the run's namespaces.
void RepairPages(StagedRun& staged, const Wikis& wikis);

}  // namespace mwhist::store
