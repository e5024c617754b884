#pragma once

// A wiki's rows as a function of its revisions, log entries and users: what Wikimedia's monthly
// rebuild does with a wiki's database.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/external_sorter.h"
#include "model/rebuild/records.h"
#include "model/rebuilt_row.h"

namespace mwhist::model {

struct RebuildSettings {
  std::string wiki;
  std::set<std::int32_t> content_namespaces;
  std::vector<std::string> implicit_groups;
  // When the wiki was read. Blocks and memberships that run out later have not done so yet, and
  // an account's present is as it was just before.
  Timestamp now;
  // Set if the records are not the whole wiki: they then have the log from this time on, some
  // revisions, and the users of both. Each revision still gets its row, but without its author's
  // count of revisions, and without a byte diff if its parent is absent. Page and user rows start
  // at this time, and reverts are only those among the revisions given. Of the present, rows have
  // only the redirect flag.
  std::optional<Timestamp> since;
  SortSpace space;  // For all of its sorters together.
  int workers = 1;  // The threads that share the pages.
};

// The order of the records does not matter, and a repeated one counts once. With no user and no
// `since`, they are taken for a dump: its accounts are then those that act or that the log creates,
// and its tags those that the log gives.
class Rebuild : public RecordSink {
 public:
  explicit Rebuild(RebuildSettings settings);
  ~Rebuild() override;

  void Add(const RevisionRecord& revision) override;
  void Add(const LogRecord& entry) override;
  void Add(const UserRecord& user) override;

  // Call it once. The rows come in no set order, and their text lasts only for the call. Calls for
  // different workers may overlap.
  using TakeRow = std::function<void(int worker, const RebuiltRow&)>;
  void Finish(const TakeRow& take);

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace mwhist::model
