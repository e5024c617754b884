#include "analytics/status.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text.h"
#include "cli/commands.h"
#include "cli/reports.h"
#include "cli/terminal.h"

namespace mwhist::cli {
namespace {

constexpr std::size_t kWikisShown = 6;
constexpr std::size_t kRunsShown = 5;

using Lines = std::vector<std::vector<std::string>>;

void AddSection(Lines& lines, const std::string& title, std::vector<std::string> items) {
  if (items.empty()) items.emplace_back("none");
  for (const std::string& item : items) lines.push_back({&item == items.data() ? title : "", item});
}

std::vector<std::string> Baselines(const store::Ledger& ledger, const analytics::DayQuery& query) {
  std::map<std::pair<std::optional<Timestamp>, std::string>, std::vector<std::string_view>,
           std::greater<>>
      alike;
  for (const auto& [wiki, end] : ledger.wikis) {
    if (query.IsFor(wiki)) alike[{end, ledger.DescribeBaseline(wiki)}].push_back(wiki);
  }
  std::vector<std::string> items;
  items.reserve(alike.size());
  for (const auto& [baseline, wikis] : alike) {
    items.push_back(fmt::format("{}: {}", baseline.second, ListSome(wikis, kWikisShown)));
  }
  return items;
}

std::vector<std::string> LossLines(const analytics::Status& status) {
  if (!status.signs_of_loss) return {"unknown"};
  std::vector<std::string> items;
  for (const auto& [wiki, signs] : *status.signs_of_loss) {
    std::vector<std::string> counts;
    const auto add = [&](std::int64_t count, std::string_view what) {
      if (count > 0) counts.push_back(FormatCount(count, what));
    };
    add(signs.missing_parents, "missing parent");
    add(signs.skipped_revision_ids, "skipped revision id");
    add(signs.skipped_log_ids.value_or(0), "skipped log id");
    if (!counts.empty()) items.push_back(fmt::format("{}: {}", wiki, fmt::join(counts, ", ")));
  }
  if (const std::int64_t more = std::ssize(items) - std::int64_t{kWikisShown}; more > 0) {
    items.resize(kWikisShown);
    items.push_back(fmt::format("and in {}; --json lists all", FormatCount(more, "more wiki")));
  }
  return items;
}

Json LossJson(const analytics::Status& status) {
  if (!status.signs_of_loss) return nullptr;
  Json json = Json::object();
  for (const auto& [wiki, signs] : *status.signs_of_loss) {
    json[wiki] = {{"missing_parents", signs.missing_parents},
                  {"skipped_revision_ids", signs.skipped_revision_ids},
                  {"skipped_log_ids", signs.skipped_log_ids}};
  }
  return json;
}

std::string StatusText(const analytics::Status& status, const store::Workspace& workspace,
                       const analytics::DayQuery& query) {
  std::vector<std::string> complete;
  std::vector<std::string> gaps;
  for (const auto& [first, last, missing] : status.days) {
    const std::string days = FormatDay(first) + (last == first ? "" : " to " + FormatDay(last));
    if (missing.empty()) {
      complete.push_back(days);
    } else {
      gaps.push_back(fmt::format("{}, without {}", days, fmt::join(store::NamesOf(missing), ", ")));
    }
  }
  std::vector<std::string> runs;
  for (const store::RunRecord& run :
       status.ledger.runs | std::views::reverse | std::views::take(kRunsShown)) {
    runs.push_back(fmt::format(
        "{}  {}{}{}: {} added, {} patched, {} removed",
        FormatTimestamp(std::chrono::floor<std::chrono::seconds>(run.finished)), run.job,
        run.period.empty() ? "" : " ", run.period, FormatCount(run.rows_added, "row"),
        FormatCount(run.rows_patched), FormatCount(run.rows_removed)));
  }
  Lines lines;
  AddSection(lines, "Table", {workspace.table.ToString(), status.location});
  if (status.moved_from) {
    AddSection(lines, "Moved from",
               {*status.moved_from, "(writes and other engines need `mwhist relocate` first)"});
  }
  AddSection(lines, "Baselines", Baselines(status.ledger, query));
  std::vector<std::string> doubts;
  for (const auto& [wiki, periods] : status.doubts) {
    for (const Period& period : periods) {
      doubts.push_back(
          fmt::format("the snapshot of {} seems to lack rows {}", wiki, Describe(period)));
    }
  }
  if (!doubts.empty()) AddSection(lines, "Doubts", doubts);
  if (complete.empty() && !status.ledger.instant_baselines.empty()) {
    complete.emplace_back("none after the baseline");
  }
  AddSection(lines, "Complete days", complete);
  AddSection(lines, "Gaps", gaps);
  AddSection(lines, "Events until",
             {status.covered_until.transform(FormatTimestamp).value_or("none")});
  std::vector<std::string> holes;
  holes.reserve(status.holes.size());
  for (const store::Hole& hole : status.holes) holes.push_back(Describe(hole));
  if (query.wikis.empty() && !holes.empty()) {
    store::Wikis apart;
    for (const store::Coverage& period : status.ledger.coverage) apart.insert_range(period.wikis);
    if (!apart.empty()) {
      holes.push_back(fmt::format("(for some wiki; {} had runs of their own, which --wiki shows)",
                                  ListSome(apart, kWikisShown)));
    }
  }
  AddSection(lines, "Missing", holes);
  AddSection(lines, "Signs of loss", LossLines(status));
  AddSection(lines, "Watermark",
             {status.ledger.highest_stamp.transform(FormatTimestamp).value_or("none")});
  AddSection(lines, "Size",
             {fmt::format("{}, {}, in {} and {}", FormatCount(status.rows, "row"),
                          FormatBytes(status.bytes), FormatCount(status.data_files, "data file"),
                          FormatCount(status.delete_files, "delete file")),
              fmt::format("patch log {}, revision index {}", FormatBytes(status.log_bytes),
                          FormatBytes(status.index_bytes))});
  AddSection(lines, "Last runs", runs);
  return FormatColumns(lines);
}

Json StatusJson(const analytics::Status& status, const store::Workspace& workspace,
                const analytics::DayQuery& query) {
  Json baselines = Json::object();
  Json ends = Json::object();
  for (const auto& [wiki, end] : status.ledger.wikis) {
    if (!query.IsFor(wiki)) continue;
    baselines[wiki] = status.ledger.BaselineOf(wiki).transform(FormatMonth);
    ends[wiki] = end.transform(FormatTimestamp);
  }
  Json complete = Json::array();
  Json gaps = Json::array();
  for (const auto& [first, last, missing] : status.days) {
    Json days = {{"from", FormatDay(first)}, {"to", FormatDay(last)}};
    if (!missing.empty()) days["missing_streams"] = store::NamesOf(missing);
    (missing.empty() ? complete : gaps).push_back(std::move(days));
  }
  Json runs = Json::array();
  for (const store::RunRecord& run : status.ledger.runs | std::views::reverse) {
    runs.push_back({{"job", run.job},
                    {"period", run.period.empty() ? Json() : Json(run.period)},
                    {"finished", FormatTimestamp(run.finished)},
                    {"rows_added", run.rows_added},
                    {"rows_patched", run.rows_patched},
                    {"rows_removed", run.rows_removed}});
  }
  return {{"table", workspace.table.ToString()},
          {"location", status.location},
          {"metadata_location", status.metadata_location},
          {"moved_from", status.moved_from},
          {"snapshot_id", status.snapshot},
          {"baselines", baselines},
          {"baselines_until", ends},
          {"doubts", JsonOf(status.doubts)},
          {"complete_days", complete},
          {"gaps", gaps},
          {"events_until", status.covered_until.transform(FormatTimestamp)},
          {"missing", JsonOf(status.holes)},
          {"signs_of_loss", LossJson(status)},
          {"watermark", status.ledger.highest_stamp.transform(FormatTimestamp)},
          {"rows", status.rows},
          {"bytes", status.bytes},
          {"data_files", status.data_files},
          {"delete_files", status.delete_files},
          {"patch_log_facts", status.log_entries},
          {"patch_log_bytes", status.log_bytes},
          {"index_bytes", status.index_bytes},
          {"last_runs", runs}};
}

}  // namespace

void AddStatus(Command& program) {
  const auto query = std::make_shared<analytics::DayQuery>();
  Command command =
      program.Subcommand("status", "Show baselines, complete days, gaps, sizes and last runs");
  command.List("--wiki", "NAME", query->wikis, "Show these wikis' baselines and days");
  command.List("--streams", "NAME", query->required,
               "The streams that make a day complete [as its ingest said]");
  command.Run([query](Session& session) {
    const store::Workspace workspace = session.OpenWorkspace();
    const analytics::Status status =
        analytics::ReadStatus(workspace, *query, /*counts_losses=*/true);
    session.Print(StatusJson(status, workspace, *query), StatusText(status, workspace, *query));
  });
}

}  // namespace mwhist::cli
