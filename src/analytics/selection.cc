#include "analytics/selection.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "base/unknown_name.h"
#include "iceberg/table/scan.h"
#include "query/text.h"
#include "store/table/completeness.h"
#include "store/table/layout.h"

namespace mwhist::analytics {

void Selection::Check(const store::HistoryTable& table,
                      std::optional<iceberg::SnapshotId> snapshot) const {
  store::RequireHistorySchema(table.rows);
  for (const std::string& wiki : wikis) {
    if (table.ledger.wikis.contains(wiki)) continue;
    throw UnknownName("wiki", wiki, {std::from_range, table.ledger.wikis | std::views::keys});
  }
  if (from && to && from > to) throw UsageError("--from must not be later than --to");
  if (!from && !to) return;
  if (!snapshot) snapshot = table.rows.metadata().HeadId();
  // This reads only the manifests that the query needs too, and the table keeps them.
  if (!Scan(table.rows, snapshot, FilterFor(table.rows, wikis, period())).empty()) return;
  std::set<Month> months;
  for (const iceberg::ScanTask& task :
       Scan(table.rows, snapshot, store::FilterFor(table.rows, wikis))) {
    const std::optional<Month> month = store::MonthOf(table.rows, *task.file);
    if (!month) return;
    months.insert(*month);
  }
  if (months.empty()) return;
  if ((from && MonthOf(*from) > *months.rbegin()) || (to && MonthOf(*to) < *months.begin())) {
    throw UsageError("the table has no rows of those days; it has {} to {}",
                     FormatMonth(*months.begin()), FormatMonth(*months.rbegin()));
  }
}

void Selection::CheckOrUnknown(const store::HistoryTable& table, Timestamp now,
                               std::optional<iceberg::SnapshotId> snapshot) const {
  const Period asked = period().Within({.until = now});
  const bool is_unknown =
      !store::Completeness(table.ledger, wikis).Holes(asked, model::Stream::kPageChange).empty();
  (is_unknown ? Selection{wikis} : *this).Check(table, snapshot);
}

std::string Selection::WikiCondition(std::string_view wiki) const {
  if (wikis.empty()) return "true";
  if (wikis.size() == 1) return fmt::format("{} = {}", wiki, query::SqlString(*wikis.begin()));
  return fmt::format("{} IN ({})", wiki,
                     fmt::join(wikis | std::views::transform(query::SqlString), ", "));
}

std::string Selection::TimeCondition(std::string_view time) const {
  return analytics::TimeCondition(time, period());
}

std::string TimeCondition(std::string_view time, Period period) {
  std::string condition = period.from > kLongAgo
                              ? fmt::format("{} >= {}", time, query::SqlTime(period.from))
                              : fmt::format("{} IS NOT NULL", time);
  if (period.until < kFarAhead) {
    condition += fmt::format(" AND {} < {}", time, query::SqlTime(period.until));
  }
  return condition;
}

iceberg::Filter FilterFor(const iceberg::Table& table, const store::Wikis& wikis, Period period) {
  using iceberg::Predicate;
  iceberg::Filter filter = store::FilterFor(table, wikis);
  const iceberg::Field& time = *table.metadata().schema().Find("event_timestamp");
  if (period.from > kLongAgo) filter.push_back(Predicate::AtLeast(time, ToMicros(period.from)));
  if (period.until < kFarAhead) filter.push_back(Predicate::Less(time, ToMicros(period.until)));
  return filter;
}

}  // namespace mwhist::analytics
