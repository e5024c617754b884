#include "load/wiki/crawl.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/text.h"
#include "model/log_entry.h"

namespace mwhist::load {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Crawl::State, cursors, round_began, slices, is_whole, is_due,
                                   has_gap, gap_rechecked_at, rechecked_at, read_at,
                                   revisions_checked, log_checked)

namespace {

using Table = CrawlFile::Table;

// Each list of a round, and the parameter that continues it.
constexpr std::array<std::pair<const char*, const char*>, 4> kLists = {
    {{"allrevisions", "arvcontinue"},
     {"alldeletedrevisions", "adrcontinue"},
     {"logevents", "lecontinue"},
     {"allusers", "aufrom"}}};

// An import from the command line logs nothing, and its revisions lie far back in the list.
constexpr std::int64_t kNextIdsProbed = 10;
// Asking for more revisions than this by their ids is left to a round, which reads ten times
// faster.
constexpr std::int64_t kMostIdsAsked = 1000;
// A round of more requests than this waits, after the last for a gap, so long for each of them.
constexpr std::int64_t kCheapRound = 250;
constexpr std::chrono::seconds kPausePerRequest{10};
// More live revisions than this that a round has missed are not a race. The wiki has lost them.
constexpr std::size_t kMostRaces = 1000;

}  // namespace

Crawl::Crawl(sources::WikiApi& api, CrawlFile& file, const ApiJobOptions& options,
             const Runtime& runtime)
    : api_(api), file_(file), options_(options), runtime_(runtime), crawler_(api, file, {}) {
  if (const std::string note = file.Note("crawl"); !note.empty()) {
    state_ = nlohmann::json::parse(note).get<State>();
  }
}

void Crawl::Save() {
  file_.SetNote("crawl", nlohmann::json(state_).dump());
  file_.Commit();
}

void Crawl::Recheck() {
  if (!state_.is_whole) return;
  RequireAffordable("rechecking", RequestsPerRound());
  BeginDueRound();
}

void Crawl::BeginDueRound() {
  state_.round_began = 0;
  state_.is_due = true;
  state_.has_gap = false;
}

// Some wikis log privately all day, as when their spam filter stops an edit. A large one is
// therefore rechecked for that only now and then.
void Crawl::RecheckForGap(std::int64_t most_requests) {
  // The part of a round that is already read may predate the gap, which then waits for the next.
  if (!state_.has_gap || (state_.is_due && state_.round_began != 0 && state_.slices > 1)) return;
  const std::int64_t requests = RequestsPerRound();
  const auto pause =
      std::min<std::chrono::seconds>(requests * kPausePerRequest, std::chrono::days(1));
  if (requests > std::min(kCheapRound, most_requests) &&
      runtime_.now() - FromMicros(state_.gap_rechecked_at) < pause) {
    return;
  }
  state_.gap_rechecked_at = ToMicros(runtime_.now());
  BeginDueRound();
}

void Crawl::Poll(std::int64_t most_requests) {
  file_.BeginPoll();
  if (!state_.is_whole) {
    ReadSlice(false);
    FinishRound(std::numeric_limits<std::int64_t>::max());
    ReadNews();
    return EndRound();
  }
  if (runtime_.now() - rechecked_at() >= options_.recheck_interval) state_.is_due = true;
  ReadSlice(true);
  ReadNews();
  RecheckForGap(most_requests);
  if (state_.is_due && !IsRoundRead()) {
    FinishRound(most_requests);
    ReadNews();
  }
  if (IsRoundRead()) EndRound();
}

void Crawl::ReadSlice(bool probes) {
  if (state_.round_began == 0) {
    state_.round_began = file_.poll();
    state_.slices = 0;
    for (const auto& [list, key] : kLists) state_.cursors[list] = "";
  }
  sources::ApiParameters parameters;
  for (const auto& [list, key] : kLists) {
    const auto cursor = state_.cursors.find(list);
    if (cursor != state_.cursors.end() && !cursor->second.empty()) parameters[key] = cursor->second;
  }
  if (!state_.cursors.empty()) {
    parameters["list"] = fmt::to_string(fmt::join(state_.cursors | std::views::keys, "|"));
  }
  if (probes) parameters.insert({{"prop", "revisions"}, {"revids", RevisionsToProbe()}});
  if (parameters.empty()) return;
  if (!state_.is_whole && state_.cursors.contains("allrevisions")) {
    parameters = sources::WithPageInfo(std::move(parameters));
  }
  const sources::ApiAnswer answer = api_.Query(parameters);
  ++state_.slices;
  // What happens during the first round is news to the reading that follows it.
  crawler_.Take(answer, state_.is_whole);
  for (const auto& [list, key] : kLists) {
    const auto next = answer.continuation.find(key);
    if (next == answer.continuation.end()) {
      state_.cursors.erase(list);
    } else if (std::exchange(state_.cursors[list], next->second) == next->second) {
      throw Failure("{} gives the same part of {} again; a cache in front of it may be at fault",
                    api_.Site().api_url, list);
    }
  }
  if (state_.read_at == 0) {
    state_.read_at = ToMicros(answer.now);
    state_.log_checked = file_.HighestId(Table::kLog);
  }
  if (!state_.is_whole) state_.revisions_checked = file_.HighestId(Table::kRevisions);
  Save();
}

// The next ids, and the revisions that recent reverts have undone but that lack the tag so far.
std::string Crawl::RevisionsToProbe() {
  const sources::WikiSite& site = api_.Site();
  const std::int64_t highest = file_.HighestId(Table::kRevisions);
  std::vector ids(std::from_range, std::views::iota(highest + 1, highest + 1 + kNextIdsProbed));
  for (const model::RevisionRecord& revision : file_.NewestRevisions(site.rows_per_request)) {
    if (!IsTaggedRevert(revision) || std::ssize(ids) == site.ids_per_request) continue;
    const std::optional<model::RevisionRecord> parent =
        file_.Revision(revision.parent_id.value_or(0));
    if (parent && !parent->is_deleted && !std::ranges::contains(parent->tags, kRevertedTag)) {
      ids.push_back(parent->id);
    }
  }
  return fmt::to_string(fmt::join(ids, "|"));
}

// A list of pages is ten times as fast as asking by id, but has only one namespace.
void Crawl::AskWhatUpgradeLacks() {
  crawler_.AskList({{"list", "logevents"}, {"letype", "block"}});
  const sources::WikiSite& site = api_.Site();
  for (const std::int64_t id : file_.NamespacesWithMorePagesThan(site.ids_per_request)) {
    if (!site.namespaces.contains(static_cast<std::int32_t>(id))) continue;
    crawler_.AskList({{"generator", "allpages"},
                      {"gapnamespace", std::to_string(id)},
                      {"gaplimit", "max"},
                      {"prop", "info"}});
  }
  file_.MarkRewritten();
}

void Crawl::ReadNews() {
  if (file_.TakeUpgrade()) AskWhatUpgradeLacks();
  const Timestamp last_read = read_at();
  const Timestamp now = crawler_.ReadNewest(last_read);
  crawler_.AskAll();
  LookIntoGaps(last_read);
  crawler_.AskUnflaggedPages();
  crawler_.AskAll();
  state_.read_at = ToMicros(now);
  Save();
}

void Crawl::LookIntoGaps(Timestamp last_read) {
  const std::int64_t last_entry = file_.HighestId(Table::kLog);
  const bool has_gap =
      file_.Count(Table::kLog, state_.log_checked) < last_entry - state_.log_checked;
  if (crawler_.TakeCallForRecheck() || has_gap) state_.has_gap = true;
  state_.log_checked = last_entry;

  for (std::int64_t asked = 0; file_.HighestId(Table::kRevisions) > state_.revisions_checked;) {
    const std::int64_t highest = file_.HighestId(Table::kRevisions);
    const std::int64_t checked = std::exchange(state_.revisions_checked, highest);
    // An old date on the highest id is an import's, which may have further ones.
    const std::optional<model::RevisionRecord> last = file_.Revision(highest);
    const bool is_import = last && last->time < last_read - kLongestCommit;
    const std::int64_t until = highest + (is_import ? api_.Site().ids_per_request : 0);
    asked += until - checked - file_.Count(Table::kRevisions, checked);
    if (asked > kMostIdsAsked) {
      state_.has_gap = true;
      return;
    }
    for (std::int64_t id = checked + 1; id <= until; ++id) {
      if (!file_.Has(Table::kRevisions, id)) crawler_.AskRevision(id);
    }
    crawler_.AskAll();
  }
}

// The lists are read side by side, so the longest decides.
std::int64_t Crawl::RequestsPerRound() {
  const sources::WikiSite& site = api_.Site();
  const std::int64_t rows = std::max(
      {site.edits, site.users, file_.HighestId(Table::kRevisions), file_.HighestId(Table::kLog)});
  return (rows / site.rows_per_request) + 1;
}

void Crawl::RequireAffordable(std::string_view work, std::int64_t requests) {
  if (requests <= options_.most_requests) return;
  throw UsageError("{} {} would take {}; pass --yes to go ahead", work, api_.Site().id,
                   DescribeCost(api_, requests));
}

void Crawl::FinishRound(std::int64_t most_requests) {
  const sources::WikiSite& site = api_.Site();
  if (state_.round_began == 0) state_.slices = 0;
  const std::int64_t requests =
      IsRoundRead() ? 0 : std::max<std::int64_t>(RequestsPerRound() - state_.slices, 1);
  if (!state_.is_whole) RequireAffordable("reading", requests);
  // One more request reads what has happened meanwhile.
  RequestProgress progress(
      fmt::format("{} {}", state_.is_whole ? "Rechecking" : "Reading", site.id),
      std::min(requests, most_requests) + 1, !state_.is_whole, api_, options_, runtime_);
  for (; most_requests > 0 && !IsRoundRead(); --most_requests) {
    ReadSlice(false);
    progress.Advance();
  }
}

void Crawl::EndRound() {
  if (state_.is_whole) DropVanished();
  state_.is_whole = true;
  state_.round_began = 0;
  state_.is_due = false;
  state_.rechecked_at = ToMicros(runtime_.now());
  Save();
}

// What a whole round has not seen is hidden or purged, unless it passed from one list to the other
// meanwhile.
void Crawl::DropVanished() {
  const bool shows_deleted = api_.Site().shows_deleted_revisions;
  const auto unread = [&] {
    std::vector<std::int64_t> ids = file_.UnreadSince(Table::kRevisions, state_.round_began);
    if (shows_deleted) return ids;
    std::erase_if(ids, [&](std::int64_t id) { return file_.Revision(id).value().is_deleted; });
    return ids;
  };
  if (const std::vector<std::int64_t> ids = unread(); ids.size() <= kMostRaces) {
    for (const std::int64_t id : ids) crawler_.AskRevision(id);
    crawler_.AskAll();
  }
  for (const std::int64_t id : unread()) {
    if (shows_deleted) {
      file_.Erase(Table::kRevisions, id);
      continue;
    }
    // Its page went with no log entry, as a suppressed one does.
    model::RevisionRecord revision = file_.Revision(id).value();
    revision.is_deleted = true;
    revision.hidden = model::kAllHidden;
    revision.actor.reset();
    revision.bytes.reset();
    revision.sha1.clear();
    crawler_.Take({.now = read_at(), .revisions = {revision}});
  }
  for (const Table table : {Table::kLog, Table::kUsers}) {
    for (const std::int64_t id : file_.UnreadSince(table, state_.round_began))
      file_.Erase(table, id);
  }
}

}  // namespace mwhist::load
