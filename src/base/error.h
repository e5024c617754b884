#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <source_location>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace mwhist {

// Why a command stopped. Each value is the program's exit code.
enum class ErrorKind : std::uint8_t {
  kFailed = 1,
  kUsage = 2,
  kBadInput = 65,
  kNotYet = 75,
  kInterrupted = 130,
};

// What was wrong with a file or a server, whatever the exit code. Only kNotFound and kCorrupt show
// that data is gone, so only they may lead to a repair, or to advice to restore something.
enum class Cause : std::uint8_t {
  kOther,
  kNotFound,
  // The bytes were read, and are not what their writer wrote.
  kCorrupt,
  // An outage, a full disk or an I/O error. The same call may work later.
  kTransient,
  // A permission or a credential is lacking.
  kRefused,
  // Valid, for all we know, but beyond this program.
  kUnsupported,
};

// A failure worded for the user: what went wrong, where, and what to do about it.
class Error : public std::runtime_error {
 public:
  Error(ErrorKind kind, const std::string& message, Cause cause = Cause::kOther)
      : std::runtime_error(message), kind_(kind), cause_(cause) {}

  ErrorKind kind() const { return kind_; }
  Cause cause() const { return cause_; }
  bool IsDataLoss() const { return cause_ == Cause::kNotFound || cause_ == Cause::kCorrupt; }

  // The same failure, worded "<context>: <message>".
  Error Prefixed(std::string_view context) const;
  // The same failure, with this cause if it has none.
  Error Or(Cause cause) const { return {kind_, what(), cause_ == Cause::kOther ? cause : cause_}; }

 private:
  ErrorKind kind_;
  Cause cause_;
};

// Each of these makes an Error, for the caller to throw.
template <typename... Args>
Error Failure(fmt::format_string<Args...> text, Args&&... args) {
  return {ErrorKind::kFailed, fmt::format(text, std::forward<Args>(args)...)};
}

template <typename... Args>
Error Failure(Cause cause, fmt::format_string<Args...> text, Args&&... args) {
  return {ErrorKind::kFailed, fmt::format(text, std::forward<Args>(args)...), cause};
}

template <typename... Args>
Error Corrupt(fmt::format_string<Args...> text, Args&&... args) {
  return Failure(Cause::kCorrupt, text, std::forward<Args>(args)...);
}

template <typename... Args>
Error Unsupported(fmt::format_string<Args...> text, Args&&... args) {
  return Failure(Cause::kUnsupported, text, std::forward<Args>(args)...);
}

Cause CauseOf(std::error_code error);

// A system call's failure, worded "<text>: <the system's message>".
template <typename... Args>
Error SystemFailure(std::error_code error, fmt::format_string<Args...> text, Args&&... args) {
  return Failure(CauseOf(error), "{}: {}", fmt::format(text, std::forward<Args>(args)...),
                 error.message());
}

template <typename... Args>
Error UsageError(fmt::format_string<Args...> text, Args&&... args) {
  return {ErrorKind::kUsage, fmt::format(text, std::forward<Args>(args)...)};
}

template <typename... Args>
Error BadInput(fmt::format_string<Args...> text, Args&&... args) {
  return {ErrorKind::kBadInput, fmt::format(text, std::forward<Args>(args)...)};
}

template <typename... Args>
Error NotYet(fmt::format_string<Args...> text, Args&&... args) {
  return {ErrorKind::kNotYet, fmt::format(text, std::forward<Args>(args)...)};
}

[[noreturn]] void FailAssertion(std::string_view invariant, std::source_location where);

// States a precondition or an invariant, and checks it in every build. A broken one is a bug. It
// throws std::logic_error, which no repair or retry catches, so the run ends with nothing
// published.
inline void Assert(bool holds, std::string_view invariant,
                   std::source_location where = std::source_location::current()) {
  if (!holds) [[unlikely]] {
    FailAssertion(invariant, where);
  }
}

// For cleaning up, where a failure has a later remedy and must not hide an earlier one.
void Quietly(const auto& work) noexcept {
  try {
    work();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace mwhist
