#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/period.h"
#include "model/stream.h"
#include "sources/events/parsed_record.h"

namespace mwhist::load {

// The Kafka offsets in saved captures of EventStreams, which show where a capture was interrupted.
class Offsets {
 public:
  void Add(const sources::TopicPlace& place, Timestamp delivered);
  void Merge(const Offsets& other);

  // Where one of the stream's topics jumps. Nothing for a capture that was filtered.
  Periods Jumps(model::Stream stream) const;

 private:
  // Consecutive offsets.
  struct Run {
    std::int64_t first = 0;
    std::int64_t last = 0;
    Period period;
  };

  static Periods JumpsOf(std::vector<Run> runs);

  // By topic and partition.
  std::map<std::string, std::map<std::int64_t, std::vector<Run>>, std::less<>> runs_;
};

}  // namespace mwhist::load
