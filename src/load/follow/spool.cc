#include "load/follow/spool.h"

#include <algorithm>
#include <ranges>

#include "io/retry.h"
#include "io/settings.h"
#include "model/derive.h"

namespace mwhist::load {
namespace {

using std::chrono::milliseconds;

constexpr std::int64_t kMostSpoolBytes = std::int64_t{64} << 20;
constexpr std::int64_t kFewRejects = 10;
constexpr milliseconds kShortestPause{250};
constexpr milliseconds kLongestPause = std::chrono::seconds(60);

}  // namespace

Spool::Spool(const FollowRequest& request, const store::Follower& start, Monitor& monitor,
             const Runtime& runtime)
    : request_(request),
      monitor_(monitor),
      runtime_(runtime),
      capacity_(std::min(kMostSpoolBytes, runtime.memory_limit / 32)),
      started_(runtime.now()),
      progress_(start, request.timing),
      reader_([this] {
        try {
          Listen();
        } catch (...) {
          const std::scoped_lock lock(mutex_);
          fault_ = std::current_exception();
        }
      }) {}

void Spool::Listen() {
  milliseconds pause{0};
  auto last_worked = std::chrono::steady_clock::now();
  while (!stopping_) {
    const std::int64_t advances_before = advances_;
    milliseconds asked_for{0};
    try {
      request_.feed->Read(*this);
      last_worked = std::chrono::steady_clock::now();
    } catch (const io::Transient& failure) {
      const auto now = std::chrono::steady_clock::now();
      if (advances_ > advances_before) last_worked = now;
      if (request_.until_caught_up && now - last_worked > io::ProcessSettings().retry_time) throw;
      monitor_.Disconnected(failure.what());
      runtime_.reporter->Warn(fmt::format("{}; connecting again", failure.what()));
      asked_for = failure.retry_after();
    }
    // A connection that lasted was not refused, even if it brought nothing.
    const bool was_useful = advances_ > advances_before || std::exchange(lasted_, false);
    pause = was_useful ? kShortestPause : std::clamp(pause * 2, kShortestPause, kLongestPause);
    Pause(std::max(pause, asked_for));
  }
}

void Spool::Pause(milliseconds time) {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, time, [&] { return stopping_.load(); });
}

void Spool::Stop() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  if (reader_.joinable()) reader_.join();
}

StreamBatch Spool::Cut() {
  const std::scoped_lock lock(mutex_);
  batch_.coverage.append_range(progress_.TakeCoverage());
  // So many mean that a schema has changed. The period then stays a hole.
  const std::int64_t messages = messages_ - std::exchange(messages_before_, messages_);
  if (std::ssize(batch_.rejects) > std::max(kFewRejects, messages / 100)) batch_.coverage.clear();
  batch_.state = progress_.state();
  bytes_ = 0;
  changed_.notify_all();
  return std::exchange(batch_, {});
}

bool Spool::IsFull() {
  const std::scoped_lock lock(mutex_);
  return Fills();
}

bool Spool::HasRecords() {
  const std::scoped_lock lock(mutex_);
  return !batch_.events.empty();
}

bool Spool::HasCaughtUp() {
  const std::scoped_lock lock(mutex_);
  return drained_ || progress_.HasPassed(started_);
}

std::exception_ptr Spool::Fault() {
  const std::scoped_lock lock(mutex_);
  return fault_;
}

std::set<sources::TopicPartition> Spool::Heard() {
  const std::scoped_lock lock(mutex_);
  return {std::from_range, progress_.state().topics | std::views::keys};
}

Timestamp Spool::ResumeTime(const sources::TopicPartition& partition) {
  const std::scoped_lock lock(mutex_);
  return progress_.ResumeTime(partition);
}

void Spool::Connected(const std::set<sources::TopicPartition>& partitions) {
  monitor_.Connected();
  const std::scoped_lock lock(mutex_);
  // What the last connection proved would be forgotten.
  batch_.coverage.append_range(progress_.TakeCoverage());
  progress_.Connected(partitions, runtime_.now());
}

void Spool::SetWhole(const sources::TopicPartition& partition) {
  const std::scoped_lock lock(mutex_);
  progress_.SetWhole(partition);
}

void Spool::Skipped(const sources::TopicPartition& partition) {
  const std::scoped_lock lock(mutex_);
  progress_.Skipped(partition);
}

sources::Novelty Spool::Take(const sources::LiveMessage& message) {
  const Timestamp now = runtime_.now();
  const sources::ParsedRecord& parsed = message.parsed;
  const bool is_event = parsed.verdict == sources::Verdict::kEvent;

  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !Fills() || stopping_; });
  ++messages_;
  const store::Wikis& wikis = request_.wikis;
  if (is_event && (wikis.empty() || wikis.contains(model::WikiOf(parsed.event)))) {
    batch_.events.emplace_back(parsed.event).KeepTextIn(batch_.text);
    bytes_ += std::max<std::int64_t>(std::ssize(message.record), sizeof(model::Event));
  } else if (parsed.is_reject()) {
    batch_.rejects.push_back({message.from ? message.from->first : "the stream", messages_,
                              parsed.reason, std::string(message.record)});
    bytes_ += std::ssize(message.record) + std::int64_t{sizeof(sources::Reject)};
  }

  std::optional<Timestamp> logged = message.logged;
  if (is_event && !logged) logged = parsed.event.delivered;
  if (!message.from || !logged) return sources::Novelty::kEarlier;
  // A time from the future must not carry the position past what is still to come.
  StreamProgress::Sighting sighting{.logged = std::min(*logged, now), .is_canary = !is_event};
  // An unreadable message says nothing of how far its stream has come.
  if (!parsed.is_reject()) {
    sighting.delivered = std::min(sighting.logged, parsed.delivered.value_or(Timestamp()));
  }
  const sources::Novelty novelty = progress_.See(*message.from, sighting);
  if (novelty == sources::Novelty::kLater) {
    ++advances_;
    if (const auto stream = sources::StreamOfTopic(message.from->first)) monitor_.Heard(*stream);
  }
  return novelty;
}

void Spool::SetIdle(const sources::TopicPartition& partition) {
  const std::scoped_lock lock(mutex_);
  progress_.SetIdle(partition);
}

void Spool::Drained() {
  lasted_ = true;
  const std::scoped_lock lock(mutex_);
  drained_ = true;
}

}  // namespace mwhist::load
