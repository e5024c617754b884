#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>

#include "base/runtime.h"

namespace mwhist::load {

// Shows no stage, and each warning once an hour: each batch would repeat them.
class BatchReporter : public Reporter {
 public:
  explicit BatchReporter(Reporter& shown) : shown_(shown) {}

  void Warn(std::string_view message) override {
    const std::scoped_lock lock(mutex_);
    const Clock::time_point now = Clock::now();
    std::erase_if(said_,
                  [&](const auto& entry) { return now - entry.second > std::chrono::hours(1); });
    if (said_.emplace(message, now).second) shown_.Warn(message);
  }

 private:
  using Clock = std::chrono::steady_clock;

  Reporter& shown_;
  std::mutex mutex_;
  std::map<std::string, Clock::time_point> said_;
};

}  // namespace mwhist::load
