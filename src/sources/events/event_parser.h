#pragma once

#include <memory>
#include <string_view>

#include "sources/events/parsed_record.h"

namespace mwhist::sources {

// Maps JSON records to events. Reuses its memory, so keep one for each thread.
class EventParser {
 public:
  EventParser();
  ~EventParser();

  // `now` bounds the delivery time. A record that `is_padded` has kRecordPadding readable bytes
  // after it, which saves a copy.
  const ParsedRecord& Parse(std::string_view record, Timestamp now, bool is_padded = false);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace mwhist::sources
