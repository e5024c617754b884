#pragma once

#include <functional>

#include "load/follow/batch_maintenance.h"
#include "load/wiki/hidden_entries.h"
#include "model/rebuild/rebuild.h"
#include "sources/wiki/wiki_api.h"
#include "store/run/writer.h"

namespace mwhist::load {

// Rows to be worked out from some of a wiki's records, and published as events rows.
struct Readings {
  std::string wiki;
  // The log is given from this time on, up to the present.
  Timestamp since;
  // The rows show the wiki as it was at this time, or later.
  Timestamp read_at;
  std::function<void(model::RecordSink&)> read;
  // Chooses the rows to publish. The other records only give those their titles, names and groups.
  std::function<bool(const model::RebuiltRow&)> is_wanted;
  // Adds to the ledger, in the same commit.
  std::function<void(store::Ledger&)> record;
  std::vector<std::string> implicit_groups;  // Empty for the table's.
  HiddenEntries hidden;                      // Their rows are blanked.
};

store::RunOutcome PublishReadings(const store::Workspace& workspace, const sources::WikiSite& site,
                                  const Readings& readings, BatchExpiry& expiry);

}  // namespace mwhist::load
