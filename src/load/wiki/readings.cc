#include "load/wiki/readings.h"

#include "load/event_loader.h"
#include "store/table/sites.h"

namespace mwhist::load {

store::RunOutcome PublishReadings(const store::Workspace& workspace, const sources::WikiSite& site,
                                  const Readings& readings, BatchExpiry& expiry) {
  const Runtime& runtime = workspace.runtime;
  EventLoader loader(workspace, std::string(kApiJob), readings.implicit_groups, {});
  model::RebuildSettings settings{.wiki = readings.wiki,
                                  .implicit_groups = model::kImplicitGroups,
                                  .now = readings.read_at,
                                  .since = readings.since,
                                  .space = {runtime.memory_limit / 8, runtime.scratch_dir}};
  if (const auto& groups = loader.ledger().implicit_groups) {
    settings.implicit_groups.assign_range(*groups);
  }
  for (const auto& [id, is_content] : site.namespaces) {
    if (is_content) settings.content_namespaces.insert(id);
  }
  {
    model::Rebuild rebuild(std::move(settings));
    readings.read(rebuild);
    rebuild.Finish([&](int /*worker*/, const model::RebuiltRow& row) {
      if (readings.is_wanted(row)) loader.Add(0, row, readings.read_at);
    });
  }
  if (const std::optional<store::HistoryTable>& table = loader.table()) {
    BlankHiddenEntries(*table, readings.wiki, readings.hidden,
                       [&](const model::RebuiltRow& row) { loader.Add(0, row, readings.read_at); });
  }
  const store::RunOutcome outcome = loader.Commit({}, [&](store::StagedRun& staged) {
    readings.record(staged.ledger);
    store::RecordSites({{readings.wiki, site.names}}, staged.base, staged.companion);
    FoldPatchLog(staged);
  });
  if (std::optional<store::HistoryTable> table = loader.table(); table && outcome.snapshot) {
    expiry.AfterBatch(*table, runtime);
  }
  return outcome;
}

}  // namespace mwhist::load
