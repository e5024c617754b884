#include "cli/terminal.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <ctime>
#include <indicators/progress_bar.hpp>
#include <iostream>
#include <nlohmann/json.hpp>

namespace mwhist::cli {
namespace {

using Clock = std::chrono::steady_clock;
// Also the time a stage must last before it is drawn at all.
constexpr auto kRedrawEvery = std::chrono::milliseconds(200);

void Log(const nlohmann::json& record) {
  std::cerr << '\x1e' + record.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) +
                   '\n';
}

}  // namespace

struct Terminal::Progress {
  std::string name;
  std::int64_t total = 0;
  std::int64_t done = 0;
  Clock::time_point start = Clock::now();
  std::clock_t cpu_start = std::clock();
  Clock::time_point next_draw = start + kRedrawEvery;
  bool drawn = false;
  indicators::ProgressBar bar{
      indicators::option::BarWidth{24}, indicators::option::ShowPercentage{true},
      indicators::option::ShowElapsedTime{true}, indicators::option::Stream{std::cerr}};

  void Report() const { Log({{"stage", name}, {"done", done}, {"total", total}}); }
};

Terminal::Terminal(bool verbose, bool logs_json)
    : verbose_(verbose), logs_json_(logs_json), draws_(logs_json || isatty(STDERR_FILENO) != 0) {}
Terminal::~Terminal() = default;

void Terminal::Stage(std::string_view name, std::int64_t total) {
  if (!draws_ && !verbose_) return;
  const std::scoped_lock lock(mutex_);
  EndStage();
  progress_ = std::make_unique<Progress>();
  progress_->name = Printable(name);
  progress_->total = total;
  progress_->bar.set_option(indicators::option::PrefixText{progress_->name + " "});
  if (logs_json_) progress_->Report();
}

void Terminal::Advance(std::int64_t units) {
  if (!draws_) return;
  const std::scoped_lock lock(mutex_);
  if (!progress_) return;
  progress_->done += units;
  if (Clock::now() < progress_->next_draw) return;
  progress_->next_draw = Clock::now() + kRedrawEvery;
  if (logs_json_) return progress_->Report();
  progress_->drawn = true;
  if (progress_->total == 0) {
    std::cerr << '\r' << progress_->name << ' ' << FormatCount(progress_->done) << std::flush;
  } else {
    // At 100 the bar would end its line, and stay on the screen.
    progress_->bar.set_progress(
        std::min<std::int64_t>(99, 100 * progress_->done / progress_->total));
  }
}

void Terminal::Warn(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  Erase();
  if (logs_json_) return Log({{"warning", Printable(message)}});
  std::cerr << "warning: " << Printable(message) << '\n';
}

void Terminal::Fail(std::string_view message, ErrorKind kind) {
  EndProgress();
  if (logs_json_) return Log({{"error", Printable(message)}});
  // Unlike fmt::print, a stream does not throw if it cannot be written.
  std::cerr << (kind == ErrorKind::kNotYet ? "not yet: " : "error: ") << Printable(message) << '\n';
}

void Terminal::Note(std::string_view message) {
  const std::scoped_lock lock(mutex_);
  Erase();
  fmt::println("{}", Printable(message));
  std::fflush(stdout);
}

void Terminal::EndProgress() {
  const std::scoped_lock lock(mutex_);
  EndStage();
}

void Terminal::EndStage() {
  Erase();
  if (verbose_ && progress_) {
    const std::chrono::duration<double> time = Clock::now() - progress_->start;
    const double cpu = static_cast<double>(std::clock() - progress_->cpu_start) / CLOCKS_PER_SEC;
    std::cerr << fmt::format("{}: {:.2f} s, {:.2f} s of CPU\n", progress_->name, time.count(), cpu);
  }
  progress_.reset();
}

void Terminal::Erase() {
  if (progress_ && std::exchange(progress_->drawn, false)) std::cerr << "\r\033[K" << std::flush;
}

std::string Printable(std::string_view text) {
  std::string printable;
  for (const char letter : text) {
    const auto code = static_cast<unsigned char>(letter);
    if (std::iscntrl(code) != 0 && letter != '\n' && letter != '\t') {
      printable += fmt::format("\\x{:02x}", code);
    } else {
      printable += letter;
    }
  }
  return printable;
}

std::string FormatCount(std::int64_t count) { return fmt::format("{}", fmt::group_digits(count)); }

std::string FormatCount(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", FormatCount(count), noun, count == 1 ? "" : "s");
}

std::string FormatBytes(std::int64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  auto amount = static_cast<double>(bytes) / 1024;
  std::string_view prefixes = "KMGTPE";
  while (amount >= 1024) {
    amount /= 1024;
    prefixes.remove_prefix(1);
  }
  return fmt::format("{:.1f} {}B", amount, prefixes.front());
}

std::string FormatColumns(const std::vector<std::vector<std::string>>& rows) {
  std::vector<std::size_t> widths;
  for (const auto& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) line += fmt::format("{:{}}  ", row[i], widths[i]);
    text += line.substr(0, line.find_last_not_of(' ') + 1) + '\n';
  }
  return text;
}

}  // namespace mwhist::cli
