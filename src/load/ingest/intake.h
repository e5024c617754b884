#pragma once

#include "load/event_loader.h"
#include "load/ingest/day_judge.h"
#include "load/ingest/ingest.h"

namespace mwhist::load {

// Reads the request's events into the loader, on all threads, and gathers what they show of the
// days. Returns a report with no runs yet. Throws BadInput for too many rejects, or for input that
// shows nothing of any stream.
IngestReport TakeIn(const store::Workspace& workspace, const IngestRequest& request,
                    EventLoader& loader, Evidence& evidence);

}  // namespace mwhist::load
