#pragma once

// The questions that a check puts to a wiki. Each takes a bounded number of requests.

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "sources/wiki/wiki_api.h"

namespace mwhist::load {

class LiveWiki {
 public:
  using Revisions = std::map<std::int64_t, model::RevisionRecord>;

  // Log entries and edits from `since` on are later than what the table has.
  LiveWiki(sources::WikiApi& api, Timestamp since) : api_(api), since_(since) {}

  // Those that no gap in the table's ids leads to: the last before `until`, and deleted ones from a
  // place in the alphabet that the seed picks.
  Revisions Listed(Timestamp until, std::int64_t most, std::int64_t seed);
  // Without the deleted ones, unless the client may ask for those by id.
  Revisions WithIds(std::span<const std::int64_t> ids, Reporter& reporter);
  std::optional<model::RevisionRecord> FindDeleted(const model::RevisionRecord& revision,
                                                   std::span<const model::Title> titles);

  // The later entries about the titles, and about those to which their pages went.
  std::vector<model::LogRecord> LaterLog(std::vector<model::Title> titles);
  bool HasDeletedATag();
  // Of a page that is there.
  bool WasEditedSince(std::int64_t page_id, Timestamp time);

 private:
  const std::vector<model::LogRecord>& LaterEntries(sources::ApiParameters filter);

  sources::WikiApi& api_;
  Timestamp since_;
  std::map<sources::ApiParameters, std::vector<model::LogRecord>> entries_;
};

}  // namespace mwhist::load
