#include "load/follow_and_fill.h"

#include <algorithm>
#include <condition_variable>
#include <thread>

#include "base/parallel.h"
#include "load/follow/batch_reporter.h"

namespace mwhist::load {
namespace {

// The threads take turns at the writer slot.
constexpr std::chrono::minutes kPatienceForOtherThreads{1};
constexpr std::chrono::seconds kShortestPoll{1};

void Repeat(const PeriodicJob& job, Reporter& reporter, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any timer;
  for (auto began = std::chrono::steady_clock::now(); !timer.wait_until(
           lock, stop, began + job.interval, [&] { return stop.stop_requested(); });) {
    began = std::chrono::steady_clock::now();
    const std::stop_callback interrupt(stop, RequestStop);
    try {
      job.run();
    } catch (const std::exception& error) {
      const auto* own = dynamic_cast<const Error*>(&error);
      if (own != nullptr && own->kind() == ErrorKind::kInterrupted) continue;
      reporter.Warn(fmt::format("{}; trying again later", error.what()));
    }
  }
}

// Runs each job on a thread of its own, for as long as it lives.
class PeriodicJobs {
 public:
  PeriodicJobs(std::vector<PeriodicJob> jobs, Reporter& reporter) : jobs_(std::move(jobs)) {
    for (const PeriodicJob& job : jobs_) {
      threads_.emplace_back([&](const std::stop_token& stop) { Repeat(job, reporter, stop); });
    }
  }
  PeriodicJobs(const PeriodicJobs&) = delete;
  PeriodicJobs& operator=(const PeriodicJobs&) = delete;

  ~PeriodicJobs() {
    if (threads_.empty()) return;
    for (std::jthread& thread : threads_) thread.request_stop();
    threads_.clear();
    TakeStopRequest();
  }

 private:
  std::vector<PeriodicJob> jobs_;
  std::vector<std::jthread> threads_;
};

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
        workspace.patience.value_or(kPatienceForOtherThreads);
    for_wikis.runtime.reporter = &quiet;
  }
  HoleFiller filler(for_wikis, request.fill, request.follow);
  filler.CheckNamed();

  std::vector<PeriodicJob> jobs;
  if (also && goes_on) jobs.push_back(*also);
  if (fills && goes_on) {
    jobs.push_back({std::max<std::chrono::milliseconds>(request.follow.interval, kShortestPoll),
                    [&] { filler.FillAll(false); }});
  }
  LiveReport report;
  {
    const PeriodicJobs running(std::move(jobs), *workspace.runtime.reporter);
    report.followed = Follow(for_streams, request.follow);
  }
  if (!goes_on && !report.followed.was_stopped) filler.FillAll(true);
  report.filled = filler.report();
  return report;
}

}  // namespace mwhist::load
