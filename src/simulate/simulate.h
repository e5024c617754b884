#pragma once

// Made-up histories of any size: a monthly snapshot, and days of events that continue it.

#include <cstdint>
#include <filesystem>

#include "base/runtime.h"
#include "base/time.h"
#include "model/stream.h"

namespace mwhist::simulate {

// What is simulated. Equal scenarios give equal bytes. The snapshot depends on the first six
// members only, and a day does not depend on how many follow it.
struct Scenario {
  std::int64_t seed = 1;
  std::int64_t rows = 100'000;  // Of the snapshot, roughly.
  int wikis = 5;
  int months = 36;
  Month snapshot = std::chrono::year(2025) / 12;
  // As on a real wiki, page ids grow with time, a short page's revisions lie close together, and
  // most deletions and reverts are of young pages. If false, all are spread over history.
  bool has_locality = false;

  int days = 3;
  double day_scale = 0.001;  // 1 is a day of all Wikimedia.
  // If false, a day's events change no row from before that day.
  bool patches_old_rows = true;
};

inline constexpr Scenario kSmall;
inline constexpr Scenario kWikimedia{
    .rows = 10'000'000, .wikis = 900, .months = 300, .days = 1, .day_scale = 1};

enum class SnapshotFormat : std::uint8_t { kParquet, kDumps, kNone };
enum class EventFormat : std::uint8_t { kJson, kParquet };

struct Output {
  std::filesystem::path folder;  // Must be missing or empty.
  SnapshotFormat snapshot_format = SnapshotFormat::kParquet;
  EventFormat event_format = EventFormat::kJson;
};

struct Simulation {
  std::filesystem::path namespaces;
  std::filesystem::path snapshot;  // Empty if none was written. So is `events`.
  std::filesystem::path events;
  std::int64_t snapshot_rows = 0;
  model::PerStream<std::int64_t> event_counts;
};

Simulation Simulate(const Scenario& scenario, const Output& output, const Runtime& runtime);

}  // namespace mwhist::simulate
