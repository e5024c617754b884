#include "load/sync.h"

#include <nlohmann/json.hpp>

#include "analytics/status.h"
#include "cli/commands.h"
#include "cli/following.h"
#include "cli/reports.h"
#include "cli/terminal.h"
#include "io/http.h"
#include "io/uri.h"

namespace mwhist::cli {
namespace {

struct SyncArguments : FollowingOptions {
  load::SyncRequest sync;
  std::optional<std::string> download_dir;
  bool yes = false;
};

// Says how far each wiki is covered, and what it lacks.
void AddCoverage(const store::Workspace& workspace, const std::string& wiki, Json& json,
                 std::string& text) {
  const analytics::Status status = analytics::ReadStatus(workspace, {.wikis = {wiki}});
  const std::optional<std::string> baseline = status.ledger.BaselineOf(wiki).transform(FormatMonth);
  const std::optional<std::string> until = status.covered_until.transform(FormatTimestamp);
  json["wikis"][wiki] = {
      {"baseline", baseline}, {"events_until", until}, {"missing", JsonOf(status.holes)}};
  text += fmt::format("{} has the dump of {}, and {}\n", wiki, baseline.value_or("no month"),
                      until ? "events until " + *until : "no period of events yet");
  for (const store::Hole& hole : status.holes) {
    const bool is_private = hole.streams == store::Streams{model::Stream::kUserChange};
    text += fmt::format("  Missing: {}{}\n", Describe(hole), is_private ? " (not public)" : "");
  }
  if (!status.holes.empty())
    text += "  Run this again when the next dump is out, to fill that in\n";
}

void RunSync(const SyncArguments& options, Session& session) {
  const store::Workspace workspace = session.OpenWorkspace();
  load::SyncRequest request = options.sync;
  if (io::IsRemote(request.dumps_url)) io::Uri::Parse(request.dumps_url);
  request.follow = options.ToRequest(session);
  request.user_agent = io::UserAgent(options.contact);
  request.download_dir = options.download_dir.value_or(workspace.runtime.scratch_dir / "downloads");
  if (options.yes) request.most_download_bytes = std::numeric_limits<std::int64_t>::max();
  request.open_workspace = [&] { return session.OpenWorkspace(); };
  request.on_download = [&](const std::string& wiki, Month month, std::int64_t bytes) {
    session.Say(
        fmt::format("Downloading {} of {}: {}\n", FormatMonth(month), wiki, FormatBytes(bytes)));
  };
  request.on_reconcile = [&](const load::ReconcileReport& report) { session.Say(TextOf(report)); };
  const load::SyncReport report = load::Sync(workspace, request);

  Json json = JsonOf(report.followed);
  json["downloaded_bytes"] = report.downloaded_bytes;
  json["reconciled"] = Json::object();
  for (const auto& [wiki, month] : report.reconciled) json["reconciled"][wiki] = FormatMonth(month);
  std::string text = TextOf(report.followed);
  for (const std::string& wiki : request.follow.wikis) AddCoverage(workspace, wiki, json, text);
  session.PrintRun(json, text);
}

}  // namespace

void AddSync(Command& program) {
  const auto options = std::make_shared<SyncArguments>();
  Command command =
      program.Subcommand("sync", "Bring a wiki up to date from the public dumps and streams");
  command.List("--wiki", "NAME", options->wikis, "Database names, such as simplewiki").Required();
  command.Flag("--follow", options->sync.keeps_following,
               "Keep following the streams, and reconcile each new dump");
  command.Value("--dump-interval", "SECONDS", options->sync.dump_interval,
                "How often --follow looks for a new dump [86400]");
  command.Flag("--yes", options->yes, "Download even more than 10 GB");
  command.Value("--dumps-url", "URL", options->sync.dumps_url,
                fmt::format("The dumps site, or a mirror [{}]", options->sync.dumps_url));
  command.Value("--download-dir", "DIR", options->download_dir,
                "Where dumps stay until they are reconciled [<scratch-dir>/downloads]");
  options->Declare(command);
  command.Footer(
      "Run again, it does only what is new.\n\n"
      "  mwhist sync --wiki simplewiki --contact you@example.org");
  command.Run([options](Session& session) { RunSync(*options, session); });
}

}  // namespace mwhist::cli
