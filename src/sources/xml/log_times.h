#pragma once

// Times in the parameters of log entries.

#include <optional>
#include <string_view>

#include "base/time.h"

namespace mwhist::sources::xml {

// Such as 20260301120000, 2026-03-01T12:00:00Z or `Sun, 01 Mar 2026 12:00:00 GMT`.
std::optional<Timestamp> ParseLogTime(std::string_view text);

// The log keeps a block's length as its administrator typed it: `1 week 2 days`, or a time. Gives
// kFarAhead for one without end, and nothing for a wording that it does not know.
std::optional<Timestamp> EndOfBlock(std::string_view duration, Timestamp start);

}  // namespace mwhist::sources::xml
