#include "analytics/changes.h"

#include <fmt/ranges.h>

#include <iostream>
#include <nlohmann/json.hpp>

#include "analytics/output_file.h"
#include "cli/commands.h"
#include "cli/questions.h"
#include "cli/terminal.h"

namespace mwhist::cli {
namespace {

struct ChangesArguments {
  analytics::ChangesRequest request;
  std::optional<std::string> output;
};

Json FeedJson(const analytics::ChangeFeed& feed) {
  Json resets = Json::array();
  for (const analytics::Reset& reset : feed.resets) {
    resets.push_back({{"cause", reset.baseline_end ? "reconcile" : "rollback"},
                      {"snapshot", reset.snapshot.transform(FormatMonth)},
                      {"baseline_until", reset.baseline_end.transform(FormatTimestamp)},
                      {"drop_wikis", reset.wikis.empty() ? Json() : Json(reset.wikis)},
                      {"reload_since", FormatTimestamp(reset.reload_since)},
                      {"included", reset.is_included}});
  }
  return {{"watermark", FormatTimestamp(feed.watermark)},
          {"resets", resets},
          {"files_read", feed.files_read}};
}

std::string FeedText(const analytics::ChangeFeed& feed) {
  std::string text;
  for (const analytics::Reset& reset : feed.resets) {
    const std::string of = reset.snapshot ? " of " + FormatMonth(*reset.snapshot) : "";
    text +=
        reset.baseline_end
            ? fmt::format("The reconcile{} removed rows: drop all that you have of {}. ", of,
                          fmt::join(reset.wikis, ", "))
        : !reset.wikis.empty()
            ? fmt::format("Events replaced rows read from the wiki: drop all that you have of {}. ",
                          fmt::join(reset.wikis, ", "))
            : "A rollback or another engine removed rows: drop all that you have. ";
    text += reset.is_included ? "These rows replace them\n"
                              : fmt::format("Read them with --reload, or with --since {}\n",
                                            FormatTimestamp(reset.reload_since));
  }
  return text + fmt::format("Next watermark: {}\n", FormatTimestamp(feed.watermark));
}

void RunChanges(ChangesArguments& arguments, Session& session) {
  const auto file = arguments.output.transform(
      [](const std::string& path) { return analytics::OutputFile(path); });
  if (file && file->is_csv()) {
    throw UsageError("CSV cannot hold an exact copy; choose .parquet or .jsonl, or use `export`");
  }
  const store::Workspace workspace = session.OpenWorkspace();
  const store::HistoryTable table = OpenHistory(workspace);
  analytics::ChangeFeed feed = PlanChanges(table, arguments.request);
  Json summary = FeedJson(feed);
  const auto print_rows = [&](query::SqlFormat format) {
    feed.options.format = format;
    // To keep the files' order, DuckDB would hold all that later files give.
    RunSql(table.rows, "SET preserve_insertion_order = false;\n" + feed.query, feed.options,
           workspace.runtime);
  };
  if (file) {
    const std::int64_t rows = file->Write(table.rows, feed.query, feed.options, workspace.runtime);
    summary["rows_written"] = rows;
    session.Print(summary, fmt::format("Wrote {} to {}\n{}", FormatCount(rows, "row"),
                                       *arguments.output, FeedText(feed)));
  } else if (session.settings().json) {
    // The rows may be too many to hold, so they are streamed into the object.
    const std::string head = summary.dump();
    fmt::print(R"({},"rows":)", head.substr(0, head.size() - 1));
    print_rows(query::SqlFormat::kJson);
    fmt::println("}}");
  } else {
    print_rows(query::SqlFormat::kJsonLines);
    std::fflush(stdout);
    std::cerr << Printable(FeedText(feed));
  }
}

}  // namespace

void AddChanges(Command& program) {
  const auto arguments = std::make_shared<ChangesArguments>();
  Command command = program.Subcommand("changes", "Read the rows written since a watermark");
  command.Value("--since", "TIME", arguments->request.since, "The last read's watermark")
      .Required();
  DeclareWikis(command, arguments->request.wikis);
  command.Value("--output", "FILE", arguments->output,
                "A .parquet or .jsonl file [JSON lines on standard output]");
  command.Flag("--reload", arguments->request.reloads,
               "Also give all rows of the wikis that a reconcile or rollback has reset");
  command.Footer(
      "A month's first midnight skips that month's new baseline; one second earlier takes it.\n\n"
      "  mwhist changes --since 2026-03-01 --reload --output changes.parquet");
  command.Run([arguments](Session& session) { RunChanges(*arguments, session); });
}

}  // namespace mwhist::cli
