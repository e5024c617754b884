#pragma once

// The companion's document of the wikis' names, addresses and namespace names.

#include "model/site.h"
#include "store/table/history_table.h"
#include "store/table/pending_snapshot.h"

namespace mwhist::store {

model::Sites RecordedSites(const HistoryTable& table);

// Lays the news over what `base` has recorded. Writes nothing if that changes nothing.
void RecordSites(model::Sites news, const HistoryTable& base, PendingSnapshot& companion);

}  // namespace mwhist::store
