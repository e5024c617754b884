#include "load/sync.h"

#include <nlohmann/json.hpp>

#include "analytics/status.h"
#include "cli/commands.h"
#include "cli/following.h"
#include "cli/reports.h"
#include "cli/terminal.h"
#include "io/http.h"
#include "io/uri.h"
#include "load/wiki/sync_wiki.h"

namespace mwhist::cli {
namespace {

struct SyncArguments : FollowingOptions {
  load::SyncRequest sync;
  std::optional<std::string> address;
  std::optional<std::string> dumps_url;
  std::optional<std::string> download_dir;
  bool assume_complete = false;
};

// Puts in the JSON how far a wiki is covered, and what it lacks.
analytics::Status AddCoverage(const store::Workspace& workspace, const std::string& wiki,
                              Json& json) {
  analytics::Status status = analytics::ReadStatus(workspace, {.wikis = {wiki}});
  json["wikis"][wiki] = {
      {"baseline", status.ledger.BaselineOf(wiki).transform(FormatMonth)},
      {"baseline_until", status.ledger.BaselineEnd(wiki).transform(FormatTimestamp)},
      {"events_until", status.covered_until.transform(FormatTimestamp)},
      {"missing", JsonOf(status.holes)}};
  return status;
}

std::string DescribeCoverage(const std::string& wiki, const analytics::Status& status) {
  std::string text =
      fmt::format("{} has the dump of {}, and {}\n", wiki,
                  status.ledger.BaselineOf(wiki).transform(FormatMonth).value_or("no month"),
                  status.covered_until ? "events until " + FormatTimestamp(*status.covered_until)
                                       : "no period of events yet");
  for (const store::Hole& hole : status.holes) {
    const bool is_private = hole.streams == store::Streams{model::Stream::kUserChange};
    text += fmt::format("  Missing: {}{}\n", Describe(hole), is_private ? " (not public)" : "");
  }
  if (!status.holes.empty())
    text += "  Run this again when the next dump is out, to fill that in\n";
  return text;
}

void SyncFromWikimedia(const SyncArguments& options, Session& session) {
  if (options.wikis.empty()) {
    throw UsageError("give a wiki's address, or --wiki with the database name of a Wikimedia wiki");
  }
  const store::Workspace workspace = session.OpenWorkspace();
  load::SyncRequest request = options.sync;
  request.dumps_url = options.dumps_url.value_or(request.dumps_url);
  if (io::IsRemote(request.dumps_url)) io::Uri::Parse(request.dumps_url);
  request.live = options.ToRequest(session, !options.dumps_url);
  request.user_agent = io::UserAgent(options.wiki.contact);
  request.download_dir = options.download_dir.value_or(workspace.runtime.scratch_dir / "downloads");
  if (options.yes) request.most_download_bytes = std::numeric_limits<std::int64_t>::max();
  request.on_download = [&](const std::string& wiki, Month month, std::int64_t bytes) {
    session.Say(
        fmt::format("Downloading {} of {}: {}\n", FormatMonth(month), wiki, FormatBytes(bytes)));
  };
  request.on_reconcile = [&](const load::ReconcileReport& report) { session.Say(TextOf(report)); };
  const load::SyncReport report = load::Sync(workspace, request);

  Json json = JsonOf(report.live);
  json["downloaded_bytes"] = report.downloaded_bytes;
  json["reconciled"] = Json::object();
  for (const auto& [wiki, month] : report.reconciled) json["reconciled"][wiki] = FormatMonth(month);
  std::string text = TextOf(report.live);
  for (const std::string& wiki : request.live.follow.wikis) {
    text += DescribeCoverage(wiki, AddCoverage(workspace, wiki, json));
  }
  session.PrintRun(json, text);
}

void SyncFromApi(const SyncArguments& options, const std::string& address, Session& session) {
  if (address.find_first_of(".:/") == std::string::npos && address != "localhost") {
    throw UsageError("`{0}` is no address. For a Wikimedia wiki, run `mwhist sync --wiki {0}`",
                     address);
  }
  if (options.wikis.size() > 1)
    throw UsageError("with an address, --wiki gives that wiki one name");
  if (!options.request.namespace_paths.empty()) {
    throw UsageError("leave out --namespaces: the wiki itself says which hold content");
  }
  const store::Workspace workspace = session.OpenWorkspace();
  load::WikiSyncRequest request{.api = options.wiki.For(address),
                                .job = options.ToJobOptions(session),
                                .keeps_following = options.sync.keeps_following,
                                .assume_complete = options.assume_complete,
                                .follow = options.ToFollowRequest()};
  if (!request.follow.wikis.empty()) request.wiki = *request.follow.wikis.begin();
  request.on_rebuild = [&](const load::ReconcileReport& report) { session.Say(TextOf(report)); };
  request.on_poll = [&](const load::FollowBatch& poll) {
    const store::RowCounts& rows = poll.outcome.counts;
    if (request.keeps_following && rows.added + rows.patched == 0) return;
    session.Say(fmt::format("Up to {}: {} added, {} patched\n",
                            FormatTimestamp(poll.reached[model::Stream::kPageChange]),
                            FormatCount(rows.added, "row"), FormatCount(rows.patched)));
  };
  const load::WikiSyncReport report = load::SyncWiki(workspace, request);

  Json json = {{"rows_added", report.rows.added}, {"rows_patched", report.rows.patched},
               {"commits", report.commits},       {"requests", report.requests},
               {"rebuilt", report.rebuilt},       {"recheck_due", report.is_rechecking},
               {"wikis", Json::object()}};
  // A first crawl that was stopped has published nothing.
  if (load::LedgerOf(workspace).wikis.contains(report.wiki))
    AddCoverage(workspace, report.wiki, json);
  session.PrintRun(json, fmt::format("{} to the wiki\n", FormatCount(report.requests, "request")));
}

}  // namespace

void AddSync(Command& program) {
  const auto options = std::make_shared<SyncArguments>();
  Command command = program.Subcommand(
      "sync", "Bring a wiki up to date, from its API or from Wikimedia's dumps and streams");
  Option address = command.Value("address", "URL", options->address,
                                 "Any address of any MediaWiki, to read it from its API alone");
  command.List(
      "--wiki", "NAME", options->wikis,
      "Wikimedia's database names, such as simplewiki; with an address, its name in the table");
  command.Flag("--follow", options->sync.keeps_following,
               "Go on, a minute behind the wiki, and reconcile each new dump");
  command.Value("--dump-interval", "SECONDS", options->sync.dump_interval,
                "How often --follow looks for a new dump [86400]");
  const Option dumps_url =
      command.Value("--dumps-url", "URL", options->dumps_url,
                    fmt::format("The dumps site, or a mirror [{}]", options->sync.dumps_url));
  command.Value("--download-dir", "DIR", options->download_dir,
                "Where dumps stay until they are reconciled [<scratch-dir>/downloads]");
  command
      .Flag("--assume-complete", options->assume_complete,
            "With an address: drop the revisions that the wiki has lost")
      .Needs(address);
  const auto [url, api, no_api] = options->Declare(command);
  address.Excludes(dumps_url).Excludes(url).Excludes(api).Excludes(no_api);
  command.Footer(
      "Run again, it reads only what is new. A private wiki needs a bot password, in\n"
      "MWHIST_WIKI_USER and MWHIST_WIKI_PASSWORD.\n\n"
      "  mwhist sync https://wiki.example.org/ --contact you@example.org\n"
      "  mwhist sync --wiki simplewiki --contact you@example.org");
  command.Run([options](Session& session) {
    options->address ? SyncFromApi(*options, *options->address, session)
                     : SyncFromWikimedia(*options, session);
  });
}

}  // namespace mwhist::cli
