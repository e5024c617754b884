#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/external_sorter.h"
#include "model/rebuild/page_id_gaps.h"
#include "model/rebuild/page_rows.h"
#include "model/rebuild/records.h"
#include "model/rebuild/title_group.h"

namespace mwhist::model {

// Finds the page of each deleted revision and of each log entry, and hands all to PageRows.
// Requires the calls in the order in which they are declared.
class PageFinder {
 public:
  // It has eight sorters. `is_whole` says that the records are those of a whole wiki.
  PageFinder(const SortSpace& space, bool is_whole, PageRows& rows);

  void ExpectDeleted(const Title& title);
  void Add(const LogRecord& entry, std::string_view encoded);
  void Add(const RevisionRecord& revision, const PlacedRevision& placed, std::string_view encoded);
  void Finish();

 private:
  struct Grouped {
    TitleId group = 0;
    std::int64_t order = 0;

    auto operator<=>(const Grouped&) const = default;
  };
  struct Titled {
    std::int64_t page_id = 0;
    TitleId title = 0;

    auto operator<=>(const Titled&) const = default;
  };
  struct ById {
    bool operator()(const auto& a, const auto& b) const { return a.id < b.id; }
  };
  struct Dated {
    std::int64_t id = 0;
    Timestamp time;
  };
  struct Found {
    std::int64_t id = 0;
    PageKey page = 0;
    bool is_in_doubt = false;
  };

  TitleId GroupOf(TitleId title);
  void Link(TitleId one, TitleId other);
  std::vector<bool>::reference IsEventful(std::int64_t title_or_page);
  void SortIntoGroups();
  void Solve(TitleGroup& group, const std::vector<std::string>& entries);

  bool is_whole_;
  PageRows& rows_;
  bool has_work_ = false;
  // Marks the titles and pages with more in the log than a creation, and by chance some others. Of
  // the rest, only first revisions matter.
  std::vector<bool> eventful_;
  std::unordered_map<TitleId, TitleId> links_;  // Towards the title that names the group.

  ExternalSorter<Titled> titles_;  // They show the moves whose entries are hidden.
  // The first revision after each run of imported ones.
  std::vector<Dated> after_imports_;
  ExternalSorter<std::int64_t> log_;
  std::int64_t entry_count_ = 0;
  ExternalSorter<Dated, ById> by_id_;
  ExternalSorter<Grouped> grouped_;  // A group's entries, and then its revisions.
  ExternalSorter<PlacedRevision, ById> deleted_;
  ExternalSorter<Found, ById> found_;
  PageIdGaps gaps_;
  ExternalSorter<PlacedEntry> entries_;  // Those whose page has no id yet.
};

}  // namespace mwhist::model
