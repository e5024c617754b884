#include "sources/baseline/dump_line.h"

#include <arrow/util/string.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <concepts>
#include <ranges>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "sources/baseline/dump_layout.h"
#include "sources/baseline/projection.h"
#include "sources/limits.h"

namespace mwhist::sources {
namespace {

using model::PresentDay;
using model::Row;
using model::TextList;

// Dumps up to 2019-12 spell NULL and lists so. Later ones leave the field empty and join the items.
constexpr std::string_view kOldNull = "null";
constexpr std::string_view kOldListStart = "array(";

constexpr std::size_t kMaxHeaderBytes = std::size_t{64} << 10;

// Also as Hive prints it (table.column) and as the dumps' documentation does (column_escaped).
std::string ColumnName(std::string_view cell) {
  constexpr std::string_view kPadding = " \"";
  cell.remove_prefix(std::min(cell.find_first_not_of(kPadding), cell.size()));
  cell = cell.substr(0, cell.find_last_not_of(kPadding) + 1);
  cell.remove_prefix(cell.rfind('.') + 1);
  std::string name = arrow::internal::AsciiToLower(cell);
  std::ranges::replace(name, ' ', '_');
  for (const std::string_view suffix : {"_escaped", "_string"}) {
    if (name.ends_with(suffix)) name.resize(name.size() - suffix.size());
  }
  return name == "wiki_id" ? "wiki_db" : name;
}

std::vector<std::string> HeaderNames(std::string_view line) {
  std::vector<std::string> names;
  if (line.size() > kMaxHeaderBytes || line.contains('\r')) return names;
  for (const auto cell : std::views::split(line, '\t')) {
    names.push_back(ColumnName(std::string_view(cell)));
  }
  NameNumberedColumns(names);
  return names;
}

std::vector<std::string> LayoutNames(std::string_view line) {
  const auto fields = static_cast<std::size_t>(std::ranges::count(line, '\t')) + 1;
  if (constexpr std::string_view kUnnamed = "\tUnnamed: ";
      line.find(kUnnamed) != line.rfind(kUnnamed)) {
    throw BadInput("pandas has taken this row for a header; read the dump with header=None");
  }
  // A number before the wiki's name is the row's, from a data frame.
  const std::size_t index_fields =
      ParseNumber<std::int64_t>(line.substr(0, line.find('\t'))) && fields > 1 ? 1 : 0;
  if (std::ranges::contains(kDumpLayouts, fields - index_fields)) {
    std::vector<std::string> names(index_fields);
    for (const std::string_view name : DumpColumnNames(fields - index_fields)) {
      names.emplace_back(name);
    }
    return names;
  }
  if (line.contains('\0')) throw BadInput("this is not UTF-8 text; give the dump as published");
  if (fields == 1) {
    throw BadInput(
        "{} is not a dump's line, whose fields are separated by tabs or commas; give the dump as "
        "published",
        Excerpt(line));
  }
  throw BadInput(
      "the line has {} fields{}, but a dump has {}; give the dump as published, or add a "
      "header row that names its columns",
      fields, line.contains('\r') ? " (a CR alone ends no line)" : "",
      fmt::join(kDumpLayouts, ", "));
}

// Each Read takes a field that is not NULL, and returns false if it is no value of the type.
bool Read(std::string_view field, std::string_view& value) {
  value = field;
  return IsUtf8(field);
}

bool Read(std::string_view field, Timestamp& value) {
  std::optional<Timestamp> time = ParseWideTime(field);
  if (!time) time = ParseWideTime(AsIsoTime(field));
  value = time.value_or(Timestamp());
  return time.has_value();
}

template <std::signed_integral T>
bool Read(std::string_view field, T& value) {
  const char* const end = std::to_address(field.end());
  const auto [rest, error] = std::from_chars(std::to_address(field.begin()), end, value);
  // pandas writes 12.0 in a column that has NULLs.
  const std::string_view fraction(rest, end);
  if (error == std::errc() && (fraction.empty() || fraction == ".0" || fraction == ",0"))
    return true;
  // R writes 1e+05. A spreadsheet does so from twelve digits on, and then drops some.
  constexpr double kLeastRounded = 1e11;
  const double number = ParseNumber<double>(field).value_or(kLeastRounded);
  if (!LowerCase(field).contains("e+") || !(std::abs(number) < kLeastRounded)) return false;
  const auto whole = static_cast<std::int64_t>(number);
  value = static_cast<T>(whole);
  return std::in_range<T>(whole) && static_cast<double>(whole) == number;
}

bool Read(std::string_view field, bool& value) {
  value = field == "true";
  if (value || field == "false") return true;
  value = arrow::internal::AsciiEqualsCaseInsensitive(field, "true");
  return value || arrow::internal::AsciiEqualsCaseInsensitive(field, "false");
}

// Splits at `separator`, which is text where a backslash comes before its first character.
TextList SplitItems(std::string_view text, std::string_view separator, Arena& arena) {
  char* const packed = arena.Allocate(text.size() + 1);
  char* end = packed;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '\\' && text.substr(at + 1).starts_with(separator.front())) {
      *end++ = text[++at];
    } else if (text[at] == separator.front() && text.substr(at).starts_with(separator)) {
      *end++ = TextList::kItemEnd;
      at += separator.size() - 1;
    } else {
      *end++ = text[at];
    }
  }
  *end++ = TextList::kItemEnd;
  return TextList({packed, end});
}

bool ReadList(std::string_view field, bool old_spelling, TextList& value, Arena& arena) {
  if (!IsUtf8(field)) return false;
  if (!old_spelling) {
    value = SplitItems(field, ",", arena);
    return true;
  }
  if (!field.starts_with(kOldListStart) || !field.ends_with(')')) return false;
  field = field.substr(kOldListStart.size(), field.size() - kOldListStart.size() - 1);
  if (field.empty()) return true;
  if (field.size() < 2 || field.front() != '"' || field.back() != '"') return false;
  value = SplitItems(field.substr(1, field.size() - 2), R"(",")", arena);
  return true;
}

bool ReadPrintedList(std::string_view field, TextList& value, Arena& arena) {
  std::string packed;
  for (const std::string& item : ParsePrintedList(field)) TextList::Append(packed, item);
  value = TextList(arena.Keep(packed));
  return IsUtf8(field);
}

template <typename T>
constexpr std::string_view kExpected = "a whole number in range";
template <>
constexpr std::string_view kExpected<std::string_view> = "UTF-8 text";
template <>
constexpr std::string_view kExpected<Timestamp> = kExpectedTime;
template <>
constexpr std::string_view kExpected<bool> = "true or false";
template <>
constexpr std::string_view kExpected<TextList> = "a list of UTF-8 text";

}  // namespace

bool IsBlankLine(std::string_view line) {
  return std::ranges::all_of(line, [](char byte) { return byte == ' ' || byte == '\t'; });
}

bool IsDumpHeader(std::string_view line) {
  const std::vector<std::string> names = HeaderNames(line);
  return std::ranges::contains(names, "event_entity") &&
         std::ranges::contains(names, "event_timestamp");
}

DumpLineParser::DumpLineParser(std::string_view first_line, DumpDialect dialect)
    : dialect_(dialect),
      names_(IsDumpHeader(first_line) ? HeaderNames(first_line) : LayoutNames(first_line)) {
  const auto find = [&](std::string_view name) -> std::size_t {
    if (std::ranges::count(names_, name) > 1) throw BadInput("the header names {} twice", name);
    return std::ranges::find(names_, name) - names_.begin();
  };
  std::vector<std::string_view> missing;
  model::ForEachColumn([&]<typename T>(const model::Column<T>& column) {
    if constexpr (!std::same_as<T, model::ControlMap>) {
      const std::string_view name = WideName(column.name);
      if (name.empty()) return;
      if (const std::size_t field = find(name); field < names_.size()) {
        std::get<std::vector<Binding<Row, T>>>(bindings_).push_back({field, column.member});
      } else if (IsInEveryLayout(name)) {
        missing.push_back(name);
      }
    }
  });
  PresentDay::ForEachColumn([&]<typename T>(const char* name, std::optional<T> PresentDay::* member,
                                            const char*) {
    if (const std::size_t field = find(name); field < names_.size()) {
      std::get<std::vector<Binding<PresentDay, T>>>(present_bindings_).push_back({field, member});
    }
  });
  constexpr std::string_view kAccountColumn = "event_user_is_created_by_self";
  account_field_ = find(kAccountColumn);
  if (account_field_ == names_.size()) missing.push_back(kAccountColumn);
  if (!missing.empty()) {
    throw BadInput("the header lacks {}; give all of the dump's columns", fmt::join(missing, ", "));
  }
  page_id_field_ = find("page_id");
  user_id_field_ = find("user_id");
  title_field_ = find("page_title_historical");
  previous_revision_field_ = find("page_seconds_since_previous_revision");
}

void DumpLineParser::Split(std::string_view line) {
  if (line.size() > kMaxRecordBytes) {
    throw BadInput("the line is longer than {} MiB, the limit", kMaxRecordBytes >> 20);
  }
  if (starts_.size() < line.size() + 2) starts_.resize(line.size() + 2);
  // Fields are too short for a search, and too uneven for a branch.
  std::uint32_t* next = starts_.data() + 1;
  std::uint32_t position = 0;
#pragma GCC unroll 8
  for (const char byte : line) {
    *next = ++position;
    next += byte == '\t' ? 1 : 0;
  }
  *next = position + 1;
  line_ = line;
  if (const auto fields = static_cast<std::size_t>(next - starts_.data());
      fields != names_.size()) {
    throw BadInput("the line has {} fields, but the file's first has {}; {}", fields, names_.size(),
                   dialect_.is_resaved() && fields > names_.size()
                       ? "save the file with quotes around each field that holds its separator"
                       : "it is cut off or edited, so fetch the file again");
  }
}

template <typename Record, typename T>
void DumpLineParser::Fill(const std::vector<Binding<Record, T>>& bindings, Record& row,
                          Arena& arena) const {
  for (const auto& [index, member] : bindings) {
    const std::string_view field = Field(index);
    if (field.empty() || (old_spelling_ && field == kOldNull)) {
      (row.*member).reset();
      continue;
    }
    T& value = (row.*member).emplace();
    bool sound = false;
    if constexpr (std::same_as<T, TextList>) {
      sound = dialect_.is_resaved() && field.starts_with('[') && field.ends_with(']')
                  ? ReadPrintedList(field, value, arena)
                  : ReadList(field, old_spelling_, value, arena);
    } else {
      sound = Read(field, value);
    }
    if (!sound) [[unlikely]] {
      throw BadInput("{} (field {}) is {}, not {}", names_[index], index + 1, Excerpt(field),
                     kExpected<T>);
    }
  }
}

// An empty field stands for both NULL and the empty list. The rest of the row tells which.
void DumpLineParser::RestoreEmptyLists(Row& row) const {
  const auto empty_if = [](bool condition, std::optional<TextList>& list) {
    if (condition && !list) list.emplace();
  };
  const bool actor_has_account = !Field(account_field_).empty();
  const bool is_user = row.event_entity == model::kEntityUser;
  empty_if(row.event_entity == model::kEntityRevision, row.revision_deleted_parts);
  empty_if(is_user, row.user_groups_historical);
  empty_if(is_user, row.user_is_bot_by_historical);
  empty_if(actor_has_account, row.event_user_groups_historical);
  empty_if(actor_has_account || row.event_entity != model::kEntityPage,
           row.event_user_is_bot_by_historical);
}

void DumpLineParser::Parse(std::string_view line, Row& row, Arena& arena) {
  Split(line);
  // No row has both ids.
  old_spelling_ = Field(page_id_field_) == kOldNull || Field(user_id_field_) == kOldNull;
  std::apply([&](const auto&... bindings) { (Fill(bindings, row, arena), ...); }, bindings_);
  const std::string fault = IdentityFault(row.wiki_id.value_or(""), row.event_entity.value_or(""),
                                          row.event_type.value_or(""));
  if (!fault.empty()) throw BadInput("{}", fault);
  if (!old_spelling_) {
    RestoreEmptyLists(row);
  } else if (row.page_namespace_historical && Field(title_field_) == kOldNull) {
    row.page_title_historical = kOldNull;  // Dictionaries have such a page.
  }
}

void DumpLineParser::ParsePresent(PresentDay& present, Arena& arena) const {
  std::apply([&](const auto&... bindings) { (Fill(bindings, present, arena), ...); },
             present_bindings_);
  if (old_spelling_ && present.page_namespace && !present.page_title) present.page_title = kOldNull;
  if (!old_spelling_ && present.user_text && !present.user_blocks) present.user_blocks.emplace();
}

bool DumpLineParser::HasColumnsOf(std::string_view header) const {
  return HeaderNames(header) == names_;
}

std::optional<Timestamp> DumpLineParser::PreviousRevisionTime(const Row& row) const {
  std::int32_t seconds = 0;
  if (previous_revision_field_ == names_.size() || !row.event_timestamp ||
      !Read(Field(previous_revision_field_), seconds)) {
    return std::nullopt;
  }
  return *row.event_timestamp - std::chrono::seconds(seconds);
}

}  // namespace mwhist::sources
