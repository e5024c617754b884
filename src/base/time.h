#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace mwhist {

// All times are UTC.
using Timestamp = std::chrono::sys_time<std::chrono::microseconds>;
using Day = std::chrono::sys_days;
using Month = std::chrono::year_month;

constexpr Timestamp FromMicros(std::int64_t micros) {
  return Timestamp(std::chrono::microseconds(micros));
}
constexpr std::int64_t ToMicros(Timestamp time) { return time.time_since_epoch().count(); }

constexpr Day DayOf(Timestamp time) { return std::chrono::floor<std::chrono::days>(time); }
constexpr Month MonthOf(Timestamp time) {
  const std::chrono::year_month_day date(DayOf(time));
  return date.year() / date.month();
}
constexpr Day FirstDay(Month month) { return Day(month / 1); }

// The first instant after the period.
constexpr Timestamp EndOf(Day day) { return day + std::chrono::days(1); }
constexpr Timestamp EndOf(Month month) { return FirstDay(month + std::chrono::months(1)); }

// Reads `2026-03-01T12:00:00Z` and its relatives: a space for the T, no seconds, any number of
// fractional digits (cut to microseconds), and a zone of Z, UTC, +01, +0100, +01:00 or none (UTC).
std::optional<Timestamp> ParseTimestamp(std::string_view text);
std::optional<Day> ParseDay(std::string_view text);      // 2026-03-01
std::optional<Month> ParseMonth(std::string_view text);  // 2026-03

// RFC 3339, with a fraction only where the time has one.
std::string FormatTimestamp(Timestamp time);
// The same, into a string that is used again.
void FormatTimestampInto(Timestamp time, std::string& text);
std::string FormatDay(Day day);
std::string FormatMonth(Month month);

}  // namespace mwhist
