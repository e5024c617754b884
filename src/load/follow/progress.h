#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "model/sightings.h"
#include "sources/live/feed.h"
#include "store/table/ledger.h"

namespace mwhist::load {

struct FollowTiming {
  // How far before its last message each topic resumes.
  std::chrono::milliseconds rewind = std::chrono::seconds(60);
  // How far a stream must be past a time before that time counts as covered.
  std::chrono::milliseconds grace = std::chrono::minutes(10);
  // How far back the streams are said to reach.
  std::chrono::milliseconds retention = std::chrono::days(7);
};

// Works out, from the messages seen, where to resume and which periods are covered.
class StreamProgress {
 public:
  struct Sighting {
    Timestamp logged;
    Timestamp delivered;
    bool is_canary = false;
  };

  StreamProgress(store::Follower state, FollowTiming timing)
      : state_(std::move(state)), timing_(timing) {}

  const store::Follower& state() const { return state_; }

  Timestamp ResumeTime(const sources::TopicPartition& partition) const;
  void Connected(const std::set<sources::TopicPartition>& partitions, Timestamp now);
  sources::Novelty See(const sources::TopicPartition& partition, const Sighting& message);
  void SetWhole(const sources::TopicPartition& partition);
  void Skipped(const sources::TopicPartition& partition) {
    connection_[partition].has_skipped = true;
  }
  void SetIdle(const sources::TopicPartition& partition) { connection_[partition].is_idle = true; }

  // Whether every partition is idle or has passed that time, and edits have passed it.
  bool HasPassed(Timestamp time) const;
  // The periods covered since the last call, each of one stream.
  std::vector<store::Coverage> TakeCoverage();

 private:
  struct Reading {
    bool is_idle = false;
    bool has_skipped = false;  // Until its next message.
    // Until its first message: it resumes from before this time, up to which it may be cut off.
    std::optional<Timestamp> cut_off;
  };

  // One that has given nothing stands at the origin.
  store::TopicPosition PositionOf(const sources::TopicPartition& partition) const;
  // The stream has been read up to the first. Anything dropped lies between the other two.
  Timestamp Reached(model::Stream stream) const;
  Timestamp LostFrom(model::Stream stream) const;
  Timestamp SoundFrom(model::Stream stream) const;
  Periods Breaks(model::Stream stream, Period period);

  store::Follower state_;
  FollowTiming timing_;
  std::map<sources::TopicPartition, Reading> connection_;
  Timestamp kept_from_;  // As of the connection's start.
  model::PerStream<model::Sightings> sightings_;
};

}  // namespace mwhist::load
