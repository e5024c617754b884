#pragma once

#include "load/ingest/day_judge.h"
#include "load/ingest/ingest.h"
#include "store/run/event_buffer.h"

namespace mwhist::load {

// Reads the request's events into the buffer, on all threads, under the ledger's baselines and
// implicit groups. Returns a report with no runs yet. Throws BadInput for too many rejects, or for
// input that shows nothing of any stream.
IngestReport TakeIn(const store::Workspace& workspace, const IngestRequest& request,
                    const store::Ledger& ledger, store::EventBuffer& buffer, Evidence& evidence);

}  // namespace mwhist::load
