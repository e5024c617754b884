#pragma once

#include "jobs/evidence/day_judge.h"
#include "jobs/inbox.h"
#include "jobs/ingest.h"

namespace mwhist::jobs {

// Reads the request's events into the inbox, on all threads, under the ledger's baselines and
// implicit groups. Returns a report with no runs yet. Throws BadInput for too many rejects, or for
// input that shows nothing of any stream.
IngestReport TakeIn(const Workspace& workspace, const IngestRequest& request,
                    const store::Ledger& ledger, Inbox& inbox, Evidence& evidence);

}  // namespace mwhist::jobs
