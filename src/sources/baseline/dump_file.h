#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/arena.h"
#include "base/error.h"
#include "base/runtime.h"
#include "io/input_files.h"
#include "sources/baseline/dump_line.h"
#include "sources/baseline/line_reader.h"

namespace mwhist::sources {

// BadInput at a known line.
class BadLine : public Error {
 public:
  BadLine(std::string_view file, std::int64_t number, std::string_view cause)
      : Error(ErrorKind::kBadInput, fmt::format("{}:{}: {}", file, number, cause)),
        number_(number) {}
  std::int64_t number() const { return number_; }

 private:
  std::int64_t number_;
};

// A stretch of a dump's rows. Not thread-safe.
class DumpRows {
 public:
  DumpRows(std::string file, Lines lines, DumpLineParser parser);

  // As DumpLineParser::Parse, passing over blank lines and repeats of the header. False at the end.
  bool Next(model::Row& row, Arena& arena, model::PresentDay* present = nullptr);

  const DumpLineParser& parser() const { return parser_; }
  std::int64_t stored_bytes() const { return lines_.stored_bytes; }

 private:
  std::string file_;
  Lines lines_;
  DumpLineParser parser_;
  std::size_t position_ = 0;
  std::int64_t next_number_;
};

// A dump, which any number of threads may read together. It is opened by the first call.
class DumpFile {
 public:
  explicit DumpFile(io::InputFile file) : file_(std::move(file)) {}

  // Nothing at the end of the file.
  std::optional<DumpRows> Next();

 private:
  std::optional<DumpRows> Open();

  io::InputFile file_;
  std::mutex mutex_;
  bool opened_ = false;
  std::shared_ptr<LineSource> reader_;  // Null when there is no more to read.
  std::optional<DumpLineParser> parser_;
};

// Throws BadInput if a wiki's yearly or monthly dumps stop before `month`, or skip a period. The
// publisher writes no file for a period without rows, as after an import of old revisions, so a
// skip is only a warning where the next file shows that no page was edited in it.
void CheckDumpSeries(std::span<const io::InputFile> dumps, Month month, Reporter& reporter);

}  // namespace mwhist::sources
