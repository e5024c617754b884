// Which of a metric's periods are final, and why the others are not.

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "analytics/metric.h"
#include "analytics/metric_script.h"
#include "query/text.h"
#include "store/table/completeness.h"

namespace mwhist::analytics {
namespace {

// It applies to the periods that overlap it.
struct Caveat {
  std::string_view name;
  Period period;
  // Data is missing there, so a period with nothing counted is unknown and not zero.
  bool lacks_data = false;
};

bool HasAny(const store::Wikis& chosen, const store::Wikis& wikis) {
  return std::ranges::any_of(
      wikis, [&](const std::string& wiki) { return chosen.empty() || chosen.contains(wiki); });
}

store::Streams NeededStreams(const Metric& metric, const MetricFilters& filters) {
  store::Streams needed = {model::Stream::kPageChange};
  for (const model::Stream stream : model::kStreams) {
    if (metric.Lists("Needs", model::kStreamNames[stream])) needed.insert(stream);
  }
  if (!filters.tags.empty()) needed.insert(model::Stream::kTags);
  return needed;
}

// Those that follow from the ledger, for the wikis together.
std::vector<Caveat> CaveatsOf(const Metric& metric, const MetricRequest& request,
                              const store::Wikis& wikis, const store::Ledger& ledger,
                              const store::Completeness& completeness) {
  const Timestamp::duration window = metric.Window();
  const bool adds_up = metric.Heading("Adds up").has_value();
  const Timestamp known = completeness.known_until().value_or(kLongAgo);
  std::vector<Caveat> caveats = {
      {"incomplete", {.from = known}, true},
      {"not reconciled", {.from = completeness.reconciled_until() - window}}};
  if (window.count() > 0) caveats.push_back({"open window", {.from = known - window}});

  const Period range = request.selection.period();
  if (request.selection.from && !adds_up) {
    caveats.push_back({"cut by the dates", {.until = range.from}});
  }
  if (request.selection.to) caveats.push_back({"cut by the dates", {.from = range.until}});

  const store::Streams needed = NeededStreams(metric, request.filters);
  for (const model::Stream stream : needed) {
    for (const Period& hole : completeness.Holes({.until = known}, stream)) {
      caveats.push_back({"gap", {hole.from - window, adds_up ? kFarAhead : hole.until}, true});
    }
  }
  for (const std::string& wiki : ledger.without_log) {
    if (HasAny(wikis, {wiki}) && needed.contains(model::Stream::kUserChange)) {
      caveats.push_back({"gap", {.until = ledger.BaselineEnd(wiki).value_or(kLongAgo)}, true});
    }
  }
  const bool looks_back = adds_up || metric.Heading("Looks back");
  for (const Period& doubt : completeness.doubts()) {
    caveats.push_back(
        {"doubtful snapshot", {doubt.from - window, looks_back ? kFarAhead : doubt.until}});
  }
  return caveats;
}

// Where a period with unknown data is listed: within the dates asked for, up to the present, or
// else as far as the table goes.
Period Listed(const MetricRequest& request, const store::Wikis& wikis, const store::Ledger& ledger,
              const store::Completeness& completeness) {
  const std::optional<Day>& from = request.selection.from;
  const std::optional<Day>& to = request.selection.to;
  const Timestamp reach =
      std::max({completeness.tracked().until, ledger.highest_stamp.value_or(kLongAgo),
                from ? EndOf(*from) : kLongAgo});
  Timestamp start = completeness.tracked().from;
  // Of a doubt that has no start, the last day stands for all.
  if (start == kLongAgo && !completeness.doubts().empty()) {
    start = completeness.doubts().front().until - std::chrono::days(1);
  }
  // The same for a baseline that tells of no accounts.
  for (const std::string& wiki : ledger.without_log) {
    if (!HasAny(wikis, {wiki})) continue;
    start = std::min(start, ledger.BaselineEnd(wiki).value_or(start) - std::chrono::days(1));
  }
  return {from ? *from : start, std::min(to ? EndOf(*to) : reach, request.now)};
}

// The wikis that make up each figure, by its value in the column `wiki`.
std::map<std::string, store::Wikis> WikiGroups(const MetricRequest& request,
                                               const store::Ledger& ledger) {
  const store::Wikis& chosen = request.selection.wikis;
  if (!request.per_wiki || ledger.wikis.empty()) return {{"", chosen}};
  std::map<std::string, store::Wikis> groups;
  for (const std::string& wiki : ledger.wikis | std::views::keys) {
    if (HasAny(chosen, {wiki})) groups[wiki] = {wiki};
  }
  return groups;
}

store::Wikis WithDerivedState(const store::HistoryTable& table) {
  const auto is_derived = [&](const std::string& wiki) { return table.HasDerivedState(wiki); };
  return {std::from_range, table.ledger.wikis | std::views::keys | std::views::filter(is_derived)};
}

// Only rows from events can fail to say whether they are content.
constexpr std::string_view kUnknownNamespaces = R"(
UNION ALL
SELECT wiki_of(wiki_id), 'unknown namespaces', min(event_timestamp) AS first,
       max(event_timestamp) + INTERVAL 1 MICROSECOND AS after, first, after
FROM history
WHERE is_chosen(wiki_id) AND is_in_range(event_timestamp) AND source = 'events'
  AND event_entity = 'revision' AND page_namespace_is_content_historical IS NULL
GROUP BY 1)";

// A query for rows of a wiki, a caveat, its period, and the part of that in which every period is
// to have a row.
std::string CaveatsQuery(const Metric& metric, const MetricRequest& request,
                         const store::HistoryTable& table) {
  using query::SqlTime;
  const store::Ledger& ledger = table.ledger;
  const store::Wikis derived =
      ReadsState(metric, request) ? WithDerivedState(table) : store::Wikis();
  std::vector<std::string> rows;
  bool has_events = false;
  for (const auto& [name, wikis] : WikiGroups(request, ledger)) {
    const store::Completeness completeness(ledger, wikis);
    has_events |= completeness.reconciled_until() < request.selection.period().until;
    const Period listed = Listed(request, wikis, ledger, completeness);
    std::vector<Caveat> caveats = CaveatsOf(metric, request, wikis, ledger, completeness);
    if (HasAny(wikis, derived)) caveats.push_back({"derived state"});
    for (const Caveat& caveat : caveats) {
      const Period blank = caveat.lacks_data ? caveat.period.Within(listed) : kNever;
      rows.push_back(fmt::format("({}, '{}', {}, {}, {}, {})", query::SqlString(name), caveat.name,
                                 SqlTime(caveat.period.from), SqlTime(caveat.period.until),
                                 SqlTime(blank.from), SqlTime(blank.until)));
    }
  }
  const bool needs_namespaces = metric.Lists("Needs", "namespaces") || request.filters.content;
  return fmt::format("FROM (VALUES {}){}", fmt::join(rows, ",\n"),
                     needs_namespaces && has_events ? kUnknownNamespaces : "");
}

// A period that unknown data has left with no rows is listed all the same, with no values. A metric
// may name caveats of its own, in a list `unknowns`.
constexpr std::string_view kFlaggedResult = R"(CREATE OR REPLACE TABLE measured AS
{metric};
CREATE OR REPLACE VIEW result AS
WITH given(wiki, caveat, starts, ends, listed_from, listed_until) AS ({caveats}),
periods AS (
    SELECT period, wiki FROM measured
    UNION
    SELECT period_of(unnest(range(date_trunc('day', listed_from), listed_until, INTERVAL 1 DAY))), wiki
    FROM given WHERE listed_from < listed_until
), flags AS (
    SELECT period, periods.wiki, list(caveat) AS found
    FROM periods
    LEFT JOIN given ON given.wiki = periods.wiki AND starts < period + period_length() AND period < ends
    GROUP BY ALL)
SELECT {shown}
FROM (SELECT * EXCLUDE (found), len(list_distinct({all_found})) = 0 AS is_final,
             array_to_string(list_sort(list_distinct({all_found})), ', ') AS caveats
      FROM flags LEFT JOIN measured USING (period, wiki))
ORDER BY ALL;
)";

}  // namespace

std::string FlaggedMetricScript(const Metric& metric, const MetricRequest& request,
                                const store::HistoryTable& table) {
  const std::string script = fmt::format(
      kFlaggedResult, fmt::arg("metric", WithoutComments(metric.sql)),
      fmt::arg("caveats", CaveatsQuery(metric, request, table)),
      fmt::arg("shown", ShownColumns(request)),
      fmt::arg("all_found",
               metric.sql.contains("AS unknowns") ? "list_concat(found, unknowns)" : "found"));
  return MacrosFor(script, metric, request) + script;
}

}  // namespace mwhist::analytics
