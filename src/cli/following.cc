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

Option FollowingOptions::Declare(Command& command) {
  const Option url = command.Value("--url", "URL", service.url,
                                   fmt::format("The root of EventStreams [{}]", service.url));
  command.Value("--contact", "TEXT", contact,
                "Your e-mail address or page, for the User-Agent, as Wikimedia asks");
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
  return url;
}

load::FollowRequest FollowingOptions::ToRequest(Session& session) const {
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
  for (const std::string& wiki : wikis) result.wikis.insert(LowerCase(wiki));
  result.serves_metrics = listen != "off";
  if (listen && result.serves_metrics) result.listen = AddressIn(*listen);
  // Refuses a password, which messages would show.
  if (io::IsRemote(service.url)) io::Uri::Parse(service.url);
  sources::EventStreamsOptions options = service;
  options.user_agent = io::UserAgent(contact);
  result.feed = sources::OpenEventStreams(std::move(options));
  result.on_batch = [&session](const load::FollowBatch& batch) { PrintBatch(session, batch); };
  return result;
}

Json JsonOf(const load::FollowReport& report) {
  return {{"events", report.events},
          {"rows_added", report.rows.added},
          {"rows_patched", report.rows.patched},
          {"rejects", report.rejects},
          {"commits", report.commits}};
}

std::string TextOf(const load::FollowReport& report) {
  return fmt::format("{} from the streams: {} added, {} patched\n",
                     FormatCount(report.events, "event"), FormatCount(report.rows.added, "row"),
                     FormatCount(report.rows.patched));
}

}  // namespace mwhist::cli
