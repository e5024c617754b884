#include "model/sightings.h"

#include <algorithm>
#include <cmath>

namespace mwhist::model {
namespace {

using std::chrono::hours;
using std::chrono::minutes;

// A silence that chance gives less often than this is not put down to chance.
constexpr double kLeastChance = 1e-4;
// A sample of fewer days does not show a quiet stream's nights, so it is allowed this long.
constexpr std::size_t kDaysThatShowNights = 4;
constexpr double kMostMinutesOfQuietDay = 120;
constexpr hours kNight{10};
constexpr std::size_t kHoursOfRoundTheClock = 12;
constexpr int kCanariesThatShowASchedule = 5;
constexpr hours kLongestBetweenCanaries{3};

std::size_t MinuteOf(Timestamp time) {
  return std::chrono::floor<minutes>(time - DayOf(time)).count();
}

template <std::size_t kMinutes>
std::bitset<24> HoursOf(const std::bitset<kMinutes>& seen) {
  std::bitset<24> found;
  for (std::size_t minute = 0; minute < kMinutes; ++minute) {
    if (seen[minute]) found.set(minute / 60);
  }
  return found;
}

}  // namespace

Sightings::OfDay& Sightings::At(Day day) {
  // Events mostly come in order.
  return !days_.empty() && days_.rbegin()->first == day ? days_.rbegin()->second : days_[day];
}

void Sightings::AddEvent(Timestamp time) {
  OfDay& day = At(DayOf(time));
  day.events.set(MinuteOf(time));
  ++day.event_count;
}

void Sightings::AddCanary(Timestamp time) { At(DayOf(time)).canaries.set(MinuteOf(time)); }

void Sightings::Merge(const Sightings& other) {
  for (const auto& [date, theirs] : other.days_) {
    OfDay& day = days_[date];
    day.events |= theirs.events;
    day.canaries |= theirs.canaries;
    day.event_count += theirs.event_count;
  }
}

Sightings Sightings::During(Period period) const {
  Sightings some;
  for (auto day = days_.lower_bound(DayOf(period.from));
       day != days_.end() && day->first < period.until; ++day) {
    some.days_.insert(some.days_.end(), *day);
  }
  return some;
}

Sightings Sightings::WithoutCanaries() const {
  Sightings events;
  for (const auto& [date, day] : days_) {
    if (day.event_count > 0) events.days_[date] = {day.events, {}, day.event_count};
  }
  return events;
}

int Sightings::days_with_events() const {
  return static_cast<int>(
      std::ranges::count_if(days_, [](const auto& day) { return day.second.event_count > 0; }));
}

double Sightings::MinutesWithEventsPerDay() const {
  std::size_t active = 0;
  for (const auto& [date, day] : days_) active += day.events.count();
  return static_cast<double>(active) / std::max(1, days_with_events());
}

Period Sightings::Span() const {
  if (empty()) return kNever;
  const auto silences_around = [&](Day day) { return During(Period::Of(day)).Silences(Period()); };
  return {silences_around(days_.begin()->first).front().until,
          silences_around(days_.rbegin()->first).back().from};
}

Periods Sightings::Silences(Period period) const {
  Periods alive;
  for (const auto& [date, day] : During(period).days_) {
    const auto seen = day.events | day.canaries;
    for (int minute = 0; minute < kMinutesInDay; ++minute) {
      if (seen[minute]) alive.push_back({date + minutes(minute), date + minutes(minute + 1)});
    }
  }
  return Without(period, std::move(alive));
}

Rhythm::Rhythm(const Sightings& sample, const Sightings& canaries) {
  std::size_t canaries_an_hour_apart = 0;
  for (const auto& [date, day] : canaries.days_) {
    const std::bitset<24> seen = HoursOf(day.canaries);
    canaries_an_hour_apart += (seen & (seen >> 1)).count();
  }
  has_hourly_canaries_ = canaries_an_hour_apart >= kCanariesThatShowASchedule;

  std::size_t active_hours = 0;
  for (const auto& [date, day] : sample.days_) {
    if (day.event_count == 0) continue;
    days_.push_back(date);
    active_hours += HoursOf(day.events).count();
    // Events come in bursts, so count those that would fill as many minutes if they came at random.
    constexpr double kSlots = Sightings::kMinutesInDay + 1;
    const double scattered =
        -kSlots * std::log1p(-static_cast<double>(day.events.count()) / kSlots);
    const auto count = static_cast<double>(day.event_count);
    trials_ += std::clamp(scattered, std::min(std::log2(1 + count), count), count);
  }
  if (days_.size() < kDaysThatShowNights &&
      sample.MinutesWithEventsPerDay() < kMostMinutesOfQuietDay) {
    least_break_ = kNight;
  }

  const Sightings events = sample.WithoutCanaries();
  Periods silences = events.Silences(events.Span());
  // An empty day of such a stream is a day that the sample lacks.
  if (active_hours >= kHoursOfRoundTheClock * days_.size()) {
    std::erase_if(silences, [](Period silence) { return silence.length() >= hours(24); });
  }
  // The two longest may be the very breaks that are looked for.
  std::ranges::sort(silences, std::greater(), &Period::length);
  if (silences.size() >= 3) third_longest_ = silences[2].length();
}

bool Rhythm::IsBreak(Period silence) const {
  if (has_hourly_canaries_ && silence.length() > kLongestBetweenCanaries) return true;
  if (days_.empty() || silence.length() <= least_break_) return false;
  // The fewer the days, the less their longest silences say.
  const double margin = 1.5 + (2.5 / std::sqrt(static_cast<double>(days_.size())));
  if (silence.length() <= margin * third_longest_) return false;

  // The chance that events at random times would leave so long a silence.
  std::chrono::duration<double> sampled{};
  for (const Day day : days_) sampled += hours(24) - silence.Within(Period::Of(day)).length();
  return (trials_ + 1) * std::pow(sampled / (sampled + silence.length()), trials_) < kLeastChance;
}

}  // namespace mwhist::model
