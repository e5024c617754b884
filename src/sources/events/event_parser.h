#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/time.h"
#include "model/event.h"
#include "sources/events/topic_place.h"

namespace mwhist::sources {

enum class Verdict : std::uint8_t {
  kEvent,
  kCanary,
  kUnrelated,  // Of another stream, or of a kind that makes no row.
  kInvalid,    // Of one of our streams, but a field is missing or wrong.
  kMalformed,  // Not one JSON object.
};

// Whether the parser reads the field at this dotted path, or a list that the path lies in.
bool IsEventField(std::string_view path);

// Maps JSON records to events. Reuses its memory, so keep one for each thread.
class EventParser {
 public:
  EventParser();
  ~EventParser();

  // Requires kRecordPadding readable bytes after `record`. `now` bounds the delivery time.
  Verdict Parse(std::string_view record, Timestamp now);

  // After kEvent, until the next Parse.
  const model::Event& event() const;
  // After kEvent, kCanary or kUnrelated: the delivery time, if the record has one.
  std::optional<Timestamp> delivered() const;
  // After the same three. Its offset is negative if the record has none.
  const TopicPlace& place() const;
  // After kCanary: which of the four streams it is of, if any.
  std::optional<model::Stream> canary_stream() const;
  // After kInvalid or kMalformed, until the next Parse.
  const std::string& reason() const;

 private:
  class Mapper;
  std::unique_ptr<Mapper> mapper_;
};

}  // namespace mwhist::sources
