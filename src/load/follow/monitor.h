#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

#include "io/page_server.h"
#include "load/follow/follow.h"

namespace mwhist::load {

// Counts what `follow` does, and serves /metrics and /health. Safe to call from any thread.
class Monitor {
 public:
  Monitor(const FollowRequest& request, store::Streams streams, const Runtime& runtime);

  void Connected();
  void Disconnected(std::string_view why);
  void Heard(model::Stream stream);
  void Published(const FollowBatch& batch);
  void FailedToPublish(std::string_view why);

  // Warns once of each stream that has fallen silent, and again only after it has spoken.
  void WarnOfSilence();

 private:
  using Clock = std::chrono::steady_clock;

  io::Page Metrics();
  io::Page Health();

  const Runtime& runtime_;
  store::Streams streams_;
  std::chrono::milliseconds silence_;
  std::chrono::milliseconds interval_;

  std::mutex mutex_;
  model::PerStream<Clock::time_point> heard_;
  model::PerStream<bool> is_silent_;
  model::PerStream<std::int64_t> events_;
  FollowBatch last_;
  Clock::time_point last_published_ = Clock::now();
  std::int64_t rejects_ = 0;
  std::int64_t commits_ = 0;
  std::int64_t failed_commits_ = 0;
  std::int64_t connections_ = 0;
  std::string connection_problem_ = "not connected yet";
  std::string commit_problem_;
  std::unique_ptr<io::PageServer> server_;
};

}  // namespace mwhist::load
