#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "base/error.h"

namespace mwhist::io {

// A request fails if it takes longer than this to connect, or if the server falls silent so long.
inline constexpr long kConnectSeconds = 10;  // libcurl's type.
inline constexpr long kSilentSeconds = 120;

// A failure that may pass, such as a server that is restarting.
class Transient : public Error {
 public:
  explicit Transient(const std::string& message, std::chrono::seconds retry_after = {})
      : Error(ErrorKind::kFailed, message, Cause::kTransient), retry_after_(retry_after) {}

  // How long the server asked to be left alone.
  std::chrono::seconds retry_after() const { return retry_after_; }

 private:
  std::chrono::seconds retry_after_;
};

// Ends early when a stop is requested.
void SleepUntil(std::chrono::steady_clock::time_point end);

// Paces the attempts at one request, for the process's retry time from its first failure.
class Backoff {
 public:
  Backoff();

  // Call it after each failure. It pauses and returns true, or returns false to give up.
  bool Pause(std::string_view cause, std::chrono::seconds at_least = {});

 private:
  // Cleaning up after a request that was given up must not wait again for each file.
  bool hopeless_;
  int failures_ = 0;
  std::chrono::steady_clock::time_point deadline_;
};

// Repeats `request`, which must be safe to repeat, while it throws Transient.
template <typename Request>
auto Retrying(const Request& request) {
  for (Backoff backoff;;) {
    try {
      return request();
    } catch (const Transient& failure) {
      if (!backoff.Pause(failure.what(), failure.retry_after())) throw;
    }
  }
}

}  // namespace mwhist::io
