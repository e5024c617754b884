#include "sources/baseline/dump_dialect.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <ctime>
#include <optional>
#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "sources/baseline/dump_layout.h"

namespace mwhist::sources {
namespace {

// Any one row has more fields than this, and more NULLs.
constexpr std::ptrdiff_t kManyFields = 12;

struct Field {
  std::string text;
  bool is_quoted = false;
};

// Takes a field in quotes, with those inside it doubled, off the start of `rest`. Nothing unless a
// separator or the line's end follows.
std::optional<std::string> TakeQuoted(std::string_view& rest, char separator) {
  std::string text;
  for (std::size_t at = 1; at < rest.size() && rest[at] != '\t'; ++at) {
    if (rest[at] == '"') {
      ++at;
      if (at == rest.size() || rest[at] == separator) {
        rest.remove_prefix(at);
        return text;
      }
      if (rest[at] != '"') break;
    }
    text += rest[at];
  }
  return std::nullopt;
}

// Leaves the separator. With tabs, tools quote every text or else only what holds a quote, so a
// title that is merely in quotes is the dump's own unless `quotes_all`.
Field TakeField(std::string_view& rest, char separator, bool quotes_all) {
  if (rest.starts_with('"')) {
    std::string_view after = rest;
    std::optional<std::string> text = TakeQuoted(after, separator);
    if (text && (quotes_all || text->contains('"'))) {
      rest = after;
      return {*std::move(text), true};
    }
    if (!text && separator != '\t') {
      throw BadInput(
          "a quote is not closed where its field ends; save the file with quotes doubled, not "
          "escaped, lines that end in LF or CRLF, and no tab or line break in a field");
    }
  }
  const std::string_view text = rest.substr(0, rest.find(separator));
  rest.remove_prefix(text.size());
  return {std::string(text)};
}

// Such as 7 for `V7`.
std::optional<int> NumberIn(std::string_view name) {
  for (const std::string_view prefix : {"", "v", "x", "f", "_c", "column", "column_"}) {
    if (!name.starts_with(prefix)) continue;
    if (const auto number = ParseNumber<int>(name.substr(prefix.size()))) return number;
  }
  return std::nullopt;
}

// What pandas calls the row numbers that it has saved, or read back.
bool IsIndexName(std::string_view name) {
  return name.empty() || name == "index" || name == "level_0" || name == "__index_level_0__" ||
         name.starts_with("unnamed:");
}

}  // namespace

DumpDialect DumpDialect::Of(std::string_view opening, bool may_be_published) {
  const auto count = [&](char letter) { return std::ranges::count(opening, letter); };
  DumpDialect dialect;
  const char likeliest = std::ranges::max({',', ';', '|'}, {}, count);
  if (count('\t') < kManyFields && count(likeliest) >= kManyFields) dialect.separator_ = likeliest;
  // Each row has several, which a published dump spells in small letters.
  const bool has_respelled_booleans =
      !opening.contains("\tfalse\t") &&
      (opening.contains("\tFalse\t") || opening.contains("\tFALSE\t"));
  dialect.is_resaved_ = dialect.separator_ != '\t' || has_respelled_booleans;
  dialect.has_quotes_ = dialect.is_resaved_ || !may_be_published;
  // No row of a dump has such a text in four fields on end.
  for (const std::string_view null : {"NA", "NULL", "\\N", "NaN", "nan", "None"}) {
    if (!opening.contains(fmt::format("{0}{1}{0}{1}{0}{1}{0}{1}{0}", dialect.separator_, null))) {
      continue;
    }
    dialect.null_ = null;
    dialect.has_quotes_ = dialect.is_resaved_ = true;
  }
  return dialect;
}

DumpDialect DumpDialect::OfParquet() {
  DumpDialect dialect;
  dialect.is_resaved_ = true;
  return dialect;
}

std::string_view DumpDialect::AsPublished(std::string_view line, Arena& arena) const {
  if (!has_quotes_) return line;
  // The wiki's name is the first text, perhaps after an index.
  const std::size_t first_text = std::min(line.find_first_not_of("0123456789\t"), line.size());
  const bool quotes_all = separator_ != '\t' || line.substr(first_text).starts_with('"');
  if (!quotes_all && null_.empty() && !line.contains(R"("")")) return line;
  std::string plain;
  for (;; line.remove_prefix(1)) {
    const Field field = TakeField(line, separator_, quotes_all);
    if (field.is_quoted || field.text != null_) plain += field.text;
    if (line.empty()) return arena.Keep(plain);
    plain += '\t';
  }
}

void NameNumberedColumns(std::span<std::string> names) {
  std::vector<std::string*> numbered;
  std::optional<int> last;
  for (std::string& name : names) {
    if (IsIndexName(name)) continue;
    const std::optional<int> number = NumberIn(name);
    if (!number || (last && *number - 1 != *last) || *number < 0) return;
    last = number;
    numbered.push_back(&name);
  }
  if (!std::ranges::contains(kDumpLayouts, numbered.size())) return;
  for (const auto& [name, known] : std::views::zip(numbered, DumpColumnNames(numbered.size()))) {
    *name = known;
  }
}

std::string AsIsoTime(std::string_view text) {
  const std::string given(text);
  for (const char* format : {"%Y/%m/%d %T", "%d.%m.%Y %T", "%d %b %Y %T"}) {
    std::tm parts{};
    if (const char* rest = strptime(given.c_str(), format, &parts)) {
      return fmt::format("{:%F %T}{}", parts, rest);
    }
  }
  return {};
}

std::vector<std::string> ParsePrintedList(std::string_view text) {
  std::vector<std::string> items;
  text = text.substr(1, text.size() - 2);
  for (std::size_t at = 0; (at = text.find_first_not_of(", ", at)) != std::string_view::npos;) {
    const bool is_quoted = text[at] == '\'' || text[at] == '"';
    const char end = is_quoted ? text[at++] : ',';
    std::string& item = items.emplace_back();
    for (; at < text.size() && text[at] != end; ++at) {
      if (is_quoted && text[at] == '\\' && at + 1 < text.size()) {
        if (!std::string_view(R"(\'"/)").contains(text[++at])) {
          throw BadInput("a list has the escape \\{}; save its items as they are, joined by commas",
                         text[at]);
        }
      }
      item += text[at];
    }
    ++at;
  }
  return items;
}

}  // namespace mwhist::sources
