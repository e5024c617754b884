#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "iceberg/spec/filter.h"
#include "iceberg/table/table.h"
#include "query/file_bridge.h"

namespace mwhist::query {

// The views `page_state` and `user_state` of one snapshot of a history table, from its state
// tables. It opens only those that it is asked for.
class StateViews {
 public:
  // `prune` is on the history table. All arguments must outlive this.
  StateViews(const iceberg::Table& history, std::optional<iceberg::SnapshotId> snapshot,
             const iceberg::Filter& prune, FileBridge& files, int threads);

  // As a StoredView. Nothing for another view, or if that snapshot has no state: the library's own
  // view then works it out from the history.
  std::optional<std::string> operator()(std::string_view view);

  const iceberg::Filter& wiki_filter() const { return by_wiki_; }
  // `prune`, or only its part on wikis if a view that was asked for must be worked out.
  const iceberg::Filter& history_filter() const { return is_derived_ ? by_wiki_ : prune_; }
  bool is_derived() const { return is_derived_; }

 private:
  const iceberg::Table& history_;
  std::optional<iceberg::SnapshotId> snapshot_;
  const iceberg::Filter& prune_;
  iceberg::Filter by_wiki_;
  FileBridge& files_;
  int threads_;
  std::optional<iceberg::Table> companion_;
  bool is_derived_ = false;
};

}  // namespace mwhist::query
