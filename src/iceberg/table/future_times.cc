#include "iceberg/table/future_times.h"

#include <algorithm>

#include "iceberg/spec/locations.h"
#include "io/uri.h"

namespace mwhist::iceberg {
namespace {

// Within this, the clock may as well be behind, as on a restored machine. Dating sound commits back
// would have them expire early, which is worse than waiting for wrong times to pass.
constexpr std::chrono::days kLongestSetBack{365};

std::vector<Timestamp*> TimesOf(TableMetadata& table) {
  std::vector<Timestamp*> times = {&table.last_updated};
  for (Snapshot& snapshot : table.snapshots) times.push_back(&snapshot.time);
  for (SnapshotLogEntry& entry : table.snapshot_log) times.push_back(&entry.time);
  for (MetadataLogEntry& entry : table.metadata_log) times.push_back(&entry.time);
  return times;
}

// When the table's last commit was made, by the clock of its storage.
Timestamp WhenStored(const Table& table) {
  const std::string& path = table.metadata_path();
  Timestamp stored = table.metadata().last_updated;
  table.storage().List(std::string(FolderName(path)), [&](const io::StoredFile& file) {
    if (FileName(file.path) == FileName(path)) stored = file.modified;
  });
  return stored;
}

}  // namespace

void CorrectFutureTimes(const Table& table, TableMetadata& next, const Runtime& runtime) {
  const Timestamp ahead = next.last_updated;
  const Timestamp now = runtime.now();
  if (ahead <= now + kClockTolerance || table.catalog()->dates_commits()) return;
  const std::vector<Timestamp*> times = TimesOf(next);
  std::optional<Timestamp> last_past;
  for (const Timestamp* time : times) {
    if (*time <= now) last_past = std::max(last_past, std::optional(*time));
  }
  // A server's clock is a second opinion. A local file's time is only this machine's clock again,
  // which is believed only about a time that is years off, in a table that it knows to be older.
  const Timestamp stored = WhenStored(table);
  if (stored > now + kClockTolerance &&
      (io::IsRemote(table.metadata_path()) || ahead < now + kLongestSetBack || !last_past)) {
    return;
  }
  const Timestamp corrected = std::chrono::floor<std::chrono::milliseconds>(
      std::max(std::min(stored, now), last_past.value_or(Timestamp())));
  for (Timestamp* time : times) *time = std::min(*time, corrected);
  runtime.reporter->Warn(
      fmt::format("{} has commits dated as late as {}, by a clock that was ahead; dating them {}",
                  table.name().ToString(), FormatTimestamp(ahead), FormatTimestamp(corrected)));
}

}  // namespace mwhist::iceberg
