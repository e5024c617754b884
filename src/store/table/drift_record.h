#pragma once

// Drift is how a table's events rows differ from the monthly snapshot that covers them.

#include <nlohmann/json_fwd.hpp>

#include "store/table/history_table.h"

namespace mwhist::store {

// An object, in the form that `drift --json` prints and the companion stores.
using Drift = nlohmann::ordered_json;

// Blanks the examples' values that a wiki may hide at any time, as a record outlasts its run.
void MaskExamples(Drift& drift);

// An array of what the last few reconciles found, oldest first.
Drift RecordedDrift(const HistoryTable& table);

}  // namespace mwhist::store
