#include "analytics/changes.h"

#include <tuple>

#include "iceberg/table/scan.h"
#include "query/text.h"
#include "store/table/layout.h"

namespace mwhist::analytics {
namespace {

// A reader whose bound equals the stamp of a reset may have read before it or after, so it is told.
std::vector<Reset> ResetsSince(const store::HistoryTable& table, const ChangesRequest& request) {
  if (table.ResetStamp() >= request.since) return {Reset()};
  const store::Ledger& ledger = table.ledger;
  std::map<std::tuple<Timestamp, std::optional<Month>, Timestamp>, store::Wikis> alike;
  const auto is_news = [&](const std::string& wiki, Timestamp stamp) {
    return stamp >= request.since && (request.wikis.empty() || request.wikis.contains(wiki));
  };
  store::Wikis lost_readings;
  for (const auto& [wiki, stamp] : ledger.removed_at) {
    if (is_news(wiki, stamp)) lost_readings.insert(wiki);
  }
  for (const auto& [wiki, stamp] : ledger.reconciled_at) {
    if (!is_news(wiki, stamp)) continue;
    lost_readings.erase(wiki);
    const Timestamp end = ledger.BaselineEnd(wiki).value();
    const std::optional<Month> month = ledger.SnapshotOf(wiki);
    alike[{end, month, month ? end - std::chrono::seconds(1) : ledger.instant_baselines.at(wiki)}]
        .insert(wiki);
  }
  std::vector<Reset> resets;
  resets.reserve(alike.size());
  for (const auto& [baseline, wikis] : alike) {
    const auto& [end, month, stamp_of_rows] = baseline;
    resets.push_back({end, month, wikis, stamp_of_rows});
  }
  if (!lost_readings.empty()) resets.push_back({.wikis = lost_readings});
  return resets;
}

}  // namespace

ChangeFeed PlanChanges(const store::HistoryTable& table, const ChangesRequest& request) {
  const Selection selection{request.wikis};
  selection.Check(table);
  // A bound from the future must not stick, or what is stamped before it would be missed.
  ChangeFeed feed{.watermark = table.ledger.highest_stamp.value_or(Timestamp()),
                  .resets = ResetsSince(table, request)};
  std::string wanted = "row_update_dt >= " + query::SqlTime(request.since);
  Timestamp earliest = request.since;
  for (Reset& reset : feed.resets) {
    reset.is_included = request.reloads || request.since <= reset.reload_since;
    if (!request.reloads) continue;
    wanted += " OR " + Selection{reset.wikis}.WikiCondition("wiki_id");
    earliest = std::min(earliest, reset.reload_since);
  }
  feed.query =
      fmt::format("FROM history WHERE ({}) AND {}", wanted, selection.WikiCondition("wiki_id"));
  const iceberg::TableMetadata& metadata = table.rows.metadata();
  feed.options.verifies_headers = true;
  feed.options.prune = store::FilterFor(table.rows, selection.wikis);
  feed.options.prune.push_back(
      iceberg::Predicate::AtLeast(*metadata.schema().Find("row_update_dt"), ToMicros(earliest)));
  feed.files_read = std::ssize(Scan(table.rows, metadata.HeadId(), feed.options.prune));
  return feed;
}

}  // namespace mwhist::analytics
