#include "load/follow/progress.h"

#include <algorithm>

namespace mwhist::load {
namespace {

// Every topic gets a canary each hour, so this far back finds proof that it reaches the origin.
constexpr std::chrono::hours kFirstRewind{1};
// A position is never ahead of this machine's clock, though its message may have been.
constexpr std::chrono::seconds kClockSkew{10};
constexpr std::chrono::hours kBetweenCanaries{1};
constexpr std::chrono::days kSightingsKept{7};

std::string_view CentreOf(const sources::TopicPartition& partition) {
  return std::string_view(partition.first).substr(0, partition.first.find('.'));
}

}  // namespace

store::TopicPosition StreamProgress::PositionOf(const sources::TopicPartition& partition) const {
  const auto found = state_.topics.find(partition);
  if (found != state_.topics.end()) return found->second;
  return {.logged = state_.origin, .delivered = state_.origin};
}

Timestamp StreamProgress::ResumeTime(const sources::TopicPartition& partition) const {
  return PositionOf(partition).logged -
         (state_.topics.contains(partition) ? timing_.rewind : kFirstRewind);
}

void StreamProgress::Connected(const std::set<sources::TopicPartition>& partitions, Timestamp now) {
  connection_.clear();
  kept_from_ = now - timing_.retention;
  for (const sources::TopicPartition& partition : partitions) {
    Reading& reading = connection_[partition];
    const std::optional<model::Stream> stream = sources::StreamOfTopic(partition.first);
    if (PositionOf(partition).logged < kept_from_) {
      reading.cut_off = kept_from_;
    } else if (state_.topics.contains(partition) ||
               (stream && state_.covered_until[*stream] <= state_.origin)) {
      // The services keep less than they are said to, at times, and give no error then.
      reading.cut_off = now;
    }
  }
}

void StreamProgress::SetWhole(const sources::TopicPartition& partition) {
  // Further back than that, the topic itself may be newer than the position.
  if (PositionOf(partition).logged >= kept_from_) connection_[partition].cut_off.reset();
}

sources::Novelty StreamProgress::See(const sources::TopicPartition& partition,
                                     const Sighting& message) {
  const bool is_first = !state_.topics.contains(partition);
  const store::TopicPosition before = PositionOf(partition);
  store::TopicPosition& position = state_.topics[partition];
  Reading& reading = connection_[partition];
  const bool overlaps =
      is_first ? message.delivered <= before.logged : message.logged <= before.logged + kClockSkew;
  const std::optional<model::Stream> stream = sources::StreamOfTopic(partition.first);
  if (reading.has_skipped || (reading.cut_off && !overlaps)) {
    if (stream && position.sound_from <= state_.covered_until[*stream])
      position.lost_from = before.delivered;
    position.sound_from = std::max(
        position.sound_from, std::min(message.delivered, reading.cut_off.value_or(kFarAhead)));
    position.first_event = {};
  }
  reading = {};
  position.logged = std::max(position.logged, message.logged);
  position.delivered = std::max(position.delivered, message.delivered);
  if (stream && message.delivered != Timestamp()) {
    model::Sightings& seen = sightings_[*stream];
    if (message.is_canary) {
      seen.AddCanary(message.delivered);
    } else {
      seen.AddEvent(message.delivered);
    }
  }
  if (!message.is_canary) {
    if (position.first_event == Timestamp()) position.first_event = message.delivered;
    position.last_event = std::max(position.last_event, message.delivered);
  }
  if (is_first || message.logged > before.logged) return sources::Novelty::kLater;
  return message.logged == before.logged ? sources::Novelty::kSame : sources::Novelty::kEarlier;
}

bool StreamProgress::HasPassed(Timestamp time) const {
  bool edits_have = false;
  for (const auto& [partition, reading] : connection_) {
    const store::TopicPosition position = PositionOf(partition);
    if (!reading.is_idle && position.delivered < time) return false;
    edits_have =
        edits_have || (position.last_event >= time &&
                       sources::StreamOfTopic(partition.first) == model::Stream::kPageChange);
  }
  return edits_have;
}

// A topic that seems idle may only be slow. So the other data centre's canaries, which come at
// once, move no stream on.
Timestamp StreamProgress::Reached(model::Stream stream) const {
  if (state_.topics.empty()) return {};
  const auto& [busiest, latest] = *std::ranges::max_element(
      state_.topics, {}, [](const auto& topic) { return topic.second.last_event; });
  Timestamp furthest;
  Timestamp slowest = Timestamp::max();
  for (const auto& [partition, reading] : connection_) {
    if (sources::StreamOfTopic(partition.first) != stream) continue;
    const store::TopicPosition position = PositionOf(partition);
    if (!reading.is_idle) slowest = std::min(slowest, position.delivered);
    const bool is_active =
        latest.last_event != Timestamp() && CentreOf(partition) == CentreOf(busiest);
    furthest = std::max(furthest, is_active ? position.delivered : position.last_event);
  }
  return std::min(slowest, furthest);
}

// What was dropped from one topic is no loss while another is seen to carry the events.
Timestamp StreamProgress::SoundFrom(model::Stream stream) const {
  Timestamp all_sound_from;
  Timestamp carried_from = Timestamp::max();
  for (const auto& [partition, reading] : connection_) {
    if (sources::StreamOfTopic(partition.first) != stream || !state_.topics.contains(partition))
      continue;
    const store::TopicPosition position = PositionOf(partition);
    const Timestamp sound_from =
        std::max(position.sound_from, reading.cut_off.value_or(Timestamp()));
    all_sound_from = std::max(all_sound_from, sound_from);
    if (position.last_event <= state_.covered_until[stream] || position.first_event == Timestamp())
      continue;
    carried_from = std::min(carried_from, std::max(position.first_event, sound_from));
  }
  return std::min(all_sound_from, carried_from);
}

Timestamp StreamProgress::LostFrom(model::Stream stream) const {
  Timestamp earliest = kFarAhead;
  for (const auto& [partition, reading] : connection_) {
    if (sources::StreamOfTopic(partition.first) != stream || !state_.topics.contains(partition))
      continue;
    const store::TopicPosition position = PositionOf(partition);
    if (reading.cut_off) earliest = std::min(earliest, position.delivered);
    if (position.sound_from > state_.covered_until[stream])
      earliest = std::min(earliest, position.lost_from);
  }
  return earliest;
}

// Unbroken offsets vouch for a silence as hourly canaries would. So only a stream that is too busy
// ever to rest for an hour can have a break, when its events never reached Kafka.
Periods StreamProgress::Breaks(model::Stream stream, Period period) {
  model::Sightings& seen = sightings_[stream];
  seen = seen.During({.from = period.from - kSightingsKept});
  Periods breaks = seen.Silences(seen.Span());
  std::erase_if(breaks, [&](Period silence) {
    return !silence.Overlaps(period) || silence.length() <= model::kShortestBreak;
  });
  if (breaks.empty()) return breaks;
  const model::Rhythm rhythm(seen);
  std::erase_if(breaks, [&](Period silence) {
    return !rhythm.IsBreak(silence.Within({.until = silence.from + kBetweenCanaries}));
  });
  return breaks;
}

std::vector<store::Coverage> StreamProgress::TakeCoverage() {
  std::vector<store::Coverage> periods;
  for (const model::Stream stream : model::kStreams) {
    Timestamp& covered = state_.covered_until[stream];
    const auto less_grace = [&](Timestamp time) -> Timestamp {
      return std::chrono::floor<std::chrono::seconds>(time - timing_.grace);
    };
    const Period lost{less_grace(LostFrom(stream)), SoundFrom(stream)};
    Period read{covered, less_grace(Reached(stream))};
    // Until the stream is past it, a loss may yet be disproved.
    if (read.until <= lost.until) read.until = std::min(read.until, lost.from);
    if (read.empty()) continue;
    covered = read.until;
    Periods holes = Breaks(stream, read);
    holes.push_back(lost);
    for (const Period& sound : Without(read, std::move(holes))) {
      periods.push_back({.from = sound.from, .until = sound.until, .streams = {stream}});
    }
  }
  return periods;
}

}  // namespace mwhist::load
