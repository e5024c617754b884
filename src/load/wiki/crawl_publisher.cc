#include "load/wiki/crawl_publisher.h"

#include <algorithm>

namespace mwhist::load {
namespace {

// With nothing new, the ledger is told how far the wiki was read only this often, and at midnight.
constexpr std::chrono::hours kIdleCommitInterval{1};
// Rebuilds take at most one part in so many of a run's time. Readings bring the news in between.
constexpr int kTimeBetweenRebuilds = 10;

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

}  // namespace

CrawlPublisher::Outcome CrawlPublisher::Publish(const sources::WikiSite& site, const Crawl& crawl,
                                                CrawlFile& file, bool must_rebuild) {
  store::Ledger ledger = LedgerOf(workspace_);
  const store::Crawl before = ledger.crawls[wiki_];
  const std::optional<Timestamp> end = ledger.BaselineEnd(wiki_);
  const bool is_of_this_file =
      end && before.file_id == file.id() && before.file_version <= file.version();
  if (is_of_this_file && before.file_version < file.version()) {
    // Page and user readings must be dated after the baseline. A revision far within it is an
    // import.
    const CrawlFile::Earliest added = file.EarliestAdded(before.file_version);
    if (added.page_or_user_event < *end || added.revision < *end - kLongestCommit ||
        crawl.read_at() - *end > request_.job.recheck_interval) {
      file.MarkRewritten();
      file.Commit();
    }
  }
  Step step{site, file, before, before};
  step.after.address = request_.api.address;
  step.after.api_url = site.api_url;
  step.after.file_id = file.id();
  step.after.file_version = file.version();
  step.after.read_at = crawl.read_at();
  step.after.rechecked_at = crawl.rechecked_at();
  const bool is_due = before.rebuilt_version < file.rewritten_at() &&
                      std::chrono::steady_clock::now() >= next_rebuild_;
  if (must_rebuild || !is_of_this_file || is_due) return {Rebuild(step), true};
  return {before.file_version < file.version() ? PublishNews(step, *end)
                                               : RecordIdlePoll(step, *end)};
}

store::RunOutcome CrawlPublisher::Rebuild(Step& step) {
  const auto began = std::chrono::steady_clock::now();
  // The baseline must supersede every earlier reading.
  const Timestamp end =
      std::chrono::floor<std::chrono::seconds>(std::max(step.after.read_at, step.before.read_at)) +
      std::chrono::seconds(1);
  step.after.gaps = step.file.CountGaps(0);
  step.after.rebuilt_version = step.file.version();
  const ReconcileReport report = ReconcileRebuilt(
      workspace_,
      {.wiki = wiki_,
       .namespaces = step.site.namespaces,
       .site = step.site.names,
       .implicit_groups = request_.follow.implicit_groups,
       .end = end,
       .read = [&](model::RecordSink& sink) { step.file.ReadAll(sink); },
       .record = [&](store::StagedRun& staged) { staged.ledger.crawls[wiki_] = step.after; },
       .assume_complete = request_.assume_complete});
  next_rebuild_ = began + (kTimeBetweenRebuilds * (std::chrono::steady_clock::now() - began));
  if (request_.on_rebuild) request_.on_rebuild(report);
  // Each rebuild leaves a whole copy of the wiki's rows behind.
  if (!step.before.file_id.empty()) {
    const store::Writer writer(workspace_, std::string(kApiJob));
    if (auto table = writer.table()) expiry_.AfterBatch(*table, workspace_.runtime);
  }
  return report.outcome;
}

store::RunOutcome CrawlPublisher::PublishNews(Step& step, Timestamp baseline_end) {
  auto& [site, file, before, after] = step;
  const CrawlFile::Earliest added = file.EarliestAdded(before.file_version);
  const Timestamp earliest = std::min({added.revision, added.page_or_user_event, after.read_at});
  const Timestamp since = std::max(earliest, baseline_end) - kLongestCommit;
  after.gaps = file.CountGaps(before.file_version);
  after.gaps.parents += before.gaps.parents;
  // The wiki's clock has only seconds, and a later reading must win.
  after.read_at = std::max({after.read_at, before.read_at + Timestamp::duration(1), baseline_end});
  const auto read = [&](model::RecordSink& sink) {
    file.ReadSince(since, before.file_version, sink);
  };
  const auto is_news = [&](const model::RebuiltRow& row) {
    return IsNews(row, file, before.file_version);
  };
  return Commit(step, baseline_end, {.since = since, .read = read, .is_wanted = is_news});
}

store::RunOutcome CrawlPublisher::RecordIdlePoll(const Step& step, Timestamp baseline_end) {
  const auto covered_day = [&](const store::Crawl& crawl) {
    return DayOf(crawl.read_at - request_.follow.timing.grace);
  };
  if (step.after.read_at - step.before.read_at < kIdleCommitInterval &&
      covered_day(step.after) <= covered_day(step.before)) {
    return {};
  }
  return Commit(step, baseline_end,
                {.since = step.after.read_at, .read = [](model::RecordSink&) {}});
}

store::RunOutcome CrawlPublisher::Commit(const Step& step, Timestamp baseline_end,
                                         Readings readings) {
  readings.wiki = wiki_;
  readings.read_at = step.after.read_at;
  readings.implicit_groups = request_.follow.implicit_groups;
  readings.record = [&](store::Ledger& ledger) {
    if (std::exchange(ledger.crawls[wiki_], step.after) != step.before) {
      throw NotYet("a rollback or another `sync` has changed {} meanwhile", wiki_);
    }
    const Timestamp until = step.after.read_at - request_.follow.timing.grace;
    if (until <= baseline_end) return;
    ledger.Cover({baseline_end, until, store::AllStreams(), store::AllStreams(), {wiki_}});
  };
  return PublishReadings(workspace_, step.site, readings, expiry_);
}

}  // namespace mwhist::load
