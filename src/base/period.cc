#include "base/period.h"

namespace mwhist {

Periods Merged(Periods periods) {
  std::ranges::sort(periods);
  Periods merged;
  for (const Period& period : periods) {
    if (period.empty()) continue;
    if (merged.empty() || merged.back().until < period.from) merged.push_back(period);
    merged.back().until = std::max(merged.back().until, period.until);
  }
  return merged;
}

Periods Within(Periods periods, Period bounds) {
  for (Period& period : periods) period = period.Within(bounds);
  return Merged(std::move(periods));
}

Periods Without(Period whole, Periods removed) {
  Periods rest;
  for (const Period& period : Within(std::move(removed), whole)) {
    if (whole.from < period.from) rest.push_back({whole.from, period.from});
    whole.from = period.until;
  }
  if (!whole.empty()) rest.push_back(whole);
  return rest;
}

std::string Describe(Period period) {
  const std::string until = "until " + FormatTimestamp(period.until);
  return period.from == kLongAgo ? until : "from " + FormatTimestamp(period.from) + " " + until;
}

}  // namespace mwhist
