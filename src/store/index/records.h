#pragma once

// How rows and log entries are laid out as index records.

#include <cstdint>

#include "model/plan.h"
#include "store/index/block.h"

namespace mwhist::store {

// Stands for one wiki since one reconcile. It leaves room to add a LogEntryKind or a PageList.
using WikiNumber = std::int64_t;
inline constexpr WikiNumber kWikiNumberStep = 16;

// Every row that has a key, by that key.
Record KeyRecord(WikiNumber wiki, const model::RowSummary& row, bool from_snapshot);
model::StoredRow StoredRowOf(const Record& record);

// Every revision, by page and then content: asking whether content repeats reads one block, and a
// page's whole history is one range. The second value is the time.
Record PageRecord(WikiNumber wiki, std::int64_t page_id, const model::Revision& revision);
model::Revision RevisionOf(const Record& record);

// Beside those, each under the wiki's number plus one of these.
enum PageList : std::uint8_t {
  kWithoutPage = 1,  // A PageRecord of each revision with no page, under its own id.
  kBySubject,        // Page and user rows with keys: their SubjectId and their key's first half.
  // The baseline's `delete` rows of deleted pages: page, time and TitleId; TitleId, page and time.
  kDeletedByPage,
  kDeletedByTitle,
};

// Every log entry, by kind and subject.
constexpr std::int64_t LogPrefix(WikiNumber wiki, model::LogEntryKind kind) {
  return wiki + static_cast<std::int64_t>(kind);
}
Record LogRecord(WikiNumber wiki, const model::LogEntry& entry);
std::string_view PayloadOf(const Record& record, Arena& arena);
Timestamp TimeOf(const Record& record);

}  // namespace mwhist::store
