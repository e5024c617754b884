#pragma once

#include <cstddef>
#include <functional>

#include "base/runtime.h"

namespace mwhist {

// Runs `task(0)` to `task(count - 1)`, started in that order, on at most `threads` threads. The
// first exception stops new tasks from starting and is rethrown once the running ones have ended.
void ParallelFor(int threads, std::size_t count, const std::function<void(std::size_t)>& task);

// The same for each item, as a stage of the runtime's reporter, and on its threads unless given.
void RunStage(std::string_view name, const auto& items, const Runtime& runtime, auto task,
              int threads = 0) {
  if (!items.empty()) runtime.reporter->Stage(name, std::ssize(items));
  ParallelFor(threads > 0 ? threads : runtime.threads, items.size(), [&](std::size_t i) {
    task(items[i]);
    runtime.reporter->Advance(1);
  });
}

// Calls `step(worker, file)` until it returns false for each file, or throws. A worker takes files
// of its own while any are left, and then helps with the others'.
void ShareFiles(int workers, std::size_t files, const std::function<bool(int, std::size_t)>& step);

// Asks the running job to stop at its next safe point. May be called from a signal handler.
void RequestStop();

// Whether a stop was asked for. The request is then withdrawn, so that a job can wind up.
bool TakeStopRequest();

// Throws an Error of kind kInterrupted after RequestStop. ParallelFor calls it before each task.
void ThrowIfStopRequested();

}  // namespace mwhist
