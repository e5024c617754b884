#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "base/external_sorter.h"
#include "model/rebuild/accounts.h"
#include "model/rebuild/byte_diffs.h"
#include "model/rebuild/row_output.h"
#include "model/rebuild/title_group.h"
#include "model/reverts.h"

namespace mwhist::model {

// What a page's history needs to know of a revision, without decoding its record.
struct PlacedRevision {
  PageKey page = 0;
  Timestamp time;
  std::int64_t id = 0;
  std::int64_t parent_id = 0;
  ContentId content = kUnknownContent;
  std::int64_t bytes = kUnknownBytes;
  std::int64_t author_count = 0;  // Its place among its author's revisions. 0 if unknown.
  bool is_deleted = false;
  bool is_suppressed = false;
  bool is_in_doubt = false;
  std::optional<bool> page_is_redirect;

  std::strong_ordering operator<=>(const PlacedRevision& other) const {
    return std::tie(page, time, id) <=> std::tie(other.page, other.time, other.id);
  }
  bool operator==(const PlacedRevision&) const = default;
};

struct PlacedEntry {
  PageKey page = 0;
  Timestamp time;
  std::int64_t log_id = 0;
  GroupEntry::Kind kind = GroupEntry::Kind::kCreate;
  HistoryPosition revision;  // That which was made with it. Without one, its time and 0.
  bool hides_actor = false;  // As that revision does.
  bool hides_title = false;

  auto operator<=>(const PlacedEntry&) const = default;
};

// Makes the revision and page rows, a page at a time.
class PageRows {
 public:
  // It has seven sorters, of which five are split among the workers.
  PageRows(const SortSpace& space, int workers);

  // Each with its record's encoding.
  void Add(const PlacedRevision& revision, std::string_view encoded);
  void Add(const PlacedEntry& entry, std::string_view encoded);

  void WriteRows(const Accounts& accounts, const RowOutput& out);

 private:
  class Page;

  // One worker's pages.
  struct Share {
    explicit Share(const SortSpace& space)
        : revisions(space), entries(space), newest_first(space), judge(space) {}

    ExternalSorter<PlacedRevision> revisions;
    ExternalSorter<PlacedEntry> entries;
    ExternalSorter<PlacedRevision, std::greater<>> newest_first;  // One page's.
    RevertJudge judge;
  };

  Share& ShareOf(PageKey page);

  std::deque<Share> shares_;
  ByteDiffs diffs_;
};

}  // namespace mwhist::model
