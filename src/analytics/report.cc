#include "analytics/report.h"

#include <nlohmann/json.hpp>
#include <ranges>
#include <utility>

#include "analytics/status.h"
#include "base/assets.h"
#include "query/sql.h"
#include "store/table/drift_record.h"
#include "store/table/layout.h"

namespace mwhist::analytics {
namespace {

using PageData = nlohmann::ordered_json;

constexpr std::chrono::days kHalfYear{182};

// In the order of DayState.
constexpr auto kDayStates =
    std::to_array<std::string_view>({"reconciled", "complete", "fresh", "gap"});

PageData HealthOf(const Status& status) {
  PageData holes = PageData::array();
  for (const store::Hole& hole : status.holes) holes.push_back(Describe(hole));
  PageData health = {{"rows", status.rows},
                     {"bytes", status.bytes},
                     {"data_files", status.data_files},
                     {"delete_files", status.delete_files},
                     {"log_bytes", status.log_bytes},
                     {"wikis", status.ledger.wikis.size()},
                     {"holes", holes}};
  if (!status.ledger.runs.empty()) {
    const store::RunRecord& run = status.ledger.runs.back();
    health["last_run"] = {{"job", run.job}, {"finished", FormatTimestamp(run.finished)}};
  }
  return health;
}

// Only counts.
PageData LatestDrift(const store::HistoryTable& table, const store::Wikis& wikis) {
  PageData latest;
  for (const PageData& drift : RecordedDrift(table)) {
    const auto is_chosen = [&](const PageData& wiki) {
      return wikis.contains(wiki.get<std::string>());
    };
    if (wikis.empty() || std::ranges::any_of(drift.at("wikis"), is_chosen)) latest = drift;
  }
  if (latest.is_null()) return latest;
  for (PageData& entity : latest["entities"]) entity.erase("examples");
  return latest;
}

// Each `@name@` in the page's frame stands for the data, or for a file beside it.
std::string Assemble(const PageData& data) {
  std::string json;
  // No text of the data can then end its script element.
  for (const char c : data.dump()) json += c == '<' ? "\\u003c" : std::string(1, c);
  std::string page;
  bool is_name = false;
  for (const auto piece : Assets().at("report/page.html") | std::views::split('@')) {
    const std::string_view text(piece);
    if (!std::exchange(is_name, !is_name)) {
      page += text;
    } else {
      page += text == "data" ? std::string_view(json) : Assets().at(fmt::format("report/{}", text));
    }
  }
  return page;
}

}  // namespace

std::string MakeReport(const store::Workspace& workspace, MetricRequest request) {
  const store::HistoryTable table = store::HistoryTable::Open(workspace.catalog, workspace.table);
  const store::Ledger& ledger = table.ledger;
  Selection& selection = request.selection;
  selection.Check(table);
  request.now = workspace.runtime.now();
  const store::Completeness completeness(ledger, selection.wikis);
  const Timestamp known_until = completeness.known_until().value_or(Timestamp());
  const Timestamp latest = std::max(known_until, ledger.highest_stamp.value_or(Timestamp()));
  const Day last =
      std::min(selection.to.value_or(Day::max()), DayOf(latest - std::chrono::microseconds(1)));
  if (request.by == Grain::kDay && !selection.from)
    selection.from = FirstDay(MonthOf(last - kHalfYear));

  PageData data = {{"table", workspace.table.ToString()},
                   {"wikis", selection.wikis},
                   {"made", FormatTimestamp(workspace.runtime.now())},
                   {"by", NameOf(request.by)},
                   {"health", HealthOf(ReadStatus(workspace, {selection.wikis}))},
                   {"drift", LatestDrift(table, selection.wikis)}};
  for (Day day = last - 2 * kHalfYear; day <= last; ++day) {
    data["calendar"][FormatDay(day)] = kDayStates.at(std::to_underlying(completeness.StateOf(day)));
  }
  const auto measure = [&](std::string_view name, const MetricRequest& asked) {
    workspace.runtime.reporter->Stage(fmt::format("Measuring {}", name), 0);
    data["metrics"][name] = query::FetchSql(
        table.rows, FlaggedMetricScript(Metric::Named(name), asked, table) + "FROM result",
        {.prune = store::FilterFor(table.rows, selection.wikis)}, workspace.runtime);
  };
  for (const std::string_view name : {"edits", "editors-by-activity", "revert-rate"})
    measure(name, request);
  const MetricRequest last_month{{selection.wikis, FirstDay(MonthOf(last)), last}};
  for (const std::string_view name : {"top-pages", "top-editors"}) measure(name, last_month);
  return Assemble(data);
}

}  // namespace mwhist::analytics
