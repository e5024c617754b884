#pragma once

#include <cstdint>
#include <string_view>

namespace mwhist::sources {

// Where in Kafka an event lay, as EventStreams adds to its `meta`.
struct TopicPlace {
  std::string_view topic;
  std::int64_t partition = 0;
  std::int64_t offset = -1;
};

}  // namespace mwhist::sources
