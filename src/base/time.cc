#include "base/time.h"

#include <fmt/format.h>

#include <cstring>

namespace mwhist {
namespace {

using std::chrono::hours;
using std::chrono::microseconds;
using std::chrono::minutes;
using std::chrono::seconds;

// Consumes text from the front. After a mismatch, `Finished` is false whatever follows.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  bool Finished() const { return matched_ && rest_.empty(); }
  bool AtDigit() const { return !rest_.empty() && rest_[0] >= '0' && rest_[0] <= '9'; }

  bool Skip(char wanted) {
    if (!rest_.starts_with(wanted)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  void Require(bool condition) { matched_ = matched_ && condition; }

  int Number(std::size_t digits, int most) {
    int value = 0;
    if (rest_.size() < digits) {
      matched_ = false;
      return 0;
    }
#pragma GCC unroll 4
    for (std::size_t i = 0; i < digits; ++i) {
      const auto digit = static_cast<unsigned char>(rest_[i] - '0');
      Require(digit <= 9);
      value = (value * 10) + digit;
    }
    rest_.remove_prefix(digits);
    Require(value <= most);
    return matched_ ? value : 0;
  }

 private:
  std::string_view rest_;
  bool matched_ = true;
};

Month ScanMonth(Scanner& in) {
  const std::chrono::year year(in.Number(4, 9999));
  in.Require(in.Skip('-'));
  const Month month = year / in.Number(2, 12);
  in.Require(month.ok());
  return month;
}

Day ScanDay(Scanner& in) {
  const Month month = ScanMonth(in);
  in.Require(in.Skip('-'));
  const auto date = month / in.Number(2, 31);
  in.Require(date.ok());
  return date.ok() ? Day(date) : Day();
}

microseconds ScanFraction(Scanner& in) {
  if (!in.Skip('.') && !in.Skip(',')) return {};
  in.Require(in.AtDigit());
  microseconds fraction{};
  for (int scale = 100'000; in.AtDigit(); scale /= 10) {
    fraction += microseconds(in.Number(1, 9) * scale);
  }
  return fraction;
}

minutes ScanZone(Scanner& in) {
  if (in.Skip('Z') || in.Skip('z')) return {};
  in.Skip(' ');
  if (in.Skip('U')) {
    in.Require(in.Skip('T') && in.Skip('C'));
    return {};
  }
  const bool behind = in.Skip('-');
  if (!behind && !in.Skip('+')) return {};
  minutes offset = hours(in.Number(2, 23));
  if (in.Skip(':') || in.AtDigit()) offset += minutes(in.Number(2, 59));
  return behind ? -offset : offset;
}

// Nearly every time starts so.
constexpr std::string_view kUsualStart = "0000-00-00T00:00:00";

// Reads such a start, eight bytes at a time.
std::optional<Timestamp> ReadUsualStart(std::string_view text) {
  if (text.size() < kUsualStart.size() || (text[10] != 'T' && text[10] != ' ')) return std::nullopt;
  bool fits = true;
  // In the result, the place of a pair's first digit holds the pair's number.
  const auto read_word = [&](std::size_t at, std::uint64_t digits) {
    std::uint64_t word = 0;
    std::uint64_t shape = 0;
    std::memcpy(&word, &text[at], sizeof word);
    std::memcpy(&shape, &kUsualStart[at], sizeof shape);
    word ^= shape;
    // A digit is now at most 9, and a separator 0. Anything else carries into its top bit.
    const std::uint64_t room = 0x7f7f7f7f7f7f7f7f - (digits & 0x0909090909090909);
    fits &= (((word + room) | word) & 0x8080808080808080) == 0;
    return (word * 10) + (word >> 8);
  };
  const auto pair = [](std::uint64_t pairs, int at) {
    return static_cast<unsigned>((pairs >> (8 * at)) & 0xff);
  };
  const std::uint64_t date = read_word(0, 0x00ffff00ffffffff);
  const std::uint64_t day = read_word(2, 0xffff00ffff00ffff);
  const std::uint64_t clock = read_word(11, 0xffff00ffff00ffff);
  const std::chrono::year_month_day when(
      std::chrono::year(static_cast<int>((pair(date, 0) * 100) + pair(date, 2))),
      std::chrono::month(pair(date, 5)), std::chrono::day(pair(day, 6)));
  if (!fits || !when.ok() || pair(clock, 0) > 23 || pair(clock, 3) > 59 || pair(clock, 6) > 59)
    return std::nullopt;
  return Day(when) + seconds((((pair(clock, 0) * 60) + pair(clock, 3)) * 60) + pair(clock, 6));
}

microseconds ScanEnding(Scanner& in) {
  const microseconds fraction = ScanFraction(in);
  return fraction - ScanZone(in);
}

Timestamp ScanTimestamp(Scanner& in) {
  Timestamp time = ScanDay(in);
  in.Require(in.Skip('T') || in.Skip(' ') || in.Skip('t'));
  time += hours(in.Number(2, 23));
  in.Require(in.Skip(':'));
  time += minutes(in.Number(2, 59));
  if (in.Skip(':')) {
    time += seconds(in.Number(2, 60));
    time += ScanFraction(in);
  }
  return time - ScanZone(in);
}

template <auto Scan>
auto ParseWhole(std::string_view text) {
  Scanner in(text);
  const auto value = Scan(in);
  return in.Finished() ? std::optional(value) : std::nullopt;
}

}  // namespace

// Flattened, as every event holds several times.
[[gnu::flatten]] std::optional<Timestamp> ParseTimestamp(std::string_view text) {
  const std::optional<Timestamp> start = ReadUsualStart(text);
  if (!start) return ParseWhole<ScanTimestamp>(text);
  const std::string_view ending = text.substr(kUsualStart.size());
  if (ending == "Z" || ending == ".0") return start;
  return ParseWhole<ScanEnding>(ending).transform([&](microseconds rest) { return *start + rest; });
}
std::optional<Day> ParseDay(std::string_view text) { return ParseWhole<ScanDay>(text); }
std::optional<Month> ParseMonth(std::string_view text) { return ParseWhole<ScanMonth>(text); }

std::string FormatTimestamp(Timestamp time) {
  std::string text;
  FormatTimestampInto(time, text);
  return text;
}

void FormatTimestampInto(Timestamp time, std::string& text) {
  const Day day = DayOf(time);
  const std::chrono::year_month_day date(day);
  const std::chrono::hh_mm_ss clock(time - day);
  const auto micros = clock.subseconds().count();
  // Every events row has such times in its control map, and padding through fmt is slow.
  text = "0000-00-00T00:00:00.000000Z";
  const auto put = [&](std::size_t end, std::uint32_t number) {
    for (char* const digits = text.data(); number > 0; number /= 10)
      digits[--end] = static_cast<char>('0' + (number % 10));
  };
  put(7, unsigned{date.month()});
  put(10, unsigned{date.day()});
  put(13, clock.hours().count());
  put(16, clock.minutes().count());
  put(19, clock.seconds().count());
  put(26, micros);
  if (micros % 1000 == 0) text.erase(micros == 0 ? 19 : 23, micros == 0 ? 7 : 3);
  const int year{date.year()};
  if (year < 0 || year > 9999) {
    text.replace(0, 4, fmt::format("{:04}", year));
  } else {
    put(4, year);
  }
}

std::string FormatDay(Day day) {
  const std::chrono::year_month_day date(day);
  return fmt::format("{}-{:02}", FormatMonth(date.year() / date.month()), unsigned{date.day()});
}

std::string FormatMonth(Month month) {
  return fmt::format("{:04}-{:02}", int{month.year()}, unsigned{month.month()});
}

}  // namespace mwhist
