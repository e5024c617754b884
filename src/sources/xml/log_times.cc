#include "sources/xml/log_times.h"

#include <algorithm>
#include <array>
#include <ctime>
#include <string>

#include "base/period.h"
#include "base/text.h"
#include "sources/baseline/projection.h"

namespace mwhist::sources::xml {
namespace {

constexpr auto kTimeFormats =
    std::to_array<const char*>({"%Y%m%d%H%M%S", "%a, %d %b %Y %H:%M:%S GMT", "%H:%M, %d %B %Y",
                                "%d %B %Y %H:%M", "%d %B %Y", "%B %d, %Y", "%Y-%m-%d"});
constexpr auto kEndless =
    std::to_array<std::string_view>({"", "infinite", "indefinite", "infinity", "never"});

struct Unit {
  std::string_view name;
  std::int64_t seconds = 0;
  int months = 0;
};
constexpr auto kUnits = std::to_array<Unit>({{"sec", 1},
                                             {"second", 1},
                                             {"min", 60},
                                             {"minute", 60},
                                             {"hour", 3'600},
                                             {"day", 86'400},
                                             {"week", 604'800},
                                             {"fortnight", 1'209'600},
                                             {"month", 0, 1},
                                             {"year", 0, 12}});

// Removes and returns the run of those characters, after any that only separate.
std::string_view TakeRun(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(" ,+"), text.size()));
  const std::string_view run = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(run.size());
  return run;
}

std::optional<Timestamp> After(std::string_view length, Timestamp start) {
  constexpr std::int64_t kMostMonths = 60'000;
  constexpr std::int64_t kMostSeconds = kMostMonths * 2'600'000;
  std::int64_t months = 0;
  std::int64_t seconds = 0;
  while (!length.empty()) {
    const auto count = ParseNumber<std::int32_t>(TakeRun(length, "0123456789"));
    std::string_view word = TakeRun(length, "abcdefghijklmnopqrstuvwxyz");
    if (!count && word == "and") continue;
    if (word.ends_with('s')) word.remove_suffix(1);
    const auto* unit = std::ranges::find(kUnits, word, &Unit::name);
    if (!count || unit == kUnits.end()) return std::nullopt;
    months += std::int64_t{*count} * unit->months;
    seconds += *count * unit->seconds;
    if (months > kMostMonths || seconds > kMostSeconds) return kFarAhead;
  }
  // As in PHP, days past the end of a shorter month run into the next.
  const Month month = MonthOf(start);
  return FirstDay(month + std::chrono::months(months)) + (start - FirstDay(month)) +
         std::chrono::seconds(seconds);
}

}  // namespace

std::optional<Timestamp> ParseLogTime(std::string_view text) {
  if (text.empty()) return std::nullopt;
  if (const std::optional<Timestamp> time = ParseWideTime(text)) return time;
  const std::string terminated(text);
  for (const char* format : kTimeFormats) {
    std::tm parts{};
    const char* end = strptime(terminated.c_str(), format, &parts);
    if (end == nullptr || *end != '\0') continue;
    const Timestamp time{std::chrono::seconds(timegm(&parts))};
    if (IsPlausible(time)) return time;
  }
  return std::nullopt;
}

std::optional<Timestamp> EndOfBlock(std::string_view duration, Timestamp start) {
  const std::string length = LowerCase(duration);
  if (std::ranges::contains(kEndless, length)) return kFarAhead;
  return After(length, start).or_else([&] { return ParseLogTime(duration); });
}

}  // namespace mwhist::sources::xml
