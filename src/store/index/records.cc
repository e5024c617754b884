#include "store/index/records.h"

#include <xxhash.h>

namespace mwhist::store {
namespace {

// A record's first value holds these flags and the microseconds, which are mostly zero and then
// take no room. Its second holds the seconds.
constexpr std::int64_t kFromSnapshot = 2;
constexpr std::int64_t kReverted = 4;
constexpr std::int64_t kHasPage = 8;
constexpr std::int64_t kHasBytes = 16;
constexpr int kFlagBits = 8;

static_assert(model::kLogEntryKindNames.size() <= kWikiNumberStep);

Record Timed(const RecordKey& key, Timestamp time, std::int64_t flags) {
  const std::int64_t micros = (time - std::chrono::floor<std::chrono::seconds>(time)).count();
  return {key, {(micros << kFlagBits) | flags, SecondsOf(time)}};
}

bool Has(const Record& record, std::int64_t flag) { return (record.values[0] & flag) != 0; }

}  // namespace

std::int64_t SecondsOf(Timestamp time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

Timestamp TimeOf(const Record& record) {
  return FromMicros(record.values[0] >> kFlagBits) + std::chrono::seconds(record.values[1]);
}

Record KeyRecord(WikiNumber wiki, const model::RowSummary& row, bool from_snapshot) {
  Record record = Timed({wiki, row.key.high, row.key.low, 0}, row.time,
                        (from_snapshot ? kFromSnapshot : 0) | (row.page_id ? kHasPage : 0) |
                            (row.bytes ? kHasBytes : 0));
  record.values[2] = row.page_id.value_or(0);
  record.values[3] = row.bytes.value_or(0);
  return record;
}

model::StoredRow StoredRowOf(const Record& record) {
  model::StoredRow row{.place = {.time = TimeOf(record)},
                       .from_snapshot = Has(record, kFromSnapshot)};
  if (Has(record, kHasPage)) row.place.page_id = record.values[2];
  if (Has(record, kHasBytes)) row.bytes = record.values[3];
  return row;
}

Record PageRecord(WikiNumber wiki, std::int64_t page_id, const model::Revision& revision) {
  Record record =
      Timed({wiki, page_id, revision.content, revision.id}, revision.time,
            (revision.from_snapshot ? kFromSnapshot : 0) | (revision.reverted ? kReverted : 0));
  record.values[2] = revision.parent_id;
  return record;
}

model::Revision RevisionOf(const Record& record) {
  return {.time = TimeOf(record),
          .id = record.key[3],
          .parent_id = record.values[2],
          .content = record.key[2],
          .from_snapshot = Has(record, kFromSnapshot),
          .reverted = Has(record, kReverted)};
}

Record LogRecord(WikiNumber wiki, const model::LogEntry& entry) {
  // A subject may have several log entries of a kind, so the key ends in a digest of the rest.
  const auto digest = static_cast<std::int64_t>(
      XXH3_64bits_withSeed(entry.payload.data(), entry.payload.size(),
                           static_cast<std::uint64_t>(ToMicros(entry.delivered))));
  Record record =
      Timed({LogPrefix(wiki, entry.kind), entry.subject.high, entry.subject.low, digest},
            entry.delivered, 0);
  record.blob = entry.payload;
  return record;
}

}  // namespace mwhist::store
