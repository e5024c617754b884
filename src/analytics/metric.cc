#include "analytics/metric.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/assets.h"
#include "base/text.h"
#include "base/units.h"
#include "base/unknown_name.h"
#include "query/text.h"
#include "store/table/completeness.h"

namespace mwhist::analytics {
namespace {

constexpr std::string_view kMetricsFolder = "sql/metrics/";
// In the order of Grain, as DuckDB spells them.
constexpr auto kGrainNames =
    std::to_array<std::string_view>({"day", "week", "month", "quarter", "year"});

// What follows `-- <label>: ` in the file's heading.
std::optional<std::string_view> Heading(const Metric& metric, std::string_view label) {
  const std::string start = fmt::format("\n-- {}: ", label);
  const std::size_t at = metric.sql.find(start);
  if (at == std::string_view::npos) return std::nullopt;
  const std::string_view rest = metric.sql.substr(at + start.size());
  return rest.substr(0, rest.find('\n'));
}

std::string Macros(const MetricRequest& request) {
  return fmt::format(
      "CREATE OR REPLACE MACRO is_chosen(wiki) AS {};\n"
      "CREATE OR REPLACE MACRO is_in_range(moment) AS {};\n"
      "CREATE OR REPLACE MACRO period_of(moment) AS date_trunc('{}', "
      "make_timestamp(epoch_us(moment)))::DATE;\n"
      "CREATE OR REPLACE MACRO seconds_between(earlier, later) AS (epoch_us(later) - "
      "epoch_us(earlier)) / "
      "1e6;\n"
      "CREATE OR REPLACE MACRO top_size() AS {};\n\n",
      request.selection.WikiCondition("wiki"), request.selection.TimeCondition("moment"),
      NameOf(request.by), request.top_size);
}

// Rows of (caveat, from, until): each taints the periods that overlap it.
std::vector<std::string> Taints(const Metric& metric, const Selection& selection,
                                const store::Ledger& ledger,
                                const store::Completeness& completeness) {
  std::vector<std::string> taints;
  const auto add = [&](std::string_view caveat, Timestamp from, Timestamp until) {
    taints.push_back(
        fmt::format("('{}', {}, {})", caveat, query::SqlTime(from), query::SqlTime(until)));
  };
  const Timestamp window_start =
      Heading(metric, "Window").transform(ParseAge).value_or(Age()).Before(kFarAhead);
  const auto window = kFarAhead - window_start;
  const Timestamp known = completeness.known_until().value_or(kLongAgo);
  add("incomplete", known, kFarAhead);
  if (window.count() > 0) add("open window", known - window, kFarAhead);
  if (selection.from) add("cut by the dates", kLongAgo, *selection.from);
  if (selection.to) add("cut by the dates", EndOf(*selection.to), kFarAhead);

  add("not reconciled", completeness.reconciled_until() - window, kFarAhead);

  store::Streams needed = {model::Stream::kPageChange};
  if (const auto stream = Heading(metric, "Needs").and_then(model::StreamNamed))
    needed.insert(*stream);
  for (const model::Stream stream : needed) {
    for (const Period& hole : completeness.Holes({.until = known}, stream)) {
      add("gap", hole.from - window, hole.until);
    }
  }
  for (const std::string& wiki : ledger.without_log) {
    const bool is_chosen = selection.wikis.empty() || selection.wikis.contains(wiki);
    if (is_chosen && needed.contains(model::Stream::kUserChange)) {
      add("gap", kLongAgo, ledger.BaselineEnd(wiki).value_or(kLongAgo));
    }
  }
  const bool looks_back = Heading(metric, "Looks back").has_value();
  for (const Period& doubt : completeness.doubts()) {
    add("doubtful snapshot", doubt.from - window, looks_back ? kFarAhead : doubt.until);
  }
  return taints;
}

constexpr std::string_view kUnknownNamespaces = R"(
UNION ALL SELECT 'unknown namespaces', min(event_timestamp), max(event_timestamp) + INTERVAL 1 SECOND
FROM history WHERE is_chosen(wiki_id) AND source = 'events' AND event_entity = 'revision'
               AND page_namespace_is_content_historical IS NULL)";

// Where a period with unknown data is listed: within the dates asked for, up to the present, or
// else as far as the table goes.
Period Listed(const MetricRequest& request, const store::Ledger& ledger,
              const store::Completeness& completeness) {
  const auto& [wikis, from, to] = request.selection;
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
    if (!wikis.empty() && !wikis.contains(wiki)) continue;
    start = std::min(start, ledger.BaselineEnd(wiki).value_or(start) - std::chrono::days(1));
  }
  return {from ? *from : start, std::min(to ? EndOf(*to) : reach, request.now)};
}

}  // namespace

std::vector<Metric> Metric::All() {
  std::vector<Metric> metrics;
  for (const auto& [path, sql] : Assets()) {
    if (!path.starts_with(kMetricsFolder)) continue;
    metrics.push_back({std::filesystem::path(path).stem(), sql});
  }
  return metrics;
}

Metric Metric::Named(std::string_view name) {
  std::string wanted = LowerCase(name);
  std::ranges::replace_if(wanted, [](char c) { return c == '_' || c == ' '; }, '-');
  std::vector<std::string> names;
  for (const Metric& metric : All()) {
    if (metric.name == wanted) return metric;
    names.push_back(metric.name);
  }
  throw UnknownName("metric", wanted, names);
}

std::string_view Metric::Summary() const {
  return sql.substr(0, sql.find(".\n")).substr(std::string_view("-- ").size());
}

std::string Metric::Definition() const {
  std::string definition;
  for (const auto line : sql | std::views::split('\n') | std::views::drop(2)) {
    const std::string_view text(line);
    if (!text.starts_with("-- ")) break;
    definition += text.substr(definition.empty() ? 3 : 2);
  }
  return definition;
}

std::string_view Metric::Source() const { return Heading(*this, "Source").value_or(""); }

std::vector<std::string> GrainNames() { return {kGrainNames.begin(), kGrainNames.end()}; }

std::string_view NameOf(Grain grain) { return kGrainNames.at(std::to_underlying(grain)); }

Grain GrainNamed(std::string_view name) {
  const auto* found = std::ranges::find(kGrainNames, name);
  if (found == kGrainNames.end()) throw UnknownName("period", name, GrainNames());
  return static_cast<Grain>(found - kGrainNames.begin());
}

std::string PlainMetricScript(const Metric& metric, const MetricRequest& request) {
  return fmt::format("{}{}ORDER BY ALL;\n", Macros(request), metric.sql);
}

std::string FlaggedMetricScript(const Metric& metric, const MetricRequest& request,
                                const store::Ledger& ledger) {
  const store::Completeness completeness(ledger, request.selection.wikis);
  const Period listed = Listed(request, ledger, completeness);
  // A period that unknown data has left with no rows is listed all the same, with no values.
  return fmt::format(R"({0}CREATE OR REPLACE TABLE measured AS
{1};
CREATE OR REPLACE TABLE taints AS FROM (VALUES {2}) AS given(caveat, starts, ends){5};
CREATE OR REPLACE VIEW result AS
WITH unmeasured AS (
    SELECT period_of(day) AS period
    FROM (SELECT unnest(range(date_trunc('day', greatest(starts, {4})), least(ends, {6}),
                              INTERVAL 1 DAY)) AS day
          FROM taints
          WHERE caveat IN ('gap', 'incomplete', 'unknown namespaces') AND starts < {6} AND ends > {4})
), flags AS (
    SELECT period, count(caveat) = 0 AS is_final,
           coalesce(string_agg(DISTINCT caveat, ', ' ORDER BY caveat), '') AS caveats
    FROM (SELECT period FROM measured UNION FROM unmeasured)
    LEFT JOIN taints ON starts < period + INTERVAL 1 {3} AND period < ends
    GROUP BY period
)
SELECT period, measured.* EXCLUDE (period), is_final, caveats
FROM flags LEFT JOIN measured USING (period) ORDER BY ALL;
)",
                     Macros(request), metric.sql,
                     fmt::join(Taints(metric, request.selection, ledger, completeness), ",\n"),
                     NameOf(request.by), query::SqlTime(listed.from),
                     metric.sql.contains("is_content") ? kUnknownNamespaces : "",
                     query::SqlTime(listed.until));
}

nlohmann::ordered_json Measure(const TableVersion& version, std::span<const Question> questions,
                               const Runtime& runtime) {
  std::string script = "CREATE TABLE answers (question BIGINT, answer JSON);\n";
  store::Wikis wikis;
  bool reads_all_wikis = false;
  nlohmann::ordered_json answers = nlohmann::ordered_json::array();
  for (const auto& [metric, request] : questions) {
    script += FlaggedMetricScript(metric, request, version.table.ledger);
    script += fmt::format("INSERT INTO answers SELECT {}, to_json(result) FROM result;\n",
                          answers.size());
    answers.push_back(nlohmann::ordered_json::array());
    wikis.insert_range(request.selection.wikis);
    reads_all_wikis |= request.selection.wikis.empty() || metric.ReadsAllWikis();
  }
  if (reads_all_wikis) wikis.clear();
  for (const nlohmann::ordered_json& row : query::FetchSql(
           version.table.rows, script + "FROM answers", version.Reading(wikis), runtime)) {
    answers[row.at("question").get<std::size_t>()].push_back(row.at("answer"));
  }
  return answers;
}

}  // namespace mwhist::analytics
