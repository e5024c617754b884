#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "base/time.h"

namespace mwhist {

// Bounds that stand for "always" and "for ever", and can still be printed and given to SQL.
inline constexpr Timestamp kLongAgo = FirstDay(std::chrono::year(1900) / 1);
inline constexpr Timestamp kFarAhead = FirstDay(std::chrono::year(9000) / 1);

struct Period {
  Timestamp from = kLongAgo;
  Timestamp until = kFarAhead;  // Exclusive.

  static constexpr Period Of(Day day) { return {day, EndOf(day)}; }
  static constexpr Period Of(Month month) { return {FirstDay(month), EndOf(month)}; }

  constexpr bool empty() const { return from >= until; }
  constexpr Timestamp::duration length() const {
    return empty() ? Timestamp::duration() : until - from;
  }
  constexpr Period Within(Period other) const {
    return {std::max(from, other.from), std::min(until, other.until)};
  }
  constexpr bool Overlaps(Period other) const { return !Within(other).empty(); }
  constexpr bool Holds(Timestamp time) const { return from <= time && time < until; }

  auto operator<=>(const Period&) const = default;
};

// The shortest period that holds both. Start from kNever to find that of many.
constexpr Period Hull(Period one, Period other) {
  return {std::min(one.from, other.from), std::max(one.until, other.until)};
}
inline constexpr Period kNever = {kFarAhead, kLongAgo};

using Periods = std::vector<Period>;

// Each gives periods that are in order, apart and not empty.
Periods Merged(Periods periods);
Periods Within(Periods periods, Period bounds);
Periods Without(Period whole, Periods removed);

// Such as `from 2026-03-01T00:00:00Z until 2026-03-04T09:30:00Z`.
std::string Describe(Period period);

}  // namespace mwhist
