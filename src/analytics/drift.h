#pragma once

// How a table's events rows differ from the monthly snapshot that covers them. A result is a JSON
// object, in the form that `drift --json` prints and the companion stores.

#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "sources/snapshot.h"
#include "store/run/edit.h"

namespace mwhist::analytics {

// Against a snapshot that has been written as the table's files.
nlohmann::ordered_json MeasureDrift(const store::HistoryTable& table, Month month,
                                    const store::Wikis& wikis,
                                    const std::vector<iceberg::DataFilePtr>& files,
                                    const Runtime& runtime);

// Against one that is still to be read. It changes nothing.
nlohmann::ordered_json MeasureDrift(const store::HistoryTable& table,
                                    const sources::SnapshotRequest& snapshot,
                                    const Runtime& runtime);

// The share of the events rows compared that the snapshot lacks.
double LostShare(const nlohmann::ordered_json& drift);

// The last few reconciles' results are kept, oldest first.
void RecordDrift(store::Edit& edit, const nlohmann::ordered_json& drift);
nlohmann::ordered_json RecordedDrift(const store::HistoryTable& table);

}  // namespace mwhist::analytics
