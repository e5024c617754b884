#include "analytics/report_figures.h"

#include <fmt/ranges.h>

#include <deque>
#include <nlohmann/json.hpp>
#include <set>

#include "query/text.h"
#include "store/table/completeness.h"

namespace mwhist::analytics {
namespace {

using Figures = nlohmann::ordered_json;
using std::chrono::days;

// Those that report/measures.js and report/rankings.js read.
constexpr auto kChartedMetrics = std::to_array<std::string_view>(
    {"active-editors-wikistats", "new-editors", "new-registered-users", "retention", "edits",
     "revert-rate", "new-pages"});
constexpr auto kRankedMetrics = std::to_array<std::string_view>({"top-pages", "top-editors"});
constexpr int kRankedPeriods = 13;
constexpr days kShownByDay{182};

struct DayRange {
  Day first;
  Day last;
};

Day StartOfPeriod(Grain grain, Day day) {
  const Month month = MonthOf(day);
  const unsigned months_gone = unsigned{month.month()} - 1;
  switch (grain) {
    case Grain::kDay:
      return day;
    case Grain::kWeek:
      return day - (std::chrono::weekday(day) - std::chrono::Monday);
    case Grain::kMonth:
      return FirstDay(month);
    case Grain::kQuarter:
      return FirstDay(month - std::chrono::months(months_gone % 3));
    case Grain::kYear:
      return FirstDay(month.year() / 1);
  }
  std::unreachable();
}

// Days asked for that the table has yet to reach are shown, as unknown. Future ones are not.
DayRange DaysShown(const store::Ledger& ledger, const ReportRequest& request,
                   std::optional<Day> first_row, Day today) {
  const Selection& selection = request.selection;
  const store::Completeness completeness(ledger, selection.wikis);
  const Timestamp reach =
      std::max(completeness.known_until(), ledger.highest_stamp).value_or(EndOf(today));
  const Day reached = DayOf(reach - std::chrono::microseconds(1));
  const Day last = std::min(selection.to.value_or(reached), std::max(today, reached));
  Day first = std::min(first_row.value_or(last), last);
  if (request.by == Grain::kDay && !selection.from) first = std::max(first, last - kShownByDay);
  first = std::max(first, selection.from.value_or(first));
  return {first, std::max(first, last)};
}

// Gathers questions for one run of DuckDB. A metric leaves out a period with nothing to count, but
// the page needs that period's caveats to tell zero from unknown, so these list every period.
class Questionnaire {
 public:
  explicit Questionnaire(const ReportRequest& request) : request_(request) {}

  // For the whole periods that hold those days, as far as `bounds` let them be whole.
  void Ask(std::string_view section, std::span<const std::string_view> names, DayRange range,
           Selection bounds) {
    range.first = StartOfPeriod(request_.by, range.first);
    bounds.from = std::max(range.first, bounds.from.value_or(range.first));
    for (const std::string_view name : names) {
      Metric metric = Metric::Named(name);
      metric.sql = scripts_.emplace_back(
          fmt::format("FROM (SELECT DISTINCT period_of(day) AS period, '' AS wiki "
                      "FROM range({}, {}, INTERVAL 1 DAY) days(day)) NATURAL LEFT JOIN (\n{})\n",
                      query::SqlTime(range.first), query::SqlTime(EndOf(range.last)), metric.sql));
      questions_.push_back(
          {metric, {.selection = bounds, .by = request_.by, .now = EndOf(range.last)}});
      sections_.push_back(section);
    }
  }

  void Answer(const TableVersion& version, const Runtime& runtime, Figures& figures) const {
    Figures answers = Measure(version, questions_, runtime);
    for (std::size_t i = 0; i < questions_.size(); ++i) {
      figures[sections_[i]][questions_[i].metric.name] = std::move(answers.at(i));
    }
  }

 private:
  const ReportRequest& request_;
  std::deque<std::string> scripts_;
  std::vector<Question> questions_;
  std::vector<std::string_view> sections_;
};

// Edits on several wikis add up by name, so an editor is linked to the one where they made most.
void AddHomeWikis(Figures& editors, const TableVersion& version, const Selection& ranked,
                  const Runtime& runtime) {
  std::set<std::string> names;
  for (const Figures& row : editors) {
    if (row.at("editor").is_string())
      names.insert(query::SqlString(row["editor"].get<std::string>()));
  }
  if (names.empty()) return;
  std::map<Figures, Figures> homes;
  if (ranked.wikis.size() != 1) {
    const std::string sql = fmt::format(
        "SELECT editor, first(wiki_id ORDER BY made DESC, wiki_id) AS wiki_id FROM ("
        "SELECT editor, wiki_id, count(*) AS made FROM counted_edits "
        "WHERE {} AND {} AND editor IN ({}) GROUP BY ALL) GROUP BY editor",
        ranked.WikiCondition("wiki_id"), ranked.TimeCondition("event_timestamp"),
        fmt::join(names, ", "));
    for (const Figures& row :
         query::FetchSql(version.table.rows, sql, version.Reading(ranked.wikis), runtime)) {
      homes[row.at("editor")] = row.at("wiki_id");
    }
  }
  for (Figures& row : editors) {
    row["wiki_id"] =
        ranked.wikis.size() == 1 ? Figures(*ranked.wikis.begin()) : homes[row["editor"]];
  }
}

}  // namespace

Figures ReportFigures(const TableVersion& version, const ReportRequest& request,
                      std::optional<Day> first_row, const Runtime& runtime) {
  const store::Ledger& ledger = version.table.ledger;
  const Selection& selection = request.selection;
  const DayRange shown = DaysShown(ledger, request, first_row, DayOf(runtime.now()));
  Questionnaire questions(request);
  questions.Ask("metrics", kChartedMetrics, shown, selection);

  // A year is 364 to 366 days here. Periods from before the wiki began have no figure.
  const DayRange earlier = {std::max(shown.first - days(366), first_row.value_or(shown.first)),
                            std::min(shown.last - days(364), shown.first)};
  if (earlier.first < shown.first && earlier.first <= earlier.last) {
    questions.Ask("year_earlier", kChartedMetrics, earlier, {.wikis = selection.wikis});
  }

  Day first_ranked = StartOfPeriod(request.by, shown.last);
  for (int i = 1; i < kRankedPeriods && first_ranked > shown.first; ++i) {
    first_ranked = StartOfPeriod(request.by, first_ranked - days(1));
  }
  questions.Ask("metrics", kRankedMetrics, {first_ranked, shown.last}, selection);

  Figures figures = {{"from", FormatDay(shown.first)},
                     {"to", FormatDay(shown.last)},
                     {"year_earlier", Figures::object()}};
  questions.Answer(version, runtime, figures);
  Selection ranked = {selection.wikis, first_ranked, shown.last};
  if (ledger.wikis.size() == 1) ranked.wikis = {ledger.wikis.begin()->first};
  AddHomeWikis(figures["metrics"]["top-editors"], version, ranked, runtime);
  return figures;
}

}  // namespace mwhist::analytics
