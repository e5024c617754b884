#include "query/spark/patterns.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <vector>

#include "base/error.h"

namespace mwhist::query::spark {
namespace {

bool IsLetter(unsigned char c) { return std::isalpha(c) != 0; }
bool IsLetterOrDigit(unsigned char c) { return std::isalnum(c) != 0; }
bool IsPunctuation(unsigned char c) { return std::ispunct(c) != 0; }
char OtherCase(char letter) { return static_cast<char>(letter ^ ('a' - 'A')); }

struct TimeField {
  std::string_view letters;
  std::string_view format;
  bool is_readable = false;  // It has as many digits as letters.
};

constexpr auto kTimeFields = std::to_array<TimeField>({
    {"yyyy", "%Y", true}, {"MM", "%m", true}, {"dd", "%d", true}, {"HH", "%H", true},
    {"mm", "%M", true},   {"ss", "%S", true}, {"y", "%Y"},        {"yy", "%y"},
    {"M", "%-m"},         {"MMM", "%b"},      {"MMMM", "%B"},     {"d", "%-d"},
    {"H", "%-H"},         {"hh", "%I"},       {"a", "%p"},        {"SSS", "%g"},
    {"E", "%a"},          {"EEE", "%a"},      {"EEEE", "%A"},     {"DDD", "%j"},
});

// A run of one letter, or else one byte that stands for itself.
struct TimePart {
  std::string_view text;
  bool is_field = false;
};

Error UnknownTimePart(std::string_view part, std::string_view pattern) {
  return Failure("{} in the time pattern '{}' is not translated; use yyyy, MM, dd, HH, mm and ss",
                 part, pattern);
}

std::vector<TimePart> TimeParts(std::string_view pattern) {
  std::vector<TimePart> parts;
  bool is_quoted = false;
  for (std::string_view rest = pattern; !rest.empty();) {
    const bool is_field = !is_quoted && IsLetter(rest[0]);
    const std::string_view text = rest.substr(0, is_field ? rest.find_first_not_of(rest[0]) : 1);
    if (rest.starts_with("''") || (!is_quoted && std::string_view("[]{}#").contains(rest[0]))) {
      throw UnknownTimePart(text, pattern);
    }
    if (text == "'") {
      is_quoted = !is_quoted;
    } else {
      parts.push_back({text, is_field});
    }
    rest.remove_prefix(text.size());
  }
  if (is_quoted) throw UnknownTimePart("'", pattern);
  return parts;
}

const TimeField& FieldOf(const TimePart& part, std::string_view pattern) {
  const auto* field = std::ranges::find(kTimeFields, part.text, &TimeField::letters);
  if (field == kTimeFields.end()) throw UnknownTimePart(part.text, pattern);
  return *field;
}

std::string_view FormatOf(const TimePart& part, std::string_view pattern) {
  if (part.is_field) return FieldOf(part, pattern).format;
  return part.text == "%" ? "%%" : part.text;
}

// RE2 itself refuses what it lacks, such as lookaheads. This mends what it would read differently.
class RegexWriter {
 public:
  RegexWriter(std::string_view pattern, RegexUse use) : pattern_(pattern), use_(use) {
    // Java folds only ASCII letters, and RE2 all.
    folds_case_ = pattern.starts_with("(?i)");
    body_ = pattern.substr(folds_case_ ? 4 : 0);
  }

  std::string Write() && {
    while (at_ < body_.size()) {
      const std::string_view rest = body_.substr(at_);
      const char c = body_[at_++];
      if (rest.starts_with("(?") && !rest.starts_with("(?:")) throw Refusal(rest.substr(0, 3));
      if (c == '^' && use_ == RegexUse::kSplit) throw Refusal("^");
      if (c == '\\') {
        Escape(false);
      } else if (c == '[') {
        Class();
      } else if (c == '.') {
        regex_ += R"([^\n\r\x{85}\x{2028}\x{2029}])";
      } else if (folds_case_ && IsLetter(c)) {
        regex_ += {'[', c, OtherCase(c), ']'};
      } else {
        regex_ += c;
      }
    }
    return std::move(regex_);
  }

 private:
  Error Refusal(std::string_view part) const {
    return Failure("{} in the regular expression '{}' is not translated", part, pattern_);
  }

  char Byte(std::size_t at) const { return at < body_.size() ? body_[at] : '\0'; }

  void Class() {
    regex_ += '[';
    if (Byte(at_) == '^') regex_ += body_[at_++];
    for (bool is_first = true; is_first || Byte(at_) != ']'; is_first = false) {
      if (at_ == body_.size() || Byte(at_) == '[') throw Refusal("[");
      if (body_.substr(at_).starts_with("&&")) throw Refusal("&&");
      if (Byte(at_) == '\\') {
        ++at_;
        Escape(true);
        continue;
      }
      const bool is_range = Byte(at_ + 1) == '-' && IsLetterOrDigit(Byte(at_ + 2));
      const std::string_view item = body_.substr(at_, is_range ? 3 : 1);
      at_ += item.size();
      regex_ += item;
      if (!folds_case_ || std::ranges::none_of(item, IsLetter)) continue;
      if (!IsLetter(item.front()) || (item.front() < 'a') != (item.back() < 'a')) {
        throw Refusal(item);
      }
      for (const char c : item) regex_ += c == '-' ? c : OtherCase(c);
    }
    regex_ += body_[at_++];
  }

  void Escape(bool is_in_class) {
    constexpr std::string_view kSpaces = R"(\t-\r )";
    const std::string_view escape = body_.substr(at_ - 1, 2);
    const char c = Byte(at_++);
    if (IsPunctuation(c) || c == ' ' || std::string_view("dDwWtnr").contains(c)) {
      regex_ += escape;
    } else if (c == 's' && is_in_class) {
      regex_ += kSpaces;
    } else if ((c == 's' || c == 'S') && !is_in_class) {
      regex_ += fmt::format("[{}{}]", c == 'S' ? "^" : "", kSpaces);
    } else if (c == 'b' && !is_in_class && use_ == RegexUse::kTest) {
      Boundary();
    } else {
      throw Refusal(escape);
    }
  }

  // Java's \b knows the letters of all scripts, and RE2's only ASCII. At either end of a pattern,
  // next to a letter, it comes to a character that is none.
  void Boundary() {
    constexpr std::string_view kNoLetter = R"([^\pL\p{Nd}_])";
    const std::string_view before = body_.substr(0, at_ - 2);
    const std::string_view after = body_.substr(at_);
    const bool ends_word = IsLetterOrDigit(Byte(at_ - 3)) && Byte(at_ - 4) != '\\';
    const bool starts_word =
        IsLetterOrDigit(Byte(at_)) && !std::string_view("?*{").contains(Byte(at_ + 1));
    if (ends_word && (after.empty() || after == ".*" || after == ".*$")) {
      regex_ += R"((?:[^\pL\p{Nd}\p{Mn}_]|$))";
    } else if (starts_word && (before.empty() || before == ".*" || before == "^.*")) {
      regex_ += fmt::format("(?:^|{})", kNoLetter);
    } else {
      throw Refusal("\\b, unless it is first or last and next to a letter,");
    }
  }

  std::string_view pattern_;
  RegexUse use_;
  bool folds_case_ = false;
  std::string_view body_;
  std::size_t at_ = 0;
  std::string regex_;
};

}  // namespace

std::string TimeFormat(std::string_view pattern) {
  std::string format;
  for (const TimePart& part : TimeParts(pattern)) format += FormatOf(part, pattern);
  return format;
}

TimeReading ReadingOf(std::string_view pattern) {
  TimeReading reading{"^("};
  std::vector<TimePart> parts = TimeParts(pattern);
  // Spark's two parsers agree on a fraction only if it is zero, as the wide table's are.
  const bool has_fraction = !parts.empty() && parts.back().is_field && parts.back().text[0] == 'S';
  if (has_fraction) parts.back() = {"0"};
  for (const TimePart& part : parts) {
    reading.format += FormatOf(part, pattern);
    if (!part.is_field) {
      reading.regex += fmt::format("{}{}", IsPunctuation(part.text[0]) ? "\\" : "", part.text);
    } else if (FieldOf(part, pattern).is_readable) {
      reading.regex += fmt::format("\\d{{{}}}", part.text.size());
    } else {
      throw UnknownTimePart(part.text, pattern);
    }
  }
  if (!reading.format.contains("%Y")) throw Failure("the time pattern '{}' needs yyyy", pattern);
  reading.regex += has_fraction ? R"()0*(?:\D|$))" : R"()(?:\D|$))";
  return reading;
}

std::string Regex(std::string_view pattern, RegexUse use) {
  return RegexWriter(pattern, use).Write();
}

std::string Replacement(std::string_view text) {
  std::string replacement;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto is_digit = [&](std::size_t place) {
      return place < text.size() && std::isdigit(static_cast<unsigned char>(text[place])) != 0;
    };
    if (text[at] == '$' && is_digit(at + 1) && !is_digit(at + 2)) {
      replacement += {'\\', text[++at]};
    } else if (text[at] == '$' || (text[at] == '\\' && at + 1 == text.size())) {
      throw Failure("the replacement '{}' is not translated; name groups as $0 to $9", text);
    } else {
      if (text[at] == '\\') ++at;
      replacement.append(text[at] == '\\' ? 2 : 1, text[at]);
    }
  }
  return replacement;
}

}  // namespace mwhist::query::spark
