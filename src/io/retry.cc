#include "io/retry.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>

#include "base/parallel.h"
#include "io/settings.h"

namespace mwhist::io {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::milliseconds;

constexpr milliseconds kFirstPause{100};
constexpr int kMostDoublings = 5;
constexpr int kFailuresBeforeWarning = 3;

bool StopIsRequested() {
  try {
    ThrowIfStopRequested();
    return false;
  } catch (const Error&) {
    return true;
  }
}

std::atomic<bool> gave_up = false;

}  // namespace

void SleepUntil(Clock::time_point end) {
  // A signal handler cannot wake a thread.
  while (Clock::now() < end && !StopIsRequested()) {
    std::this_thread::sleep_until(std::min(end, Clock::now() + milliseconds(50)));
  }
}

Backoff::Backoff()
    : hopeless_(gave_up && (std::uncaught_exceptions() > 0 || std::current_exception())) {}

bool Backoff::Pause(std::string_view cause, std::chrono::seconds at_least) {
  static std::atomic<Clock::time_point> silent_until;
  const Settings& settings = ProcessSettings();
  const Clock::time_point now = Clock::now();
  if (failures_++ == 0) deadline_ = now + settings.retry_time;
  if (hopeless_ || now + at_least >= deadline_ || StopIsRequested()) {
    gave_up = true;
    return false;
  }
  if (failures_ == kFailuresBeforeWarning && silent_until.exchange(deadline_) < now) {
    settings.reporter->Warn(fmt::format("{}; trying again", cause));
  }
  const milliseconds pause = std::max<milliseconds>(
      at_least, kFirstPause * (1 << std::min(failures_ - 1, kMostDoublings)));
  // Requests that failed together should not all come back together.
  SleepUntil(now + pause + milliseconds(SystemRandom() % (pause.count() / 4)));
  return true;
}

}  // namespace mwhist::io
