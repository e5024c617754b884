#include "load/reconcile/reconcile.h"

#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "cli/reports.h"

namespace mwhist::cli {

void AddReconcile(Command& program) {
  struct Options {
    load::ReconcileRequest request;
    std::optional<Month> month;
    Size target_file_size;
    std::optional<Share> max_loss;
    bool no_drift = false;
    Size task_size{request.task_bytes};
  };
  const auto options = std::make_shared<Options>();
  load::ReconcileRequest& request = options->request;
  Command command =
      program.Subcommand("reconcile", "Make a monthly snapshot the baseline: the monthly job");
  command
      .Value("paths", "PATH", request.baseline.paths,
             "Files or folders: the wide table's Parquet, .tsv.bz2 dumps, or a wiki's XML")
      .Required();
  command.Value("--snapshot", "YYYY-MM", options->month,
                "The snapshot's month. Optional for XML [where it ends]");
  command.List("--wiki", "NAME", request.baseline.wikis,
               "Take only these wikis [all in the input]. For XML, the name to give it");
  command.List("--content-namespaces", "N", request.content_namespaces,
               "For XML, the numbers of the namespaces that hold content [0]");
  command.Value("--target-file-size", "SIZE", options->target_file_size,
                "The size of data files [the table's setting: 128MB]");
  command.Value("--task-size", "SIZE", options->task_size,
                "On Spark, how much input one task reads [2GB]");
  command.Flag("--allow-missing-months", request.allow_missing_months,
               "Accept a snapshot with no rows for months that the table has");
  command.Flag("--assume-complete", request.assume_complete,
               "Vouch that the snapshot is whole, whatever it seems to lack");
  command.Value("--max-loss", "SHARE", options->max_loss,
                "The share of the rows that it replaces which it may lack [0.1% of revisions]");
  command.Flag("--no-drift", options->no_drift, "Do not record how the events rows differed");
  command.Footer(
      "Replaces the snapshot rows of the wikis in the input, and the events rows that it\n"
      "supersedes. Other wikis keep theirs. Events delivered after the month are applied again.\n\n"
      "  mwhist reconcile dumps/2026-02/simplewiki --snapshot 2026-02\n"
      "  mwhist reconcile history.xml.7z logs.xml.gz --wiki oldwiki");
  command.Run([options](Session& session) {
    load::ReconcileRequest& request = options->request;
    request.has_month = options->month.has_value();
    if (options->month) request.baseline.month = *options->month;
    request.target_file_bytes = options->target_file_size.bytes;
    if (options->max_loss) request.max_loss = options->max_loss->fraction;
    request.records_drift = !options->no_drift;
    request.task_bytes = options->task_size.bytes;
    const load::ReconcileReport report = load::Reconcile(session.OpenWorkspace(), request);
    session.PrintRun(JsonOf(report), TextOf(report));
  });
}

}  // namespace mwhist::cli
