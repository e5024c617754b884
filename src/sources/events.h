#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "base/runtime.h"
#include "io/input_files.h"
#include "sources/events/parsed_record.h"

namespace mwhist::sources {

// A record that could not be read as an event.
struct Reject {
  std::string file;
  std::int64_t line = 0;  // Where the record starts, from 1; in Parquet, its row.
  std::string reason;
  std::string record;  // Its bytes, as found.
};

struct EventCounts {
  model::PerStream<std::int64_t> events;  // Without canaries and rejects.
  std::int64_t canaries = 0;
  std::int64_t unrelated = 0;  // Sound JSON objects of other streams, or of kinds that make no row.
  std::int64_t rejects = 0;
};

struct EventSink {
  // Takes each record that is no reject, on `runtime.threads` threads at once, in no set order.
  // `worker` is below that number, and no two calls with the same one overlap.
  std::function<void(int worker, const ParsedRecord&)> record;
  // Called by one thread at a time.
  std::function<void(const Reject&)> reject;
  // Optional. Names, by its index, the file that the worker's next events come from.
  std::function<void(int worker, std::size_t file)> turn_to;
};

// Reads every event in the files, which hold JSON or are Parquet files of Hive's event tables.
// Throws BadInput for a truncated or corrupt one.
EventCounts ReadEvents(const std::vector<io::InputFile>& files, const EventSink& sink,
                       const Runtime& runtime);

}  // namespace mwhist::sources
