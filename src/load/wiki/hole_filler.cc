#include "load/wiki/hole_filler.h"

#include <algorithm>

#include "base/text.h"
#include "query/gaps.h"
#include "store/table/completeness.h"

namespace mwhist::load {
namespace {

using model::Stream;

// A stream with hourly canaries that is this far behind the edits has stopped.
constexpr std::chrono::hours kLongestSilence{3};
// Less than this is cheap on any wiki.
constexpr std::chrono::hours kCheapPeriod{2};
// By English Wikipedia's figures: for so many edits, one request goes to the revisions and their
// authors, and one to the log and its accounts.
constexpr double kEditsPerRevisionRequest = 250;
constexpr double kEditsPerLogRequest = 600;
constexpr std::size_t kMostMissingAtOnce = 2500;
// Searches of the rows take at most one part in so many of a run's time.
constexpr int kTimeBetweenSearches = 20;
// A large wiki's log skips ids all day.
constexpr std::chrono::minutes kTimeBetweenRechecks{10};

}  // namespace

HoleFiller::HoleFiller(store::Workspace workspace, const FillRequest& request,
                       const FollowRequest& follow)
    : workspace_(std::move(workspace)),
      request_(request),
      follow_(follow),
      expiry_(follow.snapshots_kept) {}

sources::WikiApi& HoleFiller::Connect(const std::string& name) {
  std::unique_ptr<sources::WikiApi>& api = wikis_[name].api;
  if (!api) api = std::make_unique<sources::WikiApi>(request_.apis.at(name), workspace_.runtime);
  const sources::WikiSite& site = api->Site();
  if (LowerCase(site.id) != name) {
    throw UsageError("{} is the API of {}, not of {}; give the right address with --api",
                     site.api_url, site.id, name);
  }
  return *api;
}

void HoleFiller::CheckNamed() {
  for (const std::string& name : request_.named) Connect(name);
}

void HoleFiller::FillAll(bool has_caught_up) {
  for (const auto& [name, options] : request_.apis) {
    try {
      FillWiki(name, has_caught_up);
    } catch (const Error& error) {
      const bool is_needed = has_caught_up && request_.named.contains(name);
      if (is_needed || error.kind() == ErrorKind::kInterrupted) throw;
      workspace_.runtime.reporter->Warn(
          fmt::format("{}; the holes of {} stay for now", error.what(), name));
    }
  }
}

void HoleFiller::FillWiki(const std::string& name, bool has_caught_up) {
  // Its own `sync` keeps a crawled wiki whole.
  if (const store::Ledger ledger = LedgerOf(workspace_);
      ledger.crawls.contains(name) && !ledger.crawls.at(name).file_id.empty()) {
    return;
  }
  const FillContext fill{workspace_,   Connect(name),        name,
                         request_.job, follow_.timing.grace, expiry_};
  Count(name, ResumeFill(fill));

  FillPlan plan = PlanHoles(name, LedgerOf(workspace_), has_caught_up);
  KeepAffordable(name, plan);
  if (!std::ranges::all_of(plan.holes.values, &Periods::empty)) Count(name, RunFill(fill, plan));
  AskForMissing(fill, has_caught_up);
  Recheck(fill, has_caught_up);
}

FillPlan HoleFiller::PlanHoles(const std::string& name, const store::Ledger& ledger,
                               bool has_caught_up) {
  FillPlan plan;
  if (!ledger.wikis.contains(name)) return plan;
  const store::Completeness completeness(ledger, {name});
  // Doubts lie within the baseline, which no reading changes.
  const Period wanted{.from =
                          std::max(ledger.BaselineEnd(name).value_or(completeness.tracked().from),
                                   wikis_[name].fills_from)};
  for (const Stream stream : model::kStreams)
    plan.holes[stream] = completeness.Holes(wanted, stream);
  if (has_caught_up) return plan;

  const Periods& edits = plan.holes[Stream::kPageChange];
  const Timestamp edits_until = edits.empty() ? wanted.from : edits.back().from;
  for (const Stream stream : follow_.feed->streams()) {
    Periods& holes = plan.holes[stream];
    if (holes.empty()) continue;
    holes.back().until = edits_until - kLongestSilence;
    if (holes.back().empty()) holes.pop_back();
  }
  return plan;
}

// Estimates the plan's cost, and leaves only the later holes in one that would cost too much.
void HoleFiller::KeepAffordable(const std::string& name, FillPlan& plan) {
  sources::WikiApi& api = Connect(name);
  Timestamp from = kFarAhead;
  for (const Periods& holes : plan.holes.values) {
    if (!holes.empty()) from = std::min(from, holes.front().from);
  }
  if (from > std::max(workspace_.runtime.now(), api.Site().now) - kCheapPeriod) return;

  const sources::ApiAnswer newest = api.Query({{"list", "allrevisions"}});
  if (newest.revisions.empty()) return;
  const Timestamp oldest =
      std::ranges::min(newest.revisions, {}, &model::RevisionRecord::time).time;
  const auto all_edits =
      static_cast<double>(std::max(api.Site().edits, newest.revisions.front().id));
  const auto edits_in = [&](const Periods& periods) {
    std::chrono::duration<double> length{};
    for (const Period& period : Within(periods, {.until = newest.now})) length += period.length();
    const double share =
        length / std::max<Timestamp::duration>(newest.now - oldest, std::chrono::seconds(1));
    return std::min(share * static_cast<double>(newest.revisions.size()), all_edits);
  };
  Periods revisions = plan.holes[Stream::kPageChange];
  revisions.append_range(plan.holes[Stream::kTags]);
  const auto cost_from = [&](Timestamp start) {
    const double requests =
        (edits_in(Within(revisions, {.from = start})) / kEditsPerRevisionRequest) +
        (edits_in({{.from = start}}) / kEditsPerLogRequest);
    return 1 + static_cast<std::int64_t>(requests);
  };
  plan.estimated_requests = cost_from(from);
  if (plan.estimated_requests <= request_.job.most_requests) return;

  workspace_.runtime.reporter->Warn(fmt::format(
      "filling the holes of {} from its API would take {}; pass --yes to go ahead, or wait for the "
      "next dump",
      name, DescribeCost(api, plan.estimated_requests)));
  Timestamp start = newest.now - kCheapPeriod;
  for (const Periods& holes : plan.holes.values) {
    for (const Period& hole : holes) {
      for (const Timestamp bound : {hole.from, hole.until}) {
        if (bound < start && cost_from(bound) <= request_.job.most_requests) start = bound;
      }
    }
  }
  wikis_[name].fills_from = start;
  for (Periods& holes : plan.holes.values) holes = Within(holes, {.from = start});
  plan.estimated_requests = cost_from(start);
  // Nor are its revisions to be asked for one by one.
  plan.asked_until = newest.revisions.front().id;
}

void HoleFiller::AskForMissing(const FillContext& fill, bool has_caught_up) {
  Wiki& wiki = wikis_[fill.wiki];
  if (!has_caught_up && std::chrono::steady_clock::now() < wiki.next_search) return;
  for (std::int64_t asked = 0; asked < request_.job.most_requests;) {
    const auto table = store::HistoryTable::Load(workspace_.catalog, workspace_.table);
    if (!table || !table->ledger.wikis.contains(fill.wiki)) return;
    const auto crawl = table->ledger.crawls.find(fill.wiki);
    const std::int64_t after = crawl != table->ledger.crawls.end() ? crawl->second.asked_until : 0;
    const auto began = std::chrono::steady_clock::now();
    query::MissingIds missing =
        query::MissingRevisions(*table, fill.wiki, after, kMostMissingAtOnce, workspace_.runtime);
    wiki.next_search = began + (kTimeBetweenSearches * (std::chrono::steady_clock::now() - began));
    if (missing.ids.empty()) return;
    const bool are_more = missing.ids.size() >= kMostMissingAtOnce;
    FillPlan plan{.missing = std::move(missing.ids), .asked_until = missing.looked_until};
    plan.estimated_requests = 1 + (std::ssize(plan.missing) / fill.api.Site().ids_per_request);
    asked += plan.estimated_requests;
    Count(fill.wiki, RunFill(fill, plan));
    if (!are_more || !has_caught_up) return;
  }
}

void HoleFiller::Recheck(const FillContext& fill, bool has_caught_up) {
  Wiki& wiki = wikis_[fill.wiki];
  const store::Ledger ledger = LedgerOf(workspace_);
  if (!ledger.wikis.contains(fill.wiki)) return;
  const auto crawl = ledger.crawls.find(fill.wiki);
  const auto now = std::chrono::steady_clock::now();
  const sources::WikiSite& site = fill.api.Site();
  const std::int64_t whole = (site.edits / site.rows_per_request) + 1;
  std::int64_t requests = 0;
  if (request_.job.rechecks_now && !wiki.was_rechecked) {
    requests = request_.job.most_requests;
    if (whole > requests) {
      workspace_.runtime.reporter->Warn(fmt::format(
          "rechecking all of {} would take {}; pass --yes for more than its newest revisions",
          fill.wiki, DescribeCost(fill.api, whole)));
    }
  } else if (crawl != ledger.crawls.end() &&
             workspace_.runtime.now() - crawl->second.rechecked_at >=
                 request_.job.recheck_interval) {
    requests = kDeepRecheckRequests;
  } else if (wiki.calls_for_recheck && (has_caught_up || now >= wiki.next_recheck)) {
    requests = kShallowRecheckRequests;
  } else {
    return;
  }
  wiki.calls_for_recheck = false;
  Count(fill.wiki, RunFill(fill, {.estimated_requests = std::min(requests, whole),
                                  .recheck_requests = requests}));
  wiki.was_rechecked = true;
  if (whole > kShallowRecheckRequests) wiki.next_recheck = now + kTimeBetweenRechecks;
}

void HoleFiller::Count(const std::string& name, const FillOutcome& filled) {
  if (filled.calls_for_recheck) wikis_[name].calls_for_recheck = true;
  const store::RunOutcome& outcome = filled.run;
  rows_.added += outcome.counts.added;
  rows_.patched += outcome.counts.patched;
  if (request_.on_fill && outcome.counts.added + outcome.counts.patched > 0) {
    request_.on_fill(name, outcome.counts);
  }
}

FillReport HoleFiller::report() const {
  FillReport report{.rows = rows_};
  for (const auto& [name, wiki] : wikis_) report.requests += wiki.api ? wiki.api->requests() : 0;
  return report;
}

}  // namespace mwhist::load
