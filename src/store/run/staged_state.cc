#include "store/run/staged_state.h"

#include "base/parallel.h"
#include "model/state_rules.h"
#include "store/state/survey.h"
#include "store/table/file_difference.h"
#include "store/table/layout.h"
#include "store/table/memory_shares.h"
#include "store/table/row_files.h"

namespace mwhist::store {
namespace {

// A reconcile is the remedy for a lost file, so it reads none that holds only its wikis.
template <typename Record>
void RemoveRecordsOf(StagedRun& staged, const Wikis& wikis) {
  PendingSnapshot& state = staged.state[kKindOf<Record>];
  const auto remove = [&](const iceberg::ScanTask& file) {
    if (!MayHoldOtherWikis(state.table(), *file.file, staged.ledger, wikis)) {
      return state.Remove(file);
    }
    RewriteState<Record>(
        state, file, [&](const Record& row) { return wikis.contains(row.wiki_id.value_or("")); });
  };
  RunStage("Taking out old pages and users", FilesThatMayHold(state.table(), state.Files(), wikis),
           staged.runtime, remove, MemoryShares(staged.runtime).workers);
}

}  // namespace

void CompleteState(StagedRun& staged) {
  const auto [has_pages, has_users] = std::exchange(staged.has_state, {true, true});
  if (has_pages && has_users) return;
  const std::vector<iceberg::ScanTask> files = staged.rows.Files();
  if (files.empty()) return;
  const Runtime& runtime = staged.runtime;
  const iceberg::Table& table = staged.rows.table();
  const iceberg::Projection columns = ColumnsOf(table, StateSurvey::Columns());
  StateSurvey survey(kLongAgo, runtime);
  runtime.reporter->Stage("Reading rows for the state of pages and users", RowsIn(files));
  ParallelFor(MemoryShares(runtime).workers, files.size(), [&](std::size_t i) {
    ReadRows(table.storage(), files[i], columns, [&](std::span<const model::Row> rows) {
      survey.AddRows(rows);
      runtime.reporter->Advance(std::ssize(rows));
    });
  });
  auto& [pages, users] = staged.state;
  const auto written =
      survey.Write({has_pages ? nullptr : &pages.table(), has_users ? nullptr : &users.table()},
                   {&pages.uncommitted(), &users.uncommitted()}, staged.namespaces);
  for (const StateKind kind : kStateKinds) {
    for (const iceberg::DataFilePtr& file : written[kind]) staged.state[kind].Add(file);
  }
  for (const auto& [wiki, baseline] : staged.ledger.wikis) {
    if (baseline) staged.ledger.derived_state.insert(wiki);
  }
}

void RemoveStateOf(StagedRun& staged, const Wikis& wikis) {
  RemoveRecordsOf<model::PageRow>(staged, wikis);
  RemoveRecordsOf<model::UserRow>(staged, wikis);
}

void RepairPages(StagedRun& staged, const Wikis& wikis) {
  if (wikis.empty()) return;
  PendingSnapshot& pages = staged.state[kPages];
  const auto repair = [&](const iceberg::ScanTask& file) {
    bool is_behind = false;
    ReadState<model::PageRow>(pages.table().storage(), file, [&](std::span<model::PageRow> rows) {
      is_behind = is_behind || ApplyNamespaces(rows, staged.namespaces);
    });
    if (!is_behind) return;
    RewriteState<model::PageRow>(pages, file, [&](model::PageRow& page) {
      model::ApplyNamespaces({&page, 1}, staged.namespaces);
      return false;
    });
  };
  RunStage("Applying the namespace map to pages",
           FilesThatMayHold(pages.table(), pages.Files(), wikis), staged.runtime, repair,
           MemoryShares(staged.runtime).workers);
}

}  // namespace mwhist::store
