#include "base/parallel.h"

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "base/error.h"

namespace mwhist {
namespace {

std::atomic<bool> stop_requested = false;

}  // namespace

void ParallelFor(int threads, std::size_t count, const std::function<void(std::size_t)>& task) {
  std::atomic<std::size_t> next = 0;
  std::once_flag failed;
  std::exception_ptr failure;
  const auto work = [&] {
    try {
      for (std::size_t i = next++; i < count; i = next++) {
        ThrowIfStopRequested();
        task(i);
      }
    } catch (...) {
      next = count;
      std::call_once(failed, [&] { failure = std::current_exception(); });
    }
  };
  {
    std::vector<std::jthread> others;
    for (std::size_t i = 1; i < std::min<std::size_t>(threads, count); ++i) {
      others.emplace_back(work);
    }
    work();
  }
  if (failure) std::rethrow_exception(failure);
}

void ShareFiles(int workers, std::size_t files, const std::function<bool(int, std::size_t)>& step) {
  std::atomic<std::size_t> next = 0;
  std::atomic<bool> failed = false;
  ParallelFor(workers, workers, [&](std::size_t worker) {
    const auto drain = [&](std::size_t file) {
      while (!failed && step(static_cast<int>(worker), file)) ThrowIfStopRequested();
    };
    try {
      for (std::size_t file = next++; file < files; file = next++) drain(file);
      for (std::size_t file = 0; file < files; ++file) drain(file);
    } catch (...) {
      failed = true;
      throw;
    }
  });
}

void RequestStop() { stop_requested = true; }

bool TakeStopRequest() { return stop_requested.exchange(false); }

void ThrowIfStopRequested() {
  if (stop_requested) throw Error(ErrorKind::kInterrupted, "interrupted");
}

}  // namespace mwhist
