#pragma once

#include <optional>
#include <string_view>

#include "store/run/event_buffer.h"
#include "store/table/ledger.h"

namespace mwhist::load {

// A month's events wait for the reconcile of the month before. So does a day that has none, unless
// some wiki is ready for it. Throws NotYet, with `done` in the message.
void PassGate(const store::Ledger& ledger, const store::EventBuffer::Summary& input,
              std::optional<Day> day, std::string_view done);

}  // namespace mwhist::load
