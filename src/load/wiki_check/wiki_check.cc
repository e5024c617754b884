#include "load/wiki_check/wiki_check.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/text.h"
#include "load/wiki_check/live_wiki.h"
#include "load/wiki_check/sample.h"
#include "store/table/completeness.h"

namespace mwhist::load {
namespace {

// An edit is dated before it is committed, and a reading in between misses it.
constexpr std::chrono::minutes kTimeToCommit{1};
// A job tags a reverted revision, with no log entry, up to this long after the revert.
constexpr std::chrono::days kTimeToTag{1};

// What the ledger says that the table has of a wiki.
struct Claim {
  Timestamp known_until;  // Of changes to revisions, with no hole before.
  Periods has_edits;

  Claim(const store::Ledger& ledger, const std::string& wiki) {
    const store::Completeness completeness(ledger, {wiki});
    const std::optional<Timestamp> end = ledger.BaselineEnd(wiki);
    const auto crawl = ledger.crawls.find(wiki);
    if (crawl != ledger.crawls.end() && !crawl->second.file_id.empty()) {
      known_until = crawl->second.read_at;
      has_edits = {{.until = known_until + Timestamp::duration(1)}};
      return;
    }
    const Period events{end.value_or(completeness.tracked().from), kFarAhead};
    known_until = events.until;
    for (const model::Stream stream : model::kStreams) {
      const Periods holes = completeness.Holes(events, stream);
      if (stream == model::Stream::kUserChange || holes.empty()) continue;
      known_until = std::min(known_until, holes.front().from);
    }
    const Period all{end ? kLongAgo : events.from, kFarAhead};
    has_edits = Without(all, completeness.Holes(all, model::Stream::kPageChange));
  }
};

void RequireSameWiki(const store::Ledger& ledger, const std::string& wiki,
                     const sources::WikiSite& site) {
  // `sync` may have been told to give a wiki another name.
  const auto crawl = ledger.crawls.find(wiki);
  const bool was_read_there = crawl != ledger.crawls.end() && !crawl->second.file_id.empty() &&
                              crawl->second.api_url == site.api_url;
  if (!was_read_there && LowerCase(site.id) != LowerCase(wiki)) {
    throw UsageError("{} is the wiki {:?}, not {}; give the address of {} with --api", site.api_url,
                     site.id, wiki, wiki);
  }
}

class Comparison {
 public:
  Comparison(const store::HistoryTable& table, const WikiCheckRequest& request,
             sources::WikiApi& api)
      : table_(table),
        request_(request),
        site_(api.Site()),
        claim_(table.ledger, request.wiki),
        wiki_(api, claim_.known_until - kTimeToCommit) {}

  WikiCheck Run(const Runtime& runtime) {
    const Timestamp last = claim_.has_edits.empty() ? site_.now : claim_.has_edits.back().until;
    live_ = wiki_.Listed(std::min(last, site_.now), request_.sample, request_.seed);
    const auto listed = live_ | std::views::keys | std::ranges::to<std::vector>();
    sample_ = SampleTable(table_, {request_.wiki, request_.sample, request_.seed, listed}, runtime);

    std::vector<std::int64_t> ids = sample_.absent_ids;
    for (const SampledRevision& sampled : sample_.revisions) ids.push_back(sampled.row.id);
    std::erase_if(ids, [&](std::int64_t id) { return live_.contains(id); });
    runtime.reporter->Stage("Asking " + request_.wiki,
                            std::ssize(ids) + std::ssize(sample_.revisions));
    live_.merge(wiki_.WithIds(ids, *runtime.reporter));

    check_ = {.api_url = site_.api_url,
              .known_until = claim_.known_until,
              .sampled = std::ssize(sample_.revisions),
              .looked_up = std::ssize(listed)};
    for (const SampledRevision& sampled : sample_.revisions) {
      Compare(sampled);
      runtime.reporter->Advance(1);
    }
    for (const std::int64_t id : sample_.absent_ids) {
      if (!std::ranges::binary_search(listed, id)) ++check_.looked_up;
      if (const auto live = live_.find(id); live != live_.end()) JudgeAbsence(live->second);
    }
    std::ranges::stable_sort(check_.faults, {}, &RevisionDifference::revision_id);
    return check_;
  }

 private:
  void Compare(const SampledRevision& sampled) {
    const model::RevisionRecord& row = sampled.row;
    const auto found = live_.find(row.id);
    std::optional<model::RevisionRecord> live =
        found != live_.end() ? found->second : wiki_.FindDeleted(row, sampled.titles);
    if (!live) {
      if (row.is_deleted) {
        ++check_.unverified;
      } else {
        Judge({{row.id, mismatch::kDeletion,
                "deleted: no in the table, but the wiki does not show it"}},
              sampled.titles);
      }
      return;
    }
    if (live->is_deleted && !site_.shows_deleted_history) live->hidden.comment = row.hidden.comment;
    std::vector<model::Title> titles = sampled.titles;
    if (!std::ranges::contains(titles, live->title)) titles.push_back(live->title);
    std::vector<RevisionDifference> differences = DifferencesOf(row, *live);
    const auto tags = std::ranges::find(differences, mismatch::kTags, &RevisionDifference::kind);
    if (tags != differences.end() && TagsChangedUnlogged(row, *live, titles)) {
      differences.erase(tags);
      if (differences.empty()) ++check_.changed_since;
    }
    Judge(std::move(differences), titles);
  }

  // Whether the tags differ by a change that has no entry for the revision.
  bool TagsChangedUnlogged(const model::RevisionRecord& row, const model::RevisionRecord& live,
                           const std::vector<model::Title>& titles) {
    // The tags that it got when it was saved may not have come yet.
    if (row.time > claim_.known_until) return true;
    std::vector<std::string> others = live.tags;
    if (!std::ranges::contains(row.tags, "mw-reverted") && std::erase(others, "mw-reverted") > 0) {
      // Where edits are patrolled, the tag waits for that.
      const bool is_recent =
          live.is_deleted || wiki_.WasEditedSince(live.page_id, claim_.known_until - kTimeToTag) ||
          std::ranges::contains(wiki_.LaterLog(titles), "patrol", &model::LogRecord::type);
      if (!is_recent) return false;
    }
    return others == row.tags ||
           (std::ranges::includes(row.tags, others) && wiki_.HasDeletedATag());
  }

  void JudgeAbsence(const model::RevisionRecord& live) {
    const auto holds = [&](const Period& period) { return period.Holds(live.time); };
    if (std::ranges::none_of(claim_.has_edits, holds)) return;
    // Above the table's ids, one with an earlier time is a later import, which need not be logged.
    if (live.id > sample_.highest_id &&
        (live.time < sample_.highest_time ||
         live.time >= claim_.has_edits.back().until - kTimeToCommit)) {
      return;
    }
    Judge({{live.id, mismatch::kMissing,
            fmt::format("the table lacks it, and the wiki has it, dated {}",
                        FormatTimestamp(live.time))}},
          {live.title});
  }

  void Judge(std::vector<RevisionDifference> differences, const std::vector<model::Title>& titles) {
    if (differences.empty()) return;
    const std::vector<model::LogRecord> log = wiki_.LaterLog(titles);
    std::erase_if(differences, [&](const RevisionDifference& difference) {
      return std::ranges::any_of(
          log, [&](const model::LogRecord& entry) { return Explains(entry, difference); });
    });
    if (differences.empty()) ++check_.changed_since;
    check_.faults.append_range(differences);
  }

  const store::HistoryTable& table_;
  const WikiCheckRequest& request_;
  const sources::WikiSite& site_;
  Claim claim_;
  LiveWiki wiki_;
  LiveWiki::Revisions live_;
  TableSample sample_;
  WikiCheck check_;
};

}  // namespace

WikiCheck CheckAgainstWiki(const store::HistoryTable& table, const WikiCheckRequest& request,
                           sources::WikiApi& api, const Runtime& runtime) {
  RequireSameWiki(table.ledger, request.wiki, api.Site());
  return Comparison(table, request, api).Run(runtime);
}

}  // namespace mwhist::load
