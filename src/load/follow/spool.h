#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

#include "load/follow/follow.h"
#include "load/follow/monitor.h"
#include "load/follow/progress.h"
#include "sources/events.h"

namespace mwhist::load {

// Messages, and the state that holds once they are published.
struct StreamBatch {
  std::deque<model::Event> events;  // Those wanted.
  Arena text;                       // Theirs.
  std::vector<sources::Reject> rejects;
  store::Follower state;
  std::vector<store::Coverage> coverage;
};

// Reads a feed on a thread of its own, reconnecting as needed, and holds what came until it is cut
// into a batch. Reading pauses while it is full.
class Spool : sources::Subscriber {
 public:
  // The references must outlive it.
  Spool(const FollowRequest& request, const store::Follower& start, Monitor& monitor,
        const Runtime& runtime);
  ~Spool() override { Stop(); }

  // Ends the reading. What was read can still be cut.
  void Stop();
  StreamBatch Cut();

  bool IsFull();
  bool HasRecords();
  // Whether the streams have reached the time at which it started, or have no more to give.
  bool HasCaughtUp();
  // Why the reading ended by itself, or null.
  std::exception_ptr Fault();

 private:
  void Listen();
  void Pause(std::chrono::milliseconds time);
  bool Fills() const { return bytes_ >= capacity_; }

  bool WantsMore() override { return !stopping_; }
  Timestamp Now() override { return runtime_.now(); }
  std::set<sources::TopicPartition> Heard() override;
  Timestamp ResumeTime(const sources::TopicPartition& partition) override;
  void Connected(const std::set<sources::TopicPartition>& partitions) override;
  void SetWhole(const sources::TopicPartition& partition) override;
  void Skipped(const sources::TopicPartition& partition) override;
  sources::Novelty Take(const sources::LiveMessage& message) override;
  void SetIdle(const sources::TopicPartition& partition) override;
  void Drained() override;

  const FollowRequest& request_;
  Monitor& monitor_;
  const Runtime& runtime_;
  std::int64_t capacity_;
  Timestamp started_;

  // Of the reading thread alone.
  bool lasted_ = false;
  std::int64_t advances_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<bool> stopping_ = false;
  StreamProgress progress_;
  std::int64_t messages_ = 0;
  std::int64_t messages_before_ = 0;  // Those of earlier batches.
  StreamBatch batch_;
  std::int64_t bytes_ = 0;  // About what it takes.
  bool drained_ = false;
  std::exception_ptr fault_;
  std::jthread reader_;
};

}  // namespace mwhist::load
