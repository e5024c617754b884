#include "model/sightings.h"

#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <random>

namespace mwhist::model {
namespace {

using std::chrono::days;
using std::chrono::hours;
using std::chrono::minutes;

constexpr Day kFirst = std::chrono::year(2026) / 3 / 1;

// How busy an hour of the day is, against the busiest.
using DailyCycle = std::function<double(int hour)>;
const DailyCycle kRoundTheClock = [](int) { return 1.0; };
const DailyCycle kWithNights = [](int hour) { return hour >= 7 && hour < 23 ? 1.0 : 0.02; };

// Sessions that start at random, each of a few events some minutes apart.
Sightings Sessions(std::mt19937& random, Day first, int day_count, double per_day,
                   const DailyCycle& cycle) {
  const auto uniform = [&] { return (static_cast<double>(random()) + 0.5) / 4294967296.0; };
  Sightings sightings;
  for (double day = 0; (day -= std::log(uniform()) / per_day) < day_count;) {
    if (uniform() > cycle(static_cast<int>(day * 24) % 24)) continue;
    Timestamp time = first + std::chrono::seconds(static_cast<std::int64_t>(day * 86'400));
    do {
      sightings.AddEvent(time);
      time += minutes(random() % 5);
    } while (uniform() < 0.6);
  }
  return sightings;
}

TEST(Sightings, GiveTheirSpanAndSilencesToTheMinute) {
  Sightings sightings;
  EXPECT_TRUE(sightings.Span().empty());
  sightings.AddEvent(kFirst + hours(1) + std::chrono::seconds(30));
  sightings.AddCanary(kFirst + hours(30));
  EXPECT_EQ(sightings.Span(), (Period{kFirst + hours(1), kFirst + minutes(1801)}));
  EXPECT_EQ(sightings.Silences({kFirst, kFirst + days(2)}),
            (Periods{{kFirst, kFirst + hours(1)},
                     {kFirst + minutes(61), kFirst + hours(30)},
                     {kFirst + minutes(1801), kFirst + days(2)}}));
}

TEST(Rhythm, OfFourWeeksRarelyFaultsAWholeDay) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  for (const DailyCycle& cycle : {kRoundTheClock, kWithNights}) {
    for (const double per_day : {0.5, 3.0, 30.0, 300.0}) {
      int faulted = 0;
      for (int trial = 0; trial < 10; ++trial) {
        const Rhythm rhythm(Sessions(random, kFirst - days(28), 28, per_day, cycle));
        const Sightings month = Sessions(random, kFirst, 30, per_day, cycle);
        for (Day day = kFirst; day < kFirst + days(30); ++day) {
          faulted += std::ranges::any_of(month.Silences(Period::Of(day)),
                                         [&](Period silence) { return rhythm.IsBreak(silence); });
        }
      }
      EXPECT_LE(faulted, 1) << "of 300 days, at " << per_day << " sessions a day";
    }
  }
}

TEST(Rhythm, FindsShorterBreaksInBusierStreams) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed)
  for (const auto& [per_day, found, passed] : {std::tuple(3.0, minutes(7200), minutes(1440)),
                                               {50.0, minutes(600), minutes(180)},
                                               {1000.0, minutes(45), minutes(10)},
                                               {20'000.0, minutes(11), minutes(10)}}) {
    const Rhythm rhythm(Sessions(random, kFirst - days(28), 28, per_day, kRoundTheClock));
    EXPECT_TRUE(rhythm.IsBreak({kFirst, kFirst + found})) << per_day;
    EXPECT_FALSE(rhythm.IsBreak({kFirst, kFirst + passed})) << per_day;
  }
}

TEST(Rhythm, TakesNoEmptyDayOfABusyStreamForUsual) {
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  Sightings every_other_day;
  for (int day = 0; day < 12; day += 2) {
    every_other_day.Merge(Sessions(random, kFirst + days(day), 1, 50, kRoundTheClock));
  }
  EXPECT_TRUE(Rhythm(every_other_day).IsBreak(Period::Of(kFirst + days(1))));
}

}  // namespace
}  // namespace mwhist::model
