#include "analytics/export.h"

#include <nlohmann/json.hpp>

#include "analytics/provenance.h"
#include "cli/commands.h"
#include "cli/questions.h"
#include "cli/terminal.h"

namespace mwhist::cli {

void AddExport(Command& program) {
  struct Options {
    std::string file;
    std::optional<std::string> at;
    analytics::ExportRequest request;
  };
  const auto options = std::make_shared<Options>();
  analytics::ExportRequest& request = options->request;
  Command command =
      program.Subcommand("export", "Write rows to a file, without what the wikis have hidden");
  command
      .Value("file", "FILE", options->file,
             "A path, s3:// or hdfs:// that ends in .parquet, .csv, .tsv or .jsonl")
      .Required();
  DeclareSelection(command, request.selection);
  DeclareAt(command, options->at);
  command.Value("--entity", "ENTITY", request.entity, "Only revision, page or user rows")
      .OneOf({"revision", "page", "user"});
  command.Value("--source", "SOURCE", request.source, "Only snapshot or events rows")
      .OneOf({"snapshot", "events"});
  command.Value("--where", "SQL", request.where, "Only rows for which this holds");
  command.List("--columns", "NAME", request.columns, "Only these columns");
  command.Flag("--unmasked", request.unmasked, "Keep hidden values. Do not publish the result");
  command.Footer("  mwhist export march.csv --wiki simplewiki --from 2026-03 --entity revision");
  command.Run([options](Session& session) {
    const analytics::OutputFile file(options->file);
    const store::Workspace workspace = session.OpenWorkspace();
    const auto version = analytics::TableVersion::Open(workspace, options->at);
    const store::Wikis& wikis = options->request.selection.wikis;
    const std::int64_t rows = Export(version, options->request, file, workspace.runtime);
    const bool masked = !options->request.unmasked;
    session.Print(
        {{"file", options->file},
         {"rows", rows},
         {"masked", masked},
         {"provenance", Provenance(version, wikis)}},
        fmt::format("Wrote {} to {}, with hidden values {}\n{}\n", FormatCount(rows, "row"),
                    options->file, masked ? "blanked" : "kept: do not publish it",
                    DescribeProvenance(version, wikis)));
  });
}

}  // namespace mwhist::cli
