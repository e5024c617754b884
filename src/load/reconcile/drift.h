#pragma once

// Compares a table's events rows with the monthly snapshot that covers them.

#include <vector>

#include "sources/baseline.h"
#include "store/run/staged_run.h"
#include "store/table/drift_record.h"

namespace mwhist::load {

// No snapshot row from before this takes part. Nothing if the files' bounds show that the wikis, or
// with none all wikis, have no events rows before the month's end.
std::optional<Timestamp> EarliestCompared(const store::HistoryTable& table, Month month,
                                          const store::Wikis& wikis);

// Against a snapshot that has been written as the table's files.
store::Drift MeasureDrift(const store::HistoryTable& table, Month month, const store::Wikis& wikis,
                          const std::vector<iceberg::DataFilePtr>& files, const Runtime& runtime);

// Against one that is still to be read. It changes nothing.
store::Drift MeasureDrift(const store::HistoryTable& table,
                          const sources::BaselineRequest& baseline, const Runtime& runtime);

// How many of the events rows compared have one of the verdicts.
double EventsRowsIn(const store::Drift& drift, std::initializer_list<std::string_view> verdicts = {
                                                   "identical", "different", "only_in_events"});

// The last few reconciles' results are kept, oldest first.
void RecordDrift(store::StagedRun& staged, const store::Drift& drift);

}  // namespace mwhist::load
