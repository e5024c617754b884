#include "load/wiki/sync_wiki.h"

#include <thread>

#include "base/parallel.h"
#include "base/text.h"
#include "load/follow/batch_reporter.h"
#include "load/follow/monitor.h"
#include "load/wiki/crawl.h"
#include "load/wiki/readings.h"
#include "store/table/memory_shares.h"

namespace mwhist::load {
namespace {

// So that a recheck neither holds up the news nor weighs on the wiki.
constexpr std::int64_t kRecheckRequestsPerPoll = 20;
// With nothing new, the ledger is told how far the wiki was read only this often, and at midnight.
constexpr std::chrono::hours kIdleCommitInterval{1};
// The client is then replaced, so that a long run learns of new namespaces.
constexpr std::chrono::days kClientLifetime{1};
constexpr std::chrono::minutes kPatienceForTable{10};

// Whether a row is about something that the crawl file has learnt since that version.
bool IsNews(const model::RebuiltRow& rebuilt, CrawlFile& file, std::int64_t version) {
  using enum CrawlFile::Table;
  const model::Row& row = rebuilt.row;
  if (row.revision_id) return file.WasChanged(kRevisions, *row.revision_id, version);
  if (row.event_type == "create") {
    return row.user_id ? file.WasAdded(kUsers, *row.user_id, version)
                       : file.WasPageAdded(row.page_id.value_or(0), version);
  }
  return file.WasAdded(kLog, rebuilt.log_id, version);
}

class WikiSyncJob {
 public:
  WikiSyncJob(store::Workspace workspace, const WikiSyncRequest& request)
      : workspace_(std::move(workspace)),
        runtime_(workspace_.runtime),
        request_(request),
        rechecks_now_(request.reading.rechecks_now) {
    // A crawl should not be held up by a short run that happens to have the writer slot.
    if (!workspace_.patience) workspace_.patience = kPatienceForTable;
  }

  WikiSyncReport Run() {
    if (!request_.keeps_following) {
      Poll(request_.reading.most_requests);
      return report_;
    }
    try {
      KeepFollowing();
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInterrupted) throw;
      TakeStopRequest();
    }
    return report_;
  }

 private:
  [[noreturn]] void KeepFollowing() {
    Monitor monitor(request_.follow, store::AllStreams(), runtime_);
    monitor.Disconnected("the wiki is still being read");
    auto began = std::chrono::steady_clock::now();
    // What fails the first time is more likely a mistake than an outage.
    Show(Poll(kRecheckRequestsPerPoll), monitor);
    workspace_.runtime.reporter = &batch_reporter_;
    for (;;) {
      store::ReleaseFreedMemory();
      while (std::chrono::steady_clock::now() < began + request_.follow.interval) {
        ThrowIfStopRequested();
        std::this_thread::sleep_for(std::chrono::milliseconds(20));
      }
      ThrowIfStopRequested();
      began = std::chrono::steady_clock::now();
      try {
        Show(Poll(kRecheckRequestsPerPoll), monitor);
      } catch (const Error& error) {
        if (error.kind() == ErrorKind::kInterrupted || error.kind() == ErrorKind::kUsage) throw;
        monitor.FailedToPublish(error.what());
        batch_reporter_.Warn(fmt::format("{}; trying again", error.what()));
      }
    }
  }

  void Show(const FollowBatch& batch, Monitor& monitor) {
    if (!std::exchange(is_connected_, true)) monitor.Connected();
    for (const model::Stream stream : model::kStreams) monitor.Heard(stream);
    monitor.Published(batch);
  }

  FollowBatch Poll(std::int64_t most_requests) {
    const auto began = std::chrono::steady_clock::now();
    if (!api_ || runtime_.now() - connected_at_ > kClientLifetime) Connect();
    is_rebuilt_ = false;
    std::optional<FollowBatch> read = ReadAndPublish(most_requests, true);
    if (!read) read = ReadAndPublish(most_requests, false);
    FollowBatch batch = read.value();
    rechecks_now_ = false;
    if (request_.on_poll && !is_rebuilt_) request_.on_poll(batch);
    batch.took = std::chrono::steady_clock::now() - began;
    report_.requests = earlier_requests_ + api_->requests();
    report_.commits += batch.outcome.snapshot ? 1 : 0;
    report_.rows.added += batch.outcome.counts.added;
    report_.rows.patched += batch.outcome.counts.patched;
    return batch;
  }

  // Nothing if the crawl file was damaged, and has been deleted.
  std::optional<FollowBatch> ReadAndPublish(std::int64_t most_requests, bool may_be_damaged) {
    CrawlFile file(CrawlPath(workspace_, api_->Site(), "crawl"), runtime_);
    try {
      Crawl crawl(*api_, file, request_.reading, runtime_);
      if (rechecks_now_) crawl.Recheck();
      crawl.Poll(most_requests);
      FollowBatch batch{.outcome = Publish(crawl, file)};
      batch.reached.values.fill(crawl.read_at());
      return batch;
    } catch (const Error& error) {
      if (!may_be_damaged || error.cause() != Cause::kCorrupt || file.IsSound()) throw;
      runtime_.reporter->Warn(fmt::format("{}; reading the wiki afresh", error.what()));
      file.Remove();
      return std::nullopt;
    }
  }

  void Connect() {
    const store::Ledger ledger = LedgerOf(workspace_);
    sources::WikiApiOptions options = request_.api;
    for (const auto& [wiki, crawl] : ledger.crawls) {
      // This saves a request. But a password goes only where the user's own address leads.
      if (crawl.address == request_.api.address && !options.login) options.address = crawl.api_url;
    }
    try {
      Open(options);
    } catch (const Error& error) {
      if (options.address == request_.api.address || error.kind() == ErrorKind::kInterrupted ||
          error.cause() == Cause::kTransient) {
        throw;
      }
      Open(request_.api);
    }
    connected_at_ = runtime_.now();
    if (report_.wiki.empty()) report_.wiki = NameIn(ledger, api_->Site());
  }

  void Open(const sources::WikiApiOptions& options) {
    if (api_) earlier_requests_ += api_->requests();
    api_.emplace(options, runtime_).Site();
  }

  // Many wikis keep the installer's name for their database, and one must not replace another.
  std::string NameIn(const store::Ledger& ledger, const sources::WikiSite& site) const {
    if (!request_.wiki.empty()) return request_.wiki;
    for (const auto& [wiki, crawl] : ledger.crawls) {
      if (crawl.api_url == site.api_url && !crawl.file_id.empty()) return wiki;
    }
    const std::string name = LowerCase(site.id);
    if (!ledger.wikis.contains(name)) return name;
    throw UsageError(
        "the table has a wiki {0} that was not read from {1}. If it is the same wiki, pass --wiki "
        "{0} to replace its rows; if not, give this one another name with --wiki",
        name, site.api_url);
  }

  store::RunOutcome Publish(const Crawl& crawl, CrawlFile& file) {
    const store::Ledger ledger = LedgerOf(workspace_);
    const auto found = ledger.crawls.find(report_.wiki);
    const store::Crawl before = found != ledger.crawls.end() ? found->second : store::Crawl();
    store::Crawl after{.address = request_.api.address,
                       .api_url = api_->Site().api_url,
                       .file_id = file.id(),
                       .file_version = file.version(),
                       .gaps = before.gaps,
                       .read_at = crawl.read_at(),
                       .rechecked_at = crawl.rechecked_at()};
    const std::optional<Timestamp> end = ledger.BaselineEnd(report_.wiki);
    if (!end || before.file_id != file.id() || before.file_version > file.version() ||
        before.file_version < file.rewritten_at() || rechecks_now_) {
      return Rebuild(file, before, after);
    }
    if (before.file_version == file.version()) return RecordIdlePoll(before, after, *end);
    const std::optional<Timestamp> earliest = file.EarliestAdded(before.file_version);
    const bool is_stale = crawl.read_at() - *end > request_.reading.recheck_interval;
    if (is_stale || (earliest && *earliest < *end)) return Rebuild(file, before, after);

    after.gaps = file.CountGaps(before.file_version);
    after.gaps.parents += before.gaps.parents;
    // The wiki's clock has only seconds, and a later reading must win.
    after.read_at = std::max({after.read_at, before.read_at + Timestamp::duration(1), *end});
    const Timestamp since = earliest.value_or(crawl.read_at()) - kLongestCommit;
    const auto read = [&](model::RecordSink& sink) {
      file.ReadSince(since, before.file_version, sink);
    };
    const auto is_news = [&](const model::RebuiltRow& row) {
      return IsNews(row, file, before.file_version);
    };
    return Commit(before, after, *end, {.since = since, .read = read, .is_wanted = is_news});
  }

  store::RunOutcome RecordIdlePoll(const store::Crawl& before, const store::Crawl& after,
                                   Timestamp end) {
    const auto covered_day = [&](const store::Crawl& crawl) {
      return DayOf(crawl.read_at - request_.follow.timing.grace);
    };
    if (after.read_at - before.read_at < kIdleCommitInterval &&
        covered_day(after) <= covered_day(before)) {
      return {};
    }
    return Commit(before, after, end, {.since = after.read_at, .read = [](model::RecordSink&) {}});
  }

  store::RunOutcome Commit(const store::Crawl& before, const store::Crawl& after, Timestamp end,
                           Readings readings) {
    readings.wiki = report_.wiki;
    readings.read_at = after.read_at;
    readings.implicit_groups = request_.follow.implicit_groups;
    readings.record = [&](store::Ledger& ledger) {
      if (std::exchange(ledger.crawls[report_.wiki], after) != before) {
        throw NotYet("a rollback or another `sync` has changed {} meanwhile", report_.wiki);
      }
      const Timestamp until = after.read_at - request_.follow.timing.grace;
      if (until <= end) return;
      ledger.Cover({end, until, store::AllStreams(), store::AllStreams(), {report_.wiki}});
    };
    return PublishReadings(workspace_, api_->Site(), readings, expiry_);
  }

  store::RunOutcome Rebuild(CrawlFile& file, const store::Crawl& before, store::Crawl after) {
    // The baseline must supersede every earlier reading.
    const Timestamp end =
        std::chrono::floor<std::chrono::seconds>(std::max(after.read_at, before.read_at)) +
        std::chrono::seconds(1);
    after.gaps = file.CountGaps(0);
    const ReconcileReport report = ReconcileRebuilt(
        workspace_,
        {.wiki = report_.wiki,
         .namespaces = api_->Site().namespaces,
         .implicit_groups = request_.follow.implicit_groups,
         .end = end,
         .read = [&](model::RecordSink& sink) { file.ReadAll(sink); },
         .record = [&](store::StagedRun& staged) { staged.ledger.crawls[report_.wiki] = after; }});
    report_.rebuilt = is_rebuilt_ = true;
    // Each rebuild leaves a whole copy of the wiki's rows behind.
    if (!before.file_id.empty()) {
      const store::Writer writer(workspace_, std::string(kApiJob));
      if (auto table = writer.table()) expiry_.AfterBatch(*table, runtime_);
    }
    if (request_.on_rebuild) request_.on_rebuild(report);
    return report.outcome;
  }

  store::Workspace workspace_;
  const Runtime& runtime_;
  const WikiSyncRequest& request_;
  BatchReporter batch_reporter_{*runtime_.reporter};
  BatchExpiry expiry_{request_.follow.snapshots_kept};
  std::optional<sources::WikiApi> api_;
  Timestamp connected_at_;
  std::int64_t earlier_requests_ = 0;
  bool rechecks_now_;
  bool is_connected_ = false;
  bool is_rebuilt_ = false;  // By this poll.
  WikiSyncReport report_;
};

}  // namespace

WikiSyncReport SyncWiki(const store::Workspace& workspace, const WikiSyncRequest& request) {
  return WikiSyncJob(workspace, request).Run();
}

}  // namespace mwhist::load
