#include "load/ingest/offsets.h"

#include <algorithm>

#include "sources/live/feed.h"

namespace mwhist::load {
namespace {

// With fewer messages than this between one gap and the next, a filter has made the gaps.
constexpr std::int64_t kShortestUsualRun = 20;

}  // namespace

void Offsets::Add(const sources::TopicPlace& place, Timestamp delivered) {
  auto topic = runs_.find(place.topic);
  if (topic == runs_.end()) topic = runs_.try_emplace(std::string(place.topic)).first;
  std::vector<Run>& runs = topic->second[place.partition];
  const Period moment{delivered, delivered + Timestamp::duration(1)};
  if (runs.empty() || runs.back().last != place.offset - 1) {
    return runs.push_back({place.offset, place.offset, moment});
  }
  runs.back() = {runs.back().first, place.offset, Hull(runs.back().period, moment)};
}

void Offsets::Merge(const Offsets& other) {
  for (const auto& [topic, partitions] : other.runs_) {
    for (const auto& [number, runs] : partitions) runs_[topic][number].append_range(runs);
  }
}

Periods Offsets::Jumps(model::Stream stream) const {
  Periods jumps;
  for (const auto& [topic, partitions] : runs_) {
    if (sources::StreamOfTopic(topic) != stream) continue;
    for (const auto& [number, runs] : partitions) jumps.append_range(JumpsOf(runs));
  }
  return Merged(std::move(jumps));
}

// It goes by time in the end, as offsets differ between Kafka clusters.
Periods Offsets::JumpsOf(std::vector<Run> runs) {
  std::ranges::sort(runs, {}, &Run::first);
  Periods unbroken = {runs.front().period};
  Period whole = kNever;
  std::int64_t last = runs.front().first - 1;
  std::int64_t messages = 0;
  std::int64_t gaps = 0;
  for (const Run& run : runs) {
    const std::int64_t skipped = run.first - 1 - last;
    if (skipped > 0) ++gaps;
    if (skipped > sources::kMostUnparsable) unbroken.push_back(run.period);
    unbroken.back() = Hull(unbroken.back(), run.period);
    whole = Hull(whole, run.period);
    messages += std::max<std::int64_t>(0, run.last - std::max(last, run.first - 1));
    last = std::max(last, run.last);
  }
  return messages < gaps * kShortestUsualRun ? Periods() : Without(whole, std::move(unbroken));
}

}  // namespace mwhist::load
