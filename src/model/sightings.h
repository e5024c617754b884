#pragma once

// When a stream was seen to be alive, and which of its silences mean that events are missing.
// docs/completeness.md gives the rule in words.

#include <bitset>
#include <cstdint>
#include <map>

#include "base/period.h"

namespace mwhist::model {

// No stream is expected to be steadier than this.
inline constexpr std::chrono::minutes kShortestBreak{10};

// The minutes in which one stream delivered an event or a canary.
class Sightings {
 public:
  void AddEvent(Timestamp time);
  void AddCanary(Timestamp time);
  void Merge(const Sightings& other);

  // Those of the days that overlap the period.
  Sightings During(Period period) const;
  Sightings WithoutCanaries() const;

  bool empty() const { return days_.empty(); }
  int days_with_events() const;
  // Over the days that have any.
  double MinutesWithEventsPerDay() const;
  // From the first minute to the end of the last. Empty if there is none.
  Period Span() const;
  // The stretches of the period with neither events nor canaries, in order.
  Periods Silences(Period period) const;

 private:
  friend class Rhythm;
  static constexpr int kMinutesInDay = 24 * 60;
  struct OfDay {
    std::bitset<kMinutesInDay> events;
    std::bitset<kMinutesInDay> canaries;
    std::int64_t event_count = 0;
  };

  OfDay& At(Day day);

  std::map<Day, OfDay> days_;
};

// How long a stream falls silent when nothing is wrong, going by a sample of its days.
class Rhythm {
 public:
  // If `canaries` has them every hour, they set a limit of their own.
  explicit Rhythm(const Sightings& sample, const Sightings& canaries = {});

  // A length that its long silences, such as nights, commonly reach.
  Timestamp::duration usual_silence() const { return std::max(least_break_, third_longest_); }
  // Whether neither those nor chance account for the silence. It may lie within the sample.
  bool IsBreak(Period silence) const;

 private:
  std::vector<Day> days_;  // Those with events.
  double trials_ = 0;      // Roughly, the events that came independently of each other.
  Timestamp::duration least_break_ = kShortestBreak;
  Timestamp::duration third_longest_{};
  bool has_hourly_canaries_ = false;
};

}  // namespace mwhist::model
