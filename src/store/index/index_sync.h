#pragma once

#include "store/index/revision_index.h"
#include "store/table/history_table.h"

namespace mwhist::store {

// The position that an index in step with the table has.
RevisionIndex::Position PositionOf(const HistoryTable& table);

// Brings the index from its own position to the table's, through the files that differ between the
// two, or from nothing if that is cheaper or the only way. It does not save the index. Returns
// some keys that the rows it read have in common with each other or with older rows, if any have.
IndexUpdate::RepeatedKeys CatchUp(RevisionIndex& index, const HistoryTable& table,
                                  const Runtime& runtime);

}  // namespace mwhist::store
