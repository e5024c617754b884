#pragma once

#include <optional>

#include "store/run/writer.h"

namespace mwhist::store {

// Commits a staged run to the companion and to a branch, audits it, and moves `main` up to it.
// Returns the new snapshots, or nothing if another engine committed first.
std::optional<RevisionIndex::Position> Publish(StagedRun& staged, const RunRequest& request,
                                               const iceberg::Properties& summary);

}  // namespace mwhist::store
