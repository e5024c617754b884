#include "store/index/records.h"

#include <bit>
#include <cstring>

namespace mwhist::store {
namespace {

// A record's first value holds these flags, and its second a time.
constexpr std::int64_t kFromSnapshot = 2;
constexpr std::int64_t kReverted = 4;
constexpr std::int64_t kHasPage = 8;
constexpr std::int64_t kHasBytes = 16;

// An origin starts with flags that seldom differ, and ends with a small number. So as two values,
// the first big-endian, it takes a third less room than as a blob. The first value has its size.
constexpr std::size_t kHeadBytes = 7;
constexpr std::size_t kTailBytes = 8;
constexpr int kPayloadSizeShift = 1;

std::int64_t SwapHead(std::int64_t bytes) {
  return static_cast<std::int64_t>(std::byteswap(static_cast<std::uint64_t>(bytes)) >> 8);
}

static_assert(model::kLogEntryKindNames.size() <= kWikiNumberStep);

Record Timed(const RecordKey& key, Timestamp time, std::int64_t flags) {
  return {key, {flags, ToMicros(time)}};
}

bool Has(const Record& record, std::int64_t flag) { return (record.values[0] & flag) != 0; }

}  // namespace

Timestamp TimeOf(const Record& record) { return FromMicros(record.values[1]); }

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
  Record record = Timed({LogPrefix(wiki, entry.kind), entry.subject.high, entry.subject.low, 0},
                        entry.delivered, 0);
  const std::size_t size = entry.payload.size();
  if (entry.kind == model::LogEntryKind::kOrigin && size <= kHeadBytes + kTailBytes) {
    std::array<char, kHeadBytes + kTailBytes> bytes{};
    entry.payload.copy(bytes.data(), size);
    std::memcpy(&record.values[2], bytes.data(), kHeadBytes);
    record.values[2] = SwapHead(record.values[2]);
    std::memcpy(&record.values[3], bytes.data() + kHeadBytes, kTailBytes);
    record.values[0] = static_cast<std::int64_t>(size) << kPayloadSizeShift;
  } else {
    record.blob = entry.payload;
  }
  // A subject may have several log entries of a kind.
  record.key[3] = DigestOf(record);
  return record;
}

std::string_view PayloadOf(const Record& record, Arena& arena) {
  const auto size = static_cast<std::size_t>(record.values[0] >> kPayloadSizeShift);
  if (size == 0) return arena.Keep(record.blob);
  char* const bytes = arena.Allocate(kHeadBytes + kTailBytes);
  const std::int64_t head = SwapHead(record.values[2]);
  std::memcpy(bytes, &head, kHeadBytes);
  std::memcpy(bytes + kHeadBytes, &record.values[3], kTailBytes);
  return {bytes, size};
}

}  // namespace mwhist::store
