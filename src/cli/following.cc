#include "cli/following.h"

#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "base/text.h"
#include "cli/terminal.h"
#include "io/http.h"
#include "io/uri.h"

namespace mwhist::cli {
namespace {

constexpr int kHighestPort = 65535;
constexpr double kMostRetentionDays = 36'600;

std::pair<std::string, int> AddressIn(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  int port = 0;
  ParseValue(text.substr(colon + 1), port);
  if (port < 1 || port > kHighestPort) throw UsageError("--listen takes HOST:PORT, PORT or off");
  if (colon == std::string::npos || colon == 0) return {"127.0.0.1", port};
  return {text.substr(0, colon), port};
}

void PrintBatch(const Session& session, const load::FollowBatch& batch) {
  const std::int64_t events = std::reduce(batch.events.values.begin(), batch.events.values.end());
  if (events == 0 || !batch.outcome.snapshot) return;
  session.Say(fmt::format(
      "Up to {}  {}: {} added, {} patched in {:.3f} s\n",
      FormatTimestamp(
          std::chrono::floor<std::chrono::seconds>(batch.reached[model::Stream::kPageChange])),
      FormatCount(events, "event"), FormatCount(batch.outcome.counts.added, "row"),
      FormatCount(batch.outcome.counts.patched), batch.took.count()));
}

}  // namespace

FollowingOptions::Declared FollowingOptions::Declare(Command& command) {
  const Option url_option =
      command.Value("--url", "URL", url, fmt::format("The root of EventStreams [{}]", service.url));
  const Option api = wiki.Declare(command);
  const Option no_api_option =
      command.Flag("--no-api", no_api, "Ask no wiki for what the streams lack").Excludes(api);
  command.Flag("--yes", yes, "Go ahead with over 10 GB of downloads, or over 5,000 requests");
  command.Flag("--recheck", job.rechecks_now,
               "Read old revisions again now, to find what the wiki has suppressed");
  command.Value("--recheck-interval", "SECONDS", job.recheck_interval,
                "Do so at least this often [604800: a week]");
  command.Value("--interval", "SECONDS", request.interval, "How often to publish [60]");
  command.Value("--namespaces", "FILE", request.namespace_paths, "A namespace map, as for ingest");
  command.List("--implicit-groups", "GROUP", request.implicit_groups, "As for ingest");
  command.Value("--grace", "SECONDS", request.timing.grace,
                "How far past a day's end the streams must be for it to be complete [600]");
  command.Value("--retention", "DAYS", retention_days,
                "How far back the streams are said to reach [7]");
  command.Value("--stall-timeout", "SECONDS", service.stall_timeout,
                "Replace a connection to EventStreams that is silent so long [10]");
  command.Value("--silence", "SECONDS", request.silence,
                "Warn of a stream that is silent so long [7200]");
  command.Value("--keep-snapshots", "N", request.snapshots_kept,
                "How many batches to keep for time travel and slow readers [100]");
  command.Value("--listen", "HOST:PORT|off", listen,
                "Where to serve /metrics and /health [127.0.0.1:9464]");
  return {url_option, api, no_api_option};
}

load::FollowRequest FollowingOptions::ToFollowRequest() const {
  load::FollowRequest result = request;
  if (result.snapshots_kept < 1) throw UsageError("--keep-snapshots must be at least 1");
  if (service.stall_timeout.count() <= 0) throw UsageError("--stall-timeout must be above 0");
  if (retention_days) {
    if (std::isnan(*retention_days) || *retention_days < 0 ||
        *retention_days > kMostRetentionDays) {
      throw UsageError("--retention must be from 0 to {} days", kMostRetentionDays);
    }
    result.timing.retention =
        std::chrono::round<std::chrono::milliseconds>(*retention_days * std::chrono::days(1));
  }
  for (const std::string& name : wikis) result.wikis.insert(LowerCase(name));
  result.serves_metrics = listen != "off";
  if (listen && result.serves_metrics) result.listen = AddressIn(*listen);
  return result;
}

load::ApiJobOptions FollowingOptions::ToJobOptions(const Session& session) const {
  load::ApiJobOptions result = job;
  if (yes) result.most_requests = std::numeric_limits<std::int64_t>::max();
  result.say = [&session](const std::string& line) { session.Announce(Printable(line) + '\n'); };
  return result;
}

load::LiveRequest FollowingOptions::ToRequest(Session& session, bool is_wikimedia) const {
  load::LiveRequest result{.follow = ToFollowRequest(),
                           .fill = {.job = ToJobOptions(session)},
                           .open_workspace = [&session] { return session.OpenWorkspace(); }};
  sources::EventStreamsOptions options = service;
  options.url = url.value_or(options.url);
  // Refuses a password, which messages would show.
  if (io::IsRemote(options.url)) io::Uri::Parse(options.url);
  options.user_agent = io::UserAgent(wiki.contact);
  result.follow.feed = sources::OpenEventStreams(std::move(options));
  result.follow.on_batch = [&session](const load::FollowBatch& batch) {
    PrintBatch(session, batch);
  };

  for (const auto& [name, address] : wiki.Named(result.follow.wikis)) {
    result.fill.apis[name] = wiki.For(address);
    result.fill.named.insert(name);
  }
  for (const std::string& name : result.follow.wikis) {
    const std::optional<std::string> address = sources::WikimediaApiOf(name);
    if (address && is_wikimedia && !url && !no_api) {
      result.fill.apis.try_emplace(name, wiki.WithoutLogin(*address));
    }
  }
  result.fill.on_fill = [&session](const std::string& name, const store::RowCounts& rows) {
    session.Say(fmt::format("From the API of {}: {} added, {} patched\n", name,
                            FormatCount(rows.added, "row"), FormatCount(rows.patched)));
  };
  return result;
}

Json JsonOf(const load::LiveReport& report) {
  const auto& [followed, filled] = report;
  return {{"events", followed.events},
          {"rows_added", followed.rows.added + filled.rows.added},
          {"rows_patched", followed.rows.patched + filled.rows.patched},
          {"rejects", followed.rejects},
          {"commits", followed.commits},
          {"requests", filled.requests}};
}

std::string TextOf(const load::LiveReport& report) {
  const load::FollowReport& followed = report.followed;
  return fmt::format("{} from the streams: {} added, {} patched\n",
                     FormatCount(followed.events, "event"), FormatCount(followed.rows.added, "row"),
                     FormatCount(followed.rows.patched));
}

}  // namespace mwhist::cli
