#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "model/plan.h"
#include "store/index/revision_index.h"
#include "store/table/history_table.h"
#include "store/table/pending_snapshot.h"

namespace mwhist::store {

// Candidates and log entries about one wiki.
struct WikiBatch {
  std::vector<model::CandidateRow> candidates;
  std::vector<model::LogEntry> entries;
  Arena text;

  void Add(const model::CandidateRow& candidate) { candidates.push_back(candidate); }
  void Add(const model::LogEntry& entry) { entries.push_back(entry); }
  bool empty() const { return candidates.empty() && entries.empty(); }
};

// About what applying one takes of MemoryShares::step, beside its text.
std::int64_t StepBytes(const model::CandidateRow& candidate);
std::int64_t StepBytes(const model::LogEntry& entry);

// A batch that is read only when a thread is ready to plan it.
struct WikiSource {
  std::string_view wiki;
  std::int64_t bytes = 0;  // Its text and its StepBytes.
  std::function<WikiBatch()> load;
};

struct RowCounts {
  std::int64_t added = 0;
  std::int64_t patched = 0;
  std::int64_t removed = 0;
};

// One run's changes to a history table, its companion, its state tables and its index. None is
// visible to others until the run publishes them.
struct StagedRun {
  // Requires a table that has a companion and open state tables, and an index in step with it.
  StagedRun(const HistoryTable& table, RevisionIndex& index, const Runtime& runtime);

  // Runs the rules over one batch for each of some wikis, given in order of name, and writes the
  // rows that change. The batches should fit MemoryShares::step; they may patch any number of rows.
  void Apply(std::span<const WikiSource> sources);
  // The same for any number of log entries about one wiki's revisions, which `next` gives in such
  // batches until one is empty. Each stored row is fetched once, after the last.
  void ApplyRevisionEntries(std::string_view wiki, const std::function<WikiBatch()>& next);

  bool CopiesOnWrite() const;
  // If the table asks for copy-on-write, folds the run's deletes into their data files.
  void FinishFiles();

  const HistoryTable& base;
  RevisionIndex& index;
  const Runtime& runtime;
  PendingSnapshot rows;
  PendingSnapshot companion;
  // False until CompleteState for a state table that is missing, which then starts empty.
  PerState<bool> has_state;
  PerState<PendingSnapshot> state;
  Ledger ledger;
  RowCounts counts;
  // For new events rows: see UpdateNamespaces.
  model::NamespaceMap namespaces;
  // The wikis of those whose namespace it lacked.
  Wikis unknown_namespaces;
  // The `row_update_dt` of the rows that change.
  Timestamp stamp;
  // Whether new files may absorb small old ones.
  bool folds = true;
};

}  // namespace mwhist::store
