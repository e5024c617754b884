#include "analytics/report_health.h"

#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "analytics/selection.h"
#include "iceberg/table/scan.h"
#include "store/table/companion.h"
#include "store/table/completeness.h"
#include "store/table/drift_record.h"
#include "store/table/layout.h"

namespace mwhist::analytics {
namespace {

using Health = nlohmann::ordered_json;

// In the order of DayState.
constexpr auto kDayStates =
    std::to_array<std::string_view>({"reconciled", "complete", "fresh", "gap"});

Health CountRows(const TableVersion& version, const store::Wikis& wikis, const Runtime& runtime) {
  const std::string sql = fmt::format(
      "SELECT count(*) AS rows, count(*) FILTER (source = 'events') AS events_rows, "
      "make_timestamp(epoch_us(min(event_timestamp)))::DATE AS first_row FROM history WHERE {}",
      Selection{wikis}.WikiCondition("wiki_id"));
  return query::FetchSql(version.table.rows, sql, version.Reading(wikis), runtime).at(0);
}

Health CountFiles(const TableVersion& version, const store::Wikis& wikis) {
  const iceberg::Table& rows = version.table.rows;
  std::int64_t data_files = 0;
  std::int64_t bytes = 0;
  std::set<std::string> deletes;
  for (const auto& task : Scan(rows, version.snapshot, store::FilterFor(rows, wikis))) {
    ++data_files;
    bytes += task.file->bytes;
    for (const iceberg::DataFilePtr& file : task.deletes) {
      if (deletes.insert(file->path).second) bytes += file->bytes;
    }
  }
  return {{"data_files", data_files}, {"delete_files", deletes.size()}, {"bytes", bytes}};
}

Health LatestDrift(const store::HistoryTable& table, const store::Wikis& wikis) {
  const auto is_chosen = [&](const Health& wiki) {
    return wikis.empty() || wikis.contains(wiki.get<std::string>());
  };
  Health latest;
  for (const Health& drift : RecordedDrift(table)) {
    if (std::ranges::any_of(drift.at("wikis"), is_chosen)) latest = drift;
  }
  if (latest.is_null()) return latest;
  if (!std::ranges::all_of(latest["wikis"], is_chosen)) return {{"snapshot", latest["snapshot"]}};
  for (Health& entity : latest["entities"]) entity.erase("examples");
  return latest;
}

// Neither is kept by wiki.
Health OfWholeTable(const store::HistoryTable& table) {
  Health health = Health::object();
  if (!table.companion || table.ledger.runs.empty()) return health;
  const store::RunRecord& run = table.ledger.runs.back();
  health["last_run"] = {{"job", run.job}, {"finished", FormatTimestamp(run.finished)}};
  std::int64_t bytes = 0;
  for (const auto& task : store::LogFiles(Scan(*table.companion, table.companion_snapshot))) {
    bytes += task.file->bytes;
  }
  health["log_bytes"] = bytes;
  return health;
}

}  // namespace

Health ReportHealth(const TableVersion& version, const store::Wikis& wikis,
                    const Runtime& runtime) {
  const store::HistoryTable& table = version.table;
  Health health = CountRows(version, wikis, runtime);
  health.update(CountFiles(version, wikis));
  const store::Completeness completeness(table.ledger, wikis);
  health["holes"] = Health::array();
  for (const store::Hole& hole : completeness.Holes(completeness.tracked())) {
    health["holes"].push_back(Describe(hole));
  }
  health["drift"] = LatestDrift(table, wikis);
  if (wikis.empty() || wikis.size() == table.ledger.wikis.size())
    health.update(OfWholeTable(table));
  return health;
}

Health ReportCalendar(const store::Ledger& ledger, const store::Wikis& wikis, Day last) {
  const store::Completeness completeness(ledger, wikis);
  Health calendar;
  for (Day day = last - std::chrono::weeks(52); day <= last; ++day) {
    calendar[FormatDay(day)] = kDayStates.at(std::to_underlying(completeness.StateOf(day)));
  }
  return calendar;
}

}  // namespace mwhist::analytics
