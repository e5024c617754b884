#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/runtime.h"

namespace mwhist::cli {

// Shows warnings on standard error, and a progress bar there if it is a terminal.
class Terminal : public Reporter {
 public:
  // If `verbose`, it also logs each stage as it ends, with the time that it took.
  // With `logs_json`, for a program that shows them itself, each warning, error and step of
  // progress is instead a line of JSON after the character RS, as in RFC 7464.
  Terminal(bool verbose, bool logs_json);
  ~Terminal() override;

  void Stage(std::string_view name, std::int64_t total) override;
  void Advance(std::int64_t units) override;
  void Warn(std::string_view message) override;
  // Prints a line of standard output in the middle of a stage, which goes on.
  void Note(std::string_view message);
  void Fail(std::string_view message, ErrorKind kind);
  void EndProgress();

 private:
  struct Progress;

  void Erase();
  void EndStage();

  bool verbose_;
  bool logs_json_;
  bool draws_;
  std::mutex mutex_;
  std::unique_ptr<Progress> progress_;
};

// `text` with control characters spelled out, so that names from the input cannot drive a terminal.
std::string Printable(std::string_view text);

// Such as `1,234,567`.
std::string FormatCount(std::int64_t count);
// Such as `1 row` and `1,200 rows`.
std::string FormatCount(std::int64_t count, std::string_view noun);
// Such as `12.3 MB`, in powers of 1024.
std::string FormatBytes(std::int64_t bytes);
// Aligned columns, one line a row. The first row is usually the header.
std::string FormatColumns(const std::vector<std::vector<std::string>>& rows);

}  // namespace mwhist::cli
