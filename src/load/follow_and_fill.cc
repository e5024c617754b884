#include "load/follow_and_fill.h"

#include <algorithm>
#include <condition_variable>
#include <thread>

#include "base/parallel.h"
#include "load/follow/batch_reporter.h"

namespace mwhist::load {
namespace {

// The two threads take turns at the writer slot.
constexpr std::chrono::minutes kPatienceForOtherThread{1};
constexpr std::chrono::seconds kShortestPoll{1};

void Repeat(const std::vector<PeriodicJob>& jobs, Reporter& reporter, const std::stop_token& stop) {
  using Clock = std::chrono::steady_clock;
  std::vector<Clock::time_point> due;
  due.reserve(jobs.size());
  for (const PeriodicJob& job : jobs) due.push_back(Clock::now() + job.interval);
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any timer;
  for (;;) {
    const auto next = std::ranges::min_element(due);
    if (timer.wait_until(lock, stop, *next, [&] { return stop.stop_requested(); })) break;
    const PeriodicJob& job = jobs[next - due.begin()];
    *next = Clock::now() + job.interval;
    const std::stop_callback interrupt(stop, RequestStop);
    try {
      job.run();
    } catch (const std::exception& error) {
      const auto* own = dynamic_cast<const Error*>(&error);
      if (own != nullptr && own->kind() == ErrorKind::kInterrupted) continue;
      reporter.Warn(fmt::format("{}; trying again later", error.what()));
    }
  }
  TakeStopRequest();
}

}  // namespace

LiveReport FollowAndFill(const store::Workspace& workspace, const LiveRequest& request,
                         const std::optional<PeriodicJob>& also) {
  const bool fills = !request.fill.apis.empty();
  const bool goes_on = !request.follow.until_caught_up;
  BatchReporter quiet(*workspace.runtime.reporter);
  store::Workspace for_streams = workspace;
  store::Workspace for_wikis = fills && goes_on ? request.open_workspace() : workspace;
  if (fills && goes_on) {
    for_streams.patience = for_wikis.patience =
        workspace.patience.value_or(kPatienceForOtherThread);
    for_wikis.runtime.reporter = &quiet;
  }
  Filler filler(for_wikis, request.fill, request.follow);
  filler.CheckNamed();

  std::vector<PeriodicJob> jobs;
  if (also) jobs.push_back(*also);
  if (fills) {
    jobs.push_back({std::max<std::chrono::milliseconds>(request.follow.interval, kShortestPoll),
                    [&] { filler.FillAll(false); }});
  }
  std::jthread second;
  if (goes_on && !jobs.empty()) {
    second = std::jthread(
        [&](const std::stop_token& stop) { Repeat(jobs, *workspace.runtime.reporter, stop); });
  }
  LiveReport report{.followed = Follow(for_streams, request.follow)};
  second = {};
  if (!goes_on && !report.followed.was_stopped) filler.FillAll(true);
  report.filled = filler.report();
  return report;
}

}  // namespace mwhist::load
