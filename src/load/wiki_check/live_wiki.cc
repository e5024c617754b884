#include "load/wiki_check/live_wiki.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

namespace mwhist::load {
namespace {

constexpr std::size_t kMostTitlesFollowed = 50;

std::string WholeSeconds(Timestamp time) {
  return FormatTimestamp(std::chrono::floor<std::chrono::seconds>(time));
}

void KeepRevisions(const sources::ApiAnswer& answer, LiveWiki::Revisions& revisions) {
  for (const model::RevisionRecord& revision : answer.revisions) revisions[revision.id] = revision;
}

}  // namespace

LiveWiki::Revisions LiveWiki::Listed(Timestamp until, std::int64_t most, std::int64_t seed) {
  const std::string limit =
      std::to_string(std::clamp<std::int64_t>(most / 3, 1, api_.Site().rows_per_request));
  const std::string letter(1, static_cast<char>('A' + (seed % 26)));
  Revisions revisions;
  KeepRevisions(
      api_.Query(
          {{"list", "allrevisions"}, {"arvstart", WholeSeconds(until)}, {"arvlimit", limit}}),
      revisions);
  for (const char* direction : {"newer", "older"}) {
    KeepRevisions(api_.Query({{"list", "alldeletedrevisions"},
                              {"adrfrom", letter},
                              {"adrdir", direction},
                              {"adrlimit", limit}}),
                  revisions);
  }
  return revisions;
}

LiveWiki::Revisions LiveWiki::WithIds(std::span<const std::int64_t> ids, Reporter& reporter) {
  Revisions revisions;
  for (const auto some : ids | std::views::chunk(api_.Site().ids_per_request)) {
    // No more come than were named, so there is no continuation.
    KeepRevisions(api_.Query({{"prop", "revisions|deletedrevisions"},
                              {"revids", fmt::to_string(fmt::join(some, "|"))}}),
                  revisions);
    reporter.Advance(std::ssize(some));
  }
  return revisions;
}

std::optional<model::RevisionRecord> LiveWiki::FindDeleted(const model::RevisionRecord& revision,
                                                           std::span<const model::Title> titles) {
  std::vector<std::string> names;
  for (const model::Title& title : titles) names.push_back(api_.FullTitle(title));
  const std::string time = WholeSeconds(revision.time);
  const sources::ApiAnswer answer = api_.Query({{"prop", "deletedrevisions"},
                                                {"titles", sources::JoinApiValues(names)},
                                                {"drvstart", time},
                                                {"drvend", time}});
  const auto found = std::ranges::find(answer.revisions, revision.id, &model::RevisionRecord::id);
  return found != answer.revisions.end() ? std::optional(*found) : std::nullopt;
}

std::vector<model::LogRecord> LiveWiki::LaterLog(std::vector<model::Title> titles) {
  std::vector<model::LogRecord> log;
  for (std::size_t i = 0; i < std::min(titles.size(), kMostTitlesFollowed); ++i) {
    for (const model::LogRecord& entry : LaterEntries({{"letitle", api_.FullTitle(titles[i])}})) {
      log.push_back(entry);
      if (entry.target && !std::ranges::contains(titles, *entry.target)) {
        titles.push_back(*entry.target);
      }
    }
  }
  return log;
}

bool LiveWiki::HasDeletedATag() {
  return !LaterEntries({{"leaction", "managetags/delete"}}).empty();
}

bool LiveWiki::WasEditedSince(std::int64_t page_id, Timestamp time) {
  const sources::ApiAnswer latest =
      api_.Query({{"prop", "revisions"}, {"pageids", std::to_string(page_id)}});
  return !latest.revisions.empty() && latest.revisions.front().time >= time;
}

const std::vector<model::LogRecord>& LiveWiki::LaterEntries(sources::ApiParameters filter) {
  filter.insert({{"list", "logevents"}, {"ledir", "newer"}, {"lestart", WholeSeconds(since_)}});
  if (!entries_.contains(filter)) entries_.emplace(filter, api_.Query(filter).log);
  return entries_.at(filter);
}

}  // namespace mwhist::load
