#pragma once

// Reasons to refuse a snapshot. `had` is how many rows the table has, by wiki and month.

#include <optional>

#include "load/reconcile/baseline.h"
#include "store/table/ledger.h"

namespace mwhist::load {

// Each throws BadInput.
void RefuseOlder(const store::Ledger& ledger, const Baseline& baseline);
void RefuseShrunk(const store::Extents& had, const Baseline& baseline,
                  std::optional<double> max_loss);
void RefuseMissingMonths(const store::Extents& had, const sources::BaselineCounts& read,
                         Month snapshot);
// An older snapshot under this one's name would make the table ignore the events in between.
void RefuseWrongMonth(const store::Ledger& ledger, const sources::BaselineCounts& read,
                      const store::Doubts& doubts, Month snapshot);

}  // namespace mwhist::load
