#pragma once

// Which namespaces hold content: as the maps given say, or else as the baselines' rows do.

#include <map>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "model/namespace_map.h"
#include "model/row.h"
#include "store/run/staged_run.h"

namespace mwhist::store {

// Finds what snapshot rows say of their namespaces. Safe to fill from several threads.
class NamespaceSurvey {
 public:
  static std::span<const std::string_view> Columns();

  void AddRows(std::span<const model::Row> rows);
  // Where rows disagree, the latest counts. A wiki whose rows say nothing has an empty entry.
  model::NamespaceMap Result() const;

 private:
  using Latest = std::map<std::int32_t, std::pair<Timestamp, bool>>;

  std::mutex mutex_;
  std::map<std::string, Latest, std::less<>> wikis_;
};

struct NamespaceNews {
  // A wiki in either replaces what the table had of that kind.
  model::NamespaceMap given;
  model::NamespaceMap of_baselines;
};

// Stores the news, sets the run's namespaces, and rewrites the events rows whose value that
// changes. Requires the run's stamp. If the table has no record of what its baselines say, as one
// of format 1 or an adopted one has not, it reads that from the snapshot rows.
void UpdateNamespaces(StagedRun& staged, NamespaceNews news);

}  // namespace mwhist::store
