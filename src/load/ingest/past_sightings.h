#pragma once

#include "base/runtime.h"
#include "model/sightings.h"
#include "store/table/history_table.h"

namespace mwhist::load {

// When the wikis' streams delivered events in the table's last four weeks before a day, going by
// its rows of either source. Those tell nothing of the visibility stream. Of a large table it reads
// only a part, which makes the streams seem quieter than they were.
model::PerStream<model::Sightings> PastSightings(const store::HistoryTable& table,
                                                 const store::Wikis& wikis, Day before,
                                                 const Runtime& runtime);

}  // namespace mwhist::load
