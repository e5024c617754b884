#include <arrow/csv/options.h>
#include <arrow/csv/parser.h>
#include <arrow/util/string.h>

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "base/arrow_status.h"
#include "base/error.h"
#include "sources/namespaces/formats.h"

namespace mwhist::sources {
namespace {

using Cells = std::vector<std::string>;

constexpr std::string_view kSeparators = ",;\t|";
constexpr std::size_t kMaxRowBytes = 64 << 10;
constexpr int kMaxTitleLines = 50;

// Parses a row at a time, because titles and empty rows have other widths than the table.
class Rows {
 public:
  Rows(std::string_view file, std::string_view text, char separator) : file_(file), rest_(text) {
    options_.delimiter = separator;
    options_.ignore_empty_lines = false;
  }

  // The next row that holds something and is no comment.
  std::optional<Cells> Next() {
    while (!rest_.empty()) {
      Cells cells = Parse();
      if (!std::ranges::all_of(cells, &std::string::empty) && !cells[0].starts_with('#')) {
        return cells;
      }
    }
    return std::nullopt;
  }

  std::int64_t line() const { return line_; }
  std::string place() const { return fmt::format("{}:{}", file_, line_); }

 private:
  Cells Parse() {
    line_ = next_line_;
    arrow::csv::BlockParser parser(options_, /*num_cols=*/-1, /*first_row=*/-1, /*max_num_rows=*/1);
    std::uint32_t size = 0;
    const arrow::Status status = rest_.size() <= kMaxRowBytes
                                     ? parser.ParseFinal(rest_, &size)
                                     : parser.Parse(rest_.substr(0, kMaxRowBytes), &size);
    if (!status.ok() || parser.num_rows() == 0) {
      throw BadInput("{}: the row is over {} KiB, or a quote is left open", place(),
                     kMaxRowBytes >> 10);
    }
    const std::string_view row = rest_.substr(0, size);
    next_line_ += std::max<std::int64_t>(1, std::ranges::count(row, '\n'));
    rest_.remove_prefix(size);
    Cells cells;
    Check(parser.VisitLastRow([&](const std::uint8_t* data, std::uint32_t length, bool /*quoted*/) {
      cells.push_back(arrow::internal::TrimString(std::string(data, data + length)));
      return arrow::Status::OK();
    }));
    return cells;
  }

  std::string_view file_;
  std::string_view rest_;
  arrow::csv::ParseOptions options_;
  std::int64_t line_ = 0;
  std::int64_t next_line_ = 1;
};

struct Column {
  std::string_view name;
  std::size_t usual_position;
  std::array<std::string_view, 4> spellings;  // In lower case, letters only.
};

// In the order of NamespaceEntry. A map may lack all but the first few.
constexpr std::size_t kRequiredColumns = 3;
constexpr std::array<Column, 6> kColumns = {{
    {"dbname", 3, {"dbname", "wikiid", "wikidb", "wiki"}},
    {"namespace", 7, {"namespace", "namespaceid", "namespacenumber", "ns"}},
    {"namespace_is_content",
     11,
     {"namespaceiscontent", "iscontent", "content", "contentnamespace"}},
    {"namespace_localized_name", 9, {"namespacelocalizedname", "namespacename"}},
    {"sitename", 2, {"sitename"}},
    {"home_page", 4, {"homepage", "mainpage"}},
}};

using Positions = std::array<std::size_t, kColumns.size()>;

Positions UsualPositions() {
  Positions positions{};
  std::ranges::transform(kColumns, positions.begin(), &Column::usual_position);
  return positions;
}

// Hive puts the table's name and a dot before a column's.
std::string Spelling(std::string_view cell) {
  std::string letters = arrow::internal::AsciiToLower(cell.substr(cell.rfind('.') + 1));
  std::erase_if(letters, [](char c) { return c < 'a' || c > 'z'; });
  return letters;
}

// Returns nothing if the row is no header.
std::optional<Positions> ReadHeader(const Cells& cells, const Rows& rows) {
  Positions positions{};
  for (std::size_t i = 0; i < kColumns.size(); ++i) {
    positions[i] = cells.size();
    for (const std::string_view spelling : kColumns[i].spellings) {
      if (positions[i] < cells.size() || spelling.empty()) break;
      positions[i] = std::ranges::find(cells, spelling, Spelling) - cells.begin();
    }
  }
  const auto missing =
      std::ranges::count(std::span(positions).first<kRequiredColumns>(), cells.size());
  if (missing > 1) return std::nullopt;
  if (missing == 1) {
    throw BadInput("{}: the header has no `{}` column", rows.place(),
                   kColumns[std::ranges::find(positions, cells.size()) - positions.begin()].name);
  }
  return positions;
}

// Loose, so that a damaged first row is reported and not taken for a title.
bool LooksLikeData(const Cells& cells) {
  const auto is_number = [](const std::string& cell) {
    return !cell.empty() && cell.find_first_not_of("-.0123456789") == std::string::npos;
  };
  const auto filled = std::ranges::count_if(cells, std::not_fn(&std::string::empty));
  return filled >= 6 && std::ranges::any_of(cells, is_number);
}

WikiNamespaces ReadTable(Rows& rows, const Cells& first, const std::optional<Positions>& header) {
  const Positions at = header.value_or(UsualPositions());
  const std::size_t width = std::ranges::max(std::span(at).first<kRequiredColumns>()) + 1;
  WikiNamespaces map;
  for (std::optional<Cells> cells = first; cells; cells = rows.Next()) {
    if (header && *cells == first) continue;  // Files joined end to end repeat it.
    if (cells->size() < width) {
      throw BadInput("{}: the row that starts {:?} ends at column {}, but the map needs {}",
                     rows.place(), cells->front().substr(0, 40), cells->size(), width);
    }
    // The position of a column that the header lacks is just past its end.
    if (header) cells->resize(first.size());
    const auto cell = [&](int column) {
      return at[column] < cells->size() ? (*cells)[at[column]] : "";
    };
    AddNamespace({cell(0), cell(1), cell(2), cell(3), cell(4), cell(5)}, rows.place(), map);
  }
  return map;
}

}  // namespace

WikiNamespaces ReadNamespaceCsv(const std::string& file, std::string_view text) {
  for (const char separator : kSeparators) {
    Rows rows(file, text, separator);
    for (auto cells = rows.Next(); cells && rows.line() <= kMaxTitleLines; cells = rows.Next()) {
      const std::optional<Positions> header = ReadHeader(*cells, rows);
      if (header || LooksLikeData(*cells)) return ReadTable(rows, *cells, header);
    }
  }
  return {};
}

}  // namespace mwhist::sources
