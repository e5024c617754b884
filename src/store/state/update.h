#pragma once

#include <optional>
#include <span>

#include "model/namespace_map.h"
#include "model/row.h"
#include "store/index/revision_index.h"
#include "store/state/sighting_sorter.h"
#include "store/table/pending_snapshot.h"

namespace mwhist::store {

// What becomes of the old files of a state table when rows change.
struct StateUpkeep {
  bool folds = true;  // New files may absorb small ones, and those with many deleted rows.
  bool copies_on_write = false;
};

// What some new events rows mean for the state tables. Safe to fill from several threads.
class StateUpdate {
 public:
  explicit StateUpdate(const Runtime& runtime);

  struct News {
    const model::Row* row = nullptr;
    model::ShownPage page;
  };

  void Add(std::span<const News> news);
  // A stored events row that is replaced or taken out.
  void Retract(const model::Row& row);

  // A stored row that is patched.
  void Patch(const model::Row& before, const model::Row& after);

  // Fetches the rows that the news is about, and writes those that change. Requires an index that
  // has the new rows. Call it once.
  void Apply(PendingSnapshot& pages, PendingSnapshot& users, const RevisionIndex& index,
             const model::NamespaceMap& namespaces, StateUpkeep upkeep);

 private:
  SightingSorter<model::PageRow> pages_;
  SightingSorter<model::UserRow> users_;
};

}  // namespace mwhist::store
