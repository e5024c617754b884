#include "analytics/report.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "analytics/provenance.h"
#include "base/posix_io.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/questions.h"
#include "io/output_place.h"
#include "sources/wiki/wiki_api.h"

namespace mwhist::cli {

void AddReport(Command& program) {
  struct Options {
    std::string file = "report.html";
    analytics::ReportRequest request{.guess_address = sources::WikimediaApiOf};
    std::string by = "month";
    std::optional<std::string> at;
  };
  const auto options = std::make_shared<Options>();
  Command command =
      program.Subcommand("report", "Write one HTML page on a wiki's editors, edits and pages");
  command.Value("file", "FILE", options->file, "A path, s3:// or hdfs:// [report.html]");
  DeclareSelection(command, options->request.selection);
  DeclareAt(command, options->at);
  command.Value("--by", "PERIOD", options->by, "day, week, month, quarter or year [month]")
      .OneOf(analytics::GrainNames());
  command.Value("--wiki-url", "URL", options->request.address,
                "The wiki's main page, for the links [what the table knows]");
  command.Run([options](Session& session) {
    if (!LowerCase(std::filesystem::path(options->file).extension().string()).starts_with(".htm")) {
      throw UsageError("the report is a web page, so end its name in .html");
    }
    const io::OutputPlace place(options->file);
    analytics::ReportRequest& request = options->request;
    request.by = analytics::GrainNamed(options->by);
    const store::Workspace workspace = session.OpenWorkspace();
    const auto version = analytics::TableVersion::Open(workspace, options->at);
    const std::string page = MakeReport(version, request, workspace.runtime);
    place.Replace(
        [&](const std::filesystem::path& part) {
          if (!(std::ofstream(part, std::ios::binary) << page << std::flush)) {
            throw SystemFailure(LastSystemError(), "cannot write {}", options->file);
          }
        },
        workspace.runtime);
    session.Print(
        {{"file", options->file}, {"provenance", Provenance(version, request.selection.wikis)}},
        fmt::format("Wrote {}\n", options->file));
  });
}

}  // namespace mwhist::cli
