#include "sources/baseline/dump_file.h"

#include <utility>

#include "sources/baseline/parquet_lines.h"

namespace mwhist::sources {
namespace {

// How far into a file its header is looked for, below a title or comments.
constexpr int kMaxTitleLines = 10;
constexpr std::size_t kOpeningBytes = std::size_t{64} << 10;

// Drops what comes before the header, or else before the first line that is not blank.
void SkipToFirstLine(Lines& lines, const DumpDialect& dialect) {
  Arena arena;
  std::string_view rest = lines.text;
  std::size_t start = rest.size();
  std::int64_t number = lines.first_number;
  for (int seen = 0; !rest.empty() && seen <= kMaxTitleLines; ++number) {
    const std::size_t position = lines.text.size() - rest.size();
    std::string_view line = TakeLine(rest);
    try {
      line = dialect.AsPublished(line, arena);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a title's quotes need not pair.
    }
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

}  // namespace

DumpRows::DumpRows(std::string file, Lines lines, DumpLineParser parser)
    : file_(std::move(file)),
      lines_(std::move(lines)),
      parser_(std::move(parser)),
      next_number_(lines_.first_number) {}

bool DumpRows::Next(model::Row& row, Arena& arena, model::PresentDay* present) {
  while (position_ < lines_.text.size()) {
    std::string_view rest = std::string_view(lines_.text).substr(position_);
    std::string_view line = TakeLine(rest);
    position_ = lines_.text.size() - rest.size();
    const std::int64_t number = next_number_++;
    try {
      line = parser_.dialect().AsPublished(line, arena);
      if (IsBlankLine(line)) continue;
      parser_.Parse(line, row, arena);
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
  const bool is_parquet = IsParquet(file_);
  std::shared_ptr<LineSource> reader =
      is_parquet ? OpenParquetLines(file_) : std::make_shared<LineReader>(file_);
  DumpDialect dialect = DumpDialect::OfParquet();
  Lines opening{.first_number = is_parquet ? 0 : 1};
  for (bool more = true; more && opening.text.empty();) {
    while (more && opening.text.size() < kOpeningBytes) {
      const std::optional<Lines> lines = reader->Next();
      more = lines.has_value();
      if (!lines) break;
      opening.text += lines->text;
      opening.stored_bytes += lines->stored_bytes;
    }
    if (!is_parquet) dialect = DumpDialect::Of(opening.text, file_.name().ends_with(".bz2"));
    SkipToFirstLine(opening, dialect);
  }
  if (opening.text.empty()) return std::nullopt;
  try {
    std::string_view text = opening.text;
    Arena arena;
    parser_.emplace(dialect.AsPublished(TakeLine(text), arena), dialect);
  } catch (const Error& error) {
    throw BadLine(file_.name(), opening.first_number, error.what());
  }
  reader_ = std::move(reader);
  return DumpRows(file_.name(), std::move(opening), *parser_);
}

std::optional<DumpRows> DumpFile::Next() {
  std::unique_lock lock(mutex_);
  if (!std::exchange(opened_, true)) return Open();
  const std::shared_ptr<LineSource> reader = reader_;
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
