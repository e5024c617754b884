#pragma once

#include "base/runtime.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

// The REST protocol cannot make a commit depend on there being no new ref, and a server that
// removes a snapshot drops the refs to it. So an expiry can undo a tag or a branch that a rival
// made just before it landed.
//
// Call this after a commit that removed snapshots from `before` and gave `table`. It finds such
// refs in the versions between the two, and gives each a new snapshot of the same files. Returns
// whether there were any. Throws if it cannot tell; then no file may be deleted.
bool RestoreDroppedRefs(const Table& before, Table& table, const Runtime& runtime);

}  // namespace mwhist::iceberg
