#pragma once

// What the dumps and the wide table's Parquet have in common: which columns the history table takes
// from them, and which values it accepts.

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "model/row.h"

namespace mwhist::sources {

// The wide table's name for a column of the history table. Empty if it is not taken from there.
std::string_view WideName(std::string_view column);

// Whether every layout of the wide table has the column.
bool IsInEveryLayout(std::string_view wide_name);

// A row with only the values that all snapshot rows of `month` share.
model::Row BlankBaselineRow(Month month);

// Spark does not read earlier times as other engines do, nor Python later ones at all.
constexpr bool IsPlausible(Timestamp time) {
  using std::chrono::year;
  constexpr Timestamp kFirst = FirstDay(year(1900) / 1);
  constexpr Timestamp kEnd = EndOf(year(9999) / 12);
  return time >= kFirst && time < kEnd;
}
inline constexpr std::string_view kExpectedTime =
    "a time such as 2026-01-31 23:59:59.0, in the years 1900 to 9999";

// As ParseTimestamp, but for plausible times only, and quick on the wide table's own spelling.
std::optional<Timestamp> ParseWideTime(std::string_view text);

bool IsUtf8(std::string_view text);

// Why a row with these values cannot be a snapshot's. Empty if it can.
std::string IdentityFault(std::string_view wiki, std::string_view entity, std::string_view type);

// The start of `text`, quoted and escaped for a message.
std::string Excerpt(std::string_view text);

}  // namespace mwhist::sources
