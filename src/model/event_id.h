#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mwhist::model {

// As much of an event's `meta.id` as breaks ties. Of a UUID that is its first four digits: the
// patch log and the index keep one for each row, and whole ones would be a third of their size.
struct EventId {
  std::optional<std::uint16_t> uuid_start;
  std::string_view other;

  static EventId Of(std::string_view meta_id);
  // What ids are ordered by.
  std::string Text() const;

  bool operator==(const EventId&) const = default;
};

}  // namespace mwhist::model
