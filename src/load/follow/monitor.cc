#include "load/follow/monitor.h"

#include "base/error.h"

namespace mwhist::load {
namespace {

constexpr int kDefaultPort = 9464;
constexpr std::chrono::minutes kLongestDelay{15};

double SecondsIn(auto duration) { return std::chrono::duration<double>(duration).count(); }

}  // namespace

Monitor::Monitor(const FollowRequest& request, store::Streams streams, const Runtime& runtime)
    : runtime_(runtime),
      streams_(std::move(streams)),
      silence_(request.silence),
      interval_(request.interval) {
  heard_.values.fill(Clock::now());
  if (!request.serves_metrics) return;
  const auto [host, port] = request.listen.value_or(std::pair("127.0.0.1", kDefaultPort));
  try {
    server_ = std::make_unique<io::PageServer>(host, port,
                                               io::Pages{{"/metrics", [this] { return Metrics(); }},
                                                         {"/health", [this] { return Health(); }}});
  } catch (const Error& error) {
    if (request.listen) throw;
    runtime.reporter->Warn(fmt::format(
        "{}, so there are no metrics; choose another address with --listen", error.what()));
  }
}

void Monitor::Connected() {
  const std::scoped_lock lock(mutex_);
  ++connections_;
  connection_problem_.clear();
}

void Monitor::Disconnected(std::string_view why) {
  const std::scoped_lock lock(mutex_);
  connection_problem_ = why;
}

void Monitor::Heard(model::Stream stream) {
  const std::scoped_lock lock(mutex_);
  heard_[stream] = Clock::now();
  is_silent_[stream] = false;
}

void Monitor::Published(const FollowBatch& batch) {
  const std::scoped_lock lock(mutex_);
  for (const model::Stream stream : streams_) events_[stream] += batch.events[stream];
  rejects_ += batch.rejects;
  if (batch.outcome.snapshot) ++commits_;
  commit_problem_.clear();
  last_ = batch;
  last_published_ = Clock::now();
}

void Monitor::FailedToPublish(std::string_view why) {
  const std::scoped_lock lock(mutex_);
  ++failed_commits_;
  commit_problem_ = why;
}

void Monitor::WarnOfSilence() {
  const std::scoped_lock lock(mutex_);
  for (const model::Stream stream : streams_) {
    if (Clock::now() - heard_[stream] < silence_ || std::exchange(is_silent_[stream], true))
      continue;
    runtime_.reporter->Warn(fmt::format(
        "the {} stream has been silent for {:.0f} seconds; no day is complete until it goes on",
        model::kStreamNames[stream], SecondsIn(silence_)));
  }
}

io::Page Monitor::Metrics() {
  const std::scoped_lock lock(mutex_);
  std::string text;
  const auto declare = [&](std::string_view name, std::string_view help) {
    text += fmt::format("# HELP mwhist_{0} {1}\n# TYPE mwhist_{0} {2}\n", name, help,
                        name.ends_with("_total") ? "counter" : "gauge");
  };
  const auto single = [&](std::string_view name, std::string_view help, auto value) {
    declare(name, help);
    text += fmt::format("mwhist_{} {}\n", name, value);
  };
  const auto by_stream = [&](std::string_view name, std::string_view help, auto value_of) {
    declare(name, help);
    for (const model::Stream stream : streams_) {
      text += fmt::format("mwhist_{}{{stream=\"{}\"}} {}\n", name, model::kStreamNames[stream],
                          value_of(stream));
    }
  };
  by_stream(
      "lag_seconds", "The age of the newest message that the table reflects.",
      [&](model::Stream stream) { return SecondsIn(runtime_.now() - last_.reached[stream]); });
  by_stream("silence_seconds", "The time since a new message came.",
            [&](model::Stream stream) { return SecondsIn(Clock::now() - heard_[stream]); });
  by_stream("events_total", "Events published, with those repeated after a reconnection.",
            [&](model::Stream stream) { return events_[stream]; });
  single("rejects_total", "Messages that could not be read, and were kept aside.", rejects_);
  single("commits_total", "Batches that changed the table.", commits_);
  single("commit_failures_total", "Attempts to publish that failed.", failed_commits_);
  single("connections_total", "Connections made to the streams.", connections_);
  single("batch_seconds", "How long the last batch took, with its maintenance.",
         SecondsIn(last_.took));
  return {.type = "text/plain; version=0.0.4", .body = std::move(text)};
}

io::Page Monitor::Health() {
  const std::scoped_lock lock(mutex_);
  std::string problem = commit_problem_.empty() ? connection_problem_ : commit_problem_;
  if (problem.empty() && Clock::now() - last_published_ > interval_ + kLongestDelay) {
    problem = "a batch is overdue; another writer may hold the table";
  }
  for (const model::Stream stream : streams_) {
    if (!problem.empty() || !is_silent_[stream]) continue;
    problem = fmt::format("the {} stream is silent", model::kStreamNames[stream]);
  }
  if (problem.empty()) return {.body = "ok\n"};
  return {.status = 503, .body = problem + '\n'};
}

}  // namespace mwhist::load
