#include "load/follow/spool.h"

#include <algorithm>
#include <ranges>

#include "io/retry.h"
#include "io/settings.h"
#include "model/derive.h"
#include "sources/events/record_framer.h"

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
  coverage_.append_range(progress_.TakeCoverage());
  // So many mean that a schema has changed. The period then stays a hole.
  const std::int64_t messages = messages_ - std::exchange(messages_before_, messages_);
  if (std::ssize(rejects_) > std::max(kFewRejects, messages / 100)) coverage_.clear();
  reject_bytes_ = 0;
  changed_.notify_all();
  return {std::make_shared<const std::string>(std::exchange(records_, {})),
          std::exchange(rejects_, {}), progress_.state(), std::exchange(coverage_, {})};
}

bool Spool::IsFull() {
  const std::scoped_lock lock(mutex_);
  return Fills();
}

bool Spool::HasRecords() {
  const std::scoped_lock lock(mutex_);
  return !records_.empty();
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
  coverage_.append_range(progress_.TakeCoverage());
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
  using sources::Verdict;
  const Timestamp now = runtime_.now();
  padded_.assign(message.record).append(sources::kRecordPadding, ' ');
  const std::span record(padded_.data(), message.record.size());
  const Verdict verdict = parser_.Parse({record.data(), record.size()}, now);
  const bool is_event = verdict == Verdict::kEvent;

  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !Fills() || stopping_; });
  ++messages_;
  const store::Wikis& wikis = request_.wikis;
  if (is_event && (wikis.empty() || wikis.contains(model::WikiOf(parser_.event())))) {
    // In sound JSON a line break is mere spacing.
    std::ranges::replace(record, '\n', ' ');
    records_.append(record.data(), record.size()).push_back('\n');
  } else if (verdict == Verdict::kInvalid || verdict == Verdict::kMalformed) {
    rejects_.push_back({message.from ? message.from->first : "the stream", messages_,
                        parser_.reason(), std::string(message.record)});
    reject_bytes_ += std::ssize(message.record) + std::int64_t{sizeof(sources::Reject)};
  }

  std::optional<Timestamp> logged = message.logged;
  if (is_event && !logged) logged = parser_.event().delivered;
  if (!message.from || !logged) return sources::Novelty::kEarlier;
  // A time from the future must not carry the position past what is still to come.
  StreamProgress::Sighting sighting{.logged = std::min(*logged, now), .is_canary = !is_event};
  // An unreadable message says nothing of how far its stream has come.
  if (is_event || verdict == Verdict::kCanary || verdict == Verdict::kUnrelated) {
    sighting.delivered = std::min(sighting.logged, parser_.delivered().value_or(Timestamp()));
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
