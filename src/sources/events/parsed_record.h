#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "model/event.h"

namespace mwhist::sources {

enum class Verdict : std::uint8_t {
  kEvent,
  kCanary,
  kUnrelated,  // Of another stream, or of a kind that makes no row.
  kInvalid,    // Of one of our streams, but a field is missing or wrong.
  kMalformed,  // Not one JSON object.
};

// Where in Kafka an event lay, as EventStreams adds to its `meta`.
struct TopicPlace {
  std::string_view topic;
  std::int64_t partition = 0;
  std::int64_t offset = -1;  // Negative if the record has none.
};

// What every source of events makes of one record. Its text lasts until the source's next one.
struct ParsedRecord {
  Verdict verdict = Verdict::kMalformed;
  model::Event event;                          // Of kEvent.
  std::optional<model::Stream> canary_stream;  // Of kCanary, if it is of one of the four.
  std::string reason;                          // Of a reject.
  std::optional<Timestamp> delivered;
  TopicPlace place;

  bool is_reject() const { return verdict == Verdict::kInvalid || verdict == Verdict::kMalformed; }
};

}  // namespace mwhist::sources
