#include "sources/baseline/dump_file.h"

#include <ranges>
#include <utility>

namespace mwhist::sources {
namespace {

// How far into a file its header is looked for, below a title or comments.
constexpr int kMaxTitleLines = 10;
constexpr std::size_t kOpeningBytes = std::size_t{64} << 10;

// Drops what comes before the header, or else before the first line that is not blank.
void SkipToFirstLine(Lines& lines) {
  std::string_view rest = lines.text;
  std::size_t start = rest.size();
  std::int64_t number = lines.first_number;
  for (int seen = 0; !rest.empty() && seen <= kMaxTitleLines; ++number) {
    const std::size_t position = lines.text.size() - rest.size();
    const std::string_view line = TakeLine(rest);
    if (IsBlankLine(line)) continue;
    const bool is_header = IsDumpHeader(line);
    if (seen++ == 0 || is_header) {
      start = position;
      lines.first_number = number;
    }
    // A row is never taken for a title.
    if (is_header || line.contains("\trevision\t") || line.contains("\tpage\t") ||
        line.contains("\tuser\t")) {
      break;
    }
  }
  if (start == lines.text.size()) lines.first_number = number;
  lines.text.erase(0, start);
}

// Nothing unless `field` is in quotes, with those inside it doubled.
std::optional<std::string> Unquote(std::string_view field) {
  if (field.size() < 2 || field.front() != '"' || field.back() != '"') return std::nullopt;
  std::string text;
  for (std::size_t at = 1; at + 1 < field.size(); ++at) {
    if (field[at] == '"') {
      ++at;
      if (at + 1 == field.size() || field[at] != '"') return std::nullopt;
    }
    text += field[at];
  }
  return text;
}

// Spreadsheets and CSV libraries quote every field, or else those that hold a quote. A title that
// is merely in quotes is therefore the dump's own.
std::string_view UndoQuoting(std::string_view line, Arena& arena) {
  const bool all_quoted = line.starts_with('"');
  if (!all_quoted && !line.contains(R"("")")) return line;
  std::string plain;
  for (const auto part : std::views::split(line, '\t')) {
    const std::string_view field(part);
    const std::optional<std::string> text = Unquote(field);
    plain += text && (all_quoted || text->contains('"')) ? *text : field;
    plain += '\t';
  }
  plain.pop_back();
  return arena.Keep(plain);
}

}  // namespace

DumpRows::DumpRows(std::string file, Lines lines, DumpLineParser parser)
    : file_(std::move(file)),
      lines_(std::move(lines)),
      parser_(std::move(parser)),
      next_number_(lines_.first_number) {}

bool DumpRows::Next(model::Row& row, Arena& arena, model::PresentDay* present) {
  while (position_ < lines_.text.size()) {
    std::string_view rest = std::string_view(lines_.text).substr(position_);
    const std::string_view line = TakeLine(rest);
    position_ = lines_.text.size() - rest.size();
    const std::int64_t number = next_number_++;
    if (IsBlankLine(line)) continue;
    try {
      // Published dumps quote nothing, and hold titles that only look quoted.
      parser_.Parse(file_.ends_with(".bz2") ? line : UndoQuoting(line, arena), row, arena);
      if (present != nullptr) parser_.ParsePresent(*present, arena);
      return true;
    } catch (const Error& error) {
      if (!IsDumpHeader(line)) throw BadLine(file_, number, error.what());
      if (!parser_.HasColumnsOf(line)) {
        throw BadLine(
            file_, number,
            "this header names other columns than the lines above it have; give each dump "
            "as a file of its own");
      }
    }
  }
  return false;
}

std::optional<DumpRows> DumpFile::Open() {
  auto reader = std::make_shared<LineReader>(file_);
  Lines opening;
  for (bool more = true; more && opening.text.empty();) {
    while (more && opening.text.size() < kOpeningBytes) {
      const std::optional<Lines> lines = reader->Next();
      more = lines.has_value();
      if (!lines) break;
      opening.text += lines->text;
      opening.stored_bytes += lines->stored_bytes;
    }
    SkipToFirstLine(opening);
  }
  if (opening.text.empty()) return std::nullopt;
  try {
    std::string_view text = opening.text;
    parser_.emplace(TakeLine(text));
  } catch (const Error& error) {
    throw BadLine(file_.name(), opening.first_number, error.what());
  }
  reader_ = std::move(reader);
  return DumpRows(file_.name(), std::move(opening), *parser_);
}

std::optional<DumpRows> DumpFile::Next() {
  std::unique_lock lock(mutex_);
  if (!std::exchange(opened_, true)) return Open();
  const std::shared_ptr<LineReader> reader = reader_;
  if (!reader || !parser_) return std::nullopt;
  DumpLineParser parser = *parser_;
  lock.unlock();
  if (auto lines = reader->Next())
    return DumpRows(file_.name(), *std::move(lines), std::move(parser));
  lock.lock();
  reader_.reset();
  parser_.reset();
  return std::nullopt;
}

}  // namespace mwhist::sources
