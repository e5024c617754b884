#include "analytics/report.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "base/posix_io.h"
#include "base/replace_file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/questions.h"

namespace mwhist::cli {

void AddReport(Command& program) {
  struct Options {
    std::string file = "report.html";
    analytics::Selection selection;
    std::string by = "day";
  };
  const auto options = std::make_shared<Options>();
  Command command =
      program.Subcommand("report", "Write one HTML page on activity, freshness and health");
  command.Value("file", "FILE", options->file, "[report.html]");
  DeclareSelection(command, options->selection);
  command.Value("--by", "PERIOD", options->by, "day, for the last half year, or month [day]")
      .OneOf({"day", "month"});
  command.Run([options](Session& session) {
    if (!LowerCase(std::filesystem::path(options->file).extension().string()).starts_with(".htm")) {
      throw UsageError("the report is a web page, so end its name in .html");
    }
    const std::string page = analytics::MakeReport(
        session.OpenWorkspace(), {options->selection, analytics::GrainNamed(options->by)});
    ReplaceFile(options->file, [&](const std::filesystem::path& part) {
      if (!(std::ofstream(part, std::ios::binary) << page << std::flush)) {
        throw SystemFailure(LastSystemError(), "cannot write {}", options->file);
      }
    });
    session.Print({{"file", options->file}}, fmt::format("Wrote {}\n", options->file));
  });
}

}  // namespace mwhist::cli
