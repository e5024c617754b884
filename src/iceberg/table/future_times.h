#pragma once

#include <chrono>

#include "base/runtime.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

// How far Java lets a table's times run backwards.
inline constexpr std::chrono::minutes kClockTolerance{1};

// Times in a table never run backwards, so one commit under a clock that was ahead would date all
// later ones ahead. This moves such times back in `next`, the table's coming version. It does
// nothing if it is rather this machine's clock that is behind.
void CorrectFutureTimes(const Table& table, TableMetadata& next, const Runtime& runtime);

}  // namespace mwhist::iceberg
