#pragma once

#include <cstdint>
#include <mutex>
#include <string_view>

#include "base/error.h"

namespace mwhist::testing {

enum class Fault : std::uint8_t {
  kNone,
  kFailOnce,    // The step has no effect, and reports an error.
  kLostReply,   // The step takes effect, but reports an error; a commit reports "unknown".
  kLostCommit,  // As kFailOnce, but a commit reports "unknown".
  kDiskFull,    // From this step on, everything but deleting fails.
  kCrash,       // This step and all later ones fail, reads too.
  kCrashAfter,  // As kCrash, but this step takes effect.
  // For these two, the steps are reads and nothing else.
  kReadFails,
  kOutage,  // This read and all later ones fail.
};

inline constexpr Fault kAllFaults[] = {Fault::kFailOnce,  Fault::kLostReply, Fault::kLostCommit,
                                       Fault::kDiskFull,  Fault::kCrash,     Fault::kCrashAfter,
                                       Fault::kReadFails, Fault::kOutage};

enum class Step : std::uint8_t { kCreate, kWrite, kClose, kSync, kDelete, kCommit, kRead };

// Counts the steps taken on a simulated disk and catalog, and makes one of them go wrong.
class FaultPlan {
 public:
  struct Verdict {
    bool takes_effect = true;
    std::string_view error;  // Empty for success.
    bool unclear = false;    // Whether a commit must report "unknown".

    void ThrowIfFailed() const {
      if (!error.empty()) throw Failure(Cause::kTransient, "{}", error);
    }
  };

  // Counts from 0 again, and ends any earlier fault. `Arm(Fault::kNone)` only counts.
  void Arm(Fault fault, std::int64_t step = 0) {
    const std::scoped_lock lock(mutex_);
    fault_ = fault;
    fault_step_ = step;
    steps_ = 0;
  }

  std::int64_t steps() const {
    const std::scoped_lock lock(mutex_);
    return steps_;
  }

  // Whether the run got as far as the fault. A sweep ends at the first step where it does not.
  bool fired() const {
    const std::scoped_lock lock(mutex_);
    return Fired();
  }

  bool crashed() const {
    const std::scoped_lock lock(mutex_);
    return Fired() && (fault_ == Fault::kCrash || fault_ == Fault::kCrashAfter);
  }

  // While paused, steps succeed and are not counted.
  void SetPaused(bool paused) {
    const std::scoped_lock lock(mutex_);
    paused_ = paused;
  }

  // A step that is not `counted` can fail only by a lasting fault.
  Verdict Take(Step step, bool counted = true) {
    const std::scoped_lock lock(mutex_);
    if (paused_) return {};
    const bool of_reads = fault_ == Fault::kReadFails || fault_ == Fault::kOutage;
    const bool strikes = counted && of_reads == (step == Step::kRead) && steps_++ == fault_step_;
    if (!Fired()) return {};
    switch (fault_) {
      case Fault::kOutage:
        if (step != Step::kRead) return {};
        return {.takes_effect = false, .error = "simulated outage"};
      case Fault::kDiskFull:
        if (step == Step::kDelete || step == Step::kRead) return {};
        return {.takes_effect = false, .error = "simulated full disk"};
      case Fault::kCrash:
      case Fault::kCrashAfter:
        return {.takes_effect = strikes && fault_ == Fault::kCrashAfter,
                .error = "simulated crash",
                .unclear = true};
      default:
        if (!strikes) return {};
        return {.takes_effect = fault_ == Fault::kLostReply,
                .error = "simulated failure",
                .unclear = fault_ != Fault::kFailOnce};
    }
  }

 private:
  bool Fired() const { return fault_ != Fault::kNone && steps_ > fault_step_; }

  mutable std::mutex mutex_;
  Fault fault_ = Fault::kNone;
  std::int64_t fault_step_ = 0;
  std::int64_t steps_ = 0;
  bool paused_ = false;
};

}  // namespace mwhist::testing
