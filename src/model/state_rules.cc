#include "model/state_rules.h"

#include <algorithm>
#include <limits>
#include <ranges>
#include <tuple>
#include <utility>

#include "base/period.h"
#include "base/text.h"

namespace mwhist::model {
namespace {

// The orders of sightings within one moment, which are stored. A revision's is its id, but for the
// deleted flag, where it precedes all else. What a baseline says of the present day comes first.
constexpr std::int64_t kOfDeletedPresent = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t kOfPresent = kOfDeletedPresent + 1;
constexpr std::int64_t kOfCreation = kOfPresent + 1;
constexpr std::int64_t kOfRevisionOnLivePage = kOfCreation + 1;
// Plus a PlaceInLog. So a deletion or a restoration follows every revision that it moves.
constexpr std::int64_t kOfLogEntry = std::numeric_limits<std::int64_t>::max() / 2;

bool IsRevision(const Row& row) { return row.event_entity == kEntityRevision; }
bool IsOfRevision(std::optional<std::int64_t> order) { return order > 0 && order < kOfLogEntry; }
bool IsCreation(const Row& row) { return !IsRevision(row) && row.event_type == "create"; }

// Readings go by their log ids and events by their delivery. On a tie a deletion comes last.
std::int64_t PlaceInLog(const Row& row) {
  constexpr std::int64_t kMost = std::int64_t{1} << 60;
  const std::string_view id = row.event_meta_id.value_or("");
  std::int64_t place = 0;
  if (id.starts_with(kReadingIdPrefix)) {
    place = ParseNumber<std::int64_t>(id.substr(kReadingIdPrefix.size())).value_or(0);
  } else if (row.control_map) {
    place = ToMicros(std::ranges::max(row.control_map->values).value_or(Timestamp()));
  }
  return (2 * std::clamp<std::int64_t>(place, 0, kMost)) + (row.event_type == "delete" ? 1 : 0);
}

template <typename T>
void KeepLeast(std::optional<T>& kept, const std::optional<T>& other) {
  if (other && (!kept || other < kept)) kept = other;
}

template <typename T>
void KeepGreatest(std::optional<T>& kept, const std::optional<T>& other) {
  kept = std::max(kept, other);
}

// Each is a moment, an order and the values seen then, so that the greater is the later.
auto TitleOf(auto& page) {
  return std::tie(page.title_as_of, page.title_order, page.page_title, page.page_namespace,
                  page.page_is_redirect, page.page_namespace_is_content);
}
auto DeletionOf(auto& page) {
  return std::tie(page.deletion_as_of, page.deletion_order, page.page_is_deleted,
                  page.page_deletion_timestamp);
}
auto NameOf(auto& user) {
  return std::tie(user.name_as_of, user.name_order, user.user_text, user.user_groups,
                  user.user_is_bot_by, user.user_text_is_hidden);
}

void KeepLater(auto kept, auto other) {
  if (other > kept) kept = other;
}

// Its values stay only until any other sighting comes.
void Retract(auto seen, auto retracted) {
  if (std::get<0>(seen) != std::get<0>(retracted) || std::get<1>(seen) != std::get<1>(retracted)) {
    return;
  }
  std::get<0>(seen).reset();
}

// A reading and its event may differ by some seconds.
void RetractTime(std::optional<Timestamp>& time, std::optional<Timestamp> retracted) {
  if (time == retracted) time.reset();
}

bool SameButForMoments(PageRow page, const PageRow& other) {
  page.title_as_of = other.title_as_of;
  page.title_order = other.title_order;
  page.deletion_as_of = other.deletion_as_of;
  page.deletion_order = other.deletion_order;
  return page == other;
}

// Takes out of the news what a later revision of the page has overtaken.
void DropOvertaken(PageRow& news, WikiPast& past) {
  const PageRow nothing;
  std::optional<HistoryPosition> latest;
  const Timestamp since =
      std::min(news.title_as_of.value_or(kFarAhead), news.deletion_as_of.value_or(kFarAhead));
  past.RevisionsSince(news.id(), since, [&](const Revision& revision) {
    if (revision.from_snapshot || revision.position() <= latest) return;
    // One that has joined the page was a sighting of another, and a guess was none.
    const Origin origin = OriginOf(Key::OfRevision(revision.id), revision.time, past);
    if (origin.reading == Reading::kDeletedRevision) return;
    if (origin.page_id.value_or(news.id()) == news.id()) latest = revision.position();
  });
  if (!latest) return;
  if (std::tie(latest->time, latest->id) > std::tie(news.title_as_of, news.title_order)) {
    TitleOf(news) = TitleOf(nothing);
  }
  if (latest->time > news.deletion_as_of) DeletionOf(news) = DeletionOf(nothing);
}

}  // namespace

ShownPage PageOfCandidate(const CandidateRow& candidate) {
  if (candidate.origin.reading == Reading::kDeletedRevision) return {};
  return {candidate.summary.page_id, candidate.origin.is_redirect};
}

std::optional<PageRow> PageShownBy(const Row& row, std::optional<bool> is_redirect) {
  if (row.page_id.value_or(0) <= 0 || !row.wiki_id || !row.event_timestamp) return std::nullopt;
  const Timestamp time = *row.event_timestamp;
  const bool from_events = row.source == kSourceEvents;
  PageRow page{.wiki_id = row.wiki_id, .page_id = row.page_id, .deletion_as_of = time};
  const std::int64_t order = IsRevision(row) ? row.revision_id.value_or(0)
                                             : (row.event_type.value_or("").starts_with("create")
                                                    ? kOfCreation
                                                    : kOfLogEntry + PlaceInLog(row));
  if (row.page_title_historical || row.page_namespace_historical) {
    TitleOf(page) = std::tie(time, order, row.page_title_historical, row.page_namespace_historical,
                             is_redirect, row.page_namespace_is_content_historical);
  }
  page.deletion_order = IsRevision(row) ? kOfRevisionOnLivePage : order;
  // An events row's own flags are patches, which depend on what else has come.
  page.page_is_deleted =
      from_events ? row.event_type == "delete"
                  : row.page_is_deleted.value_or(row.revision_is_deleted_by_page_deletion == true);
  if (page.page_is_deleted == true && row.event_type == "delete")
    page.page_deletion_timestamp = time;
  if (IsCreation(row)) page.page_creation_timestamp = page.page_start_timestamp = time;
  if (IsRevision(row) && (!from_events || row.revision_parent_id.value_or(0) == 0)) {
    page.page_first_edit_timestamp = time;
  }
  return page;
}

std::optional<PageRow> PageShownBy(const Row& row, const PresentDay& present, Timestamp end) {
  std::optional<PageRow> page = PageShownBy(row, present.page_is_redirect);
  if (!page || !present.page_title) return page;
  const std::int64_t order = page->page_is_deleted == true ? kOfDeletedPresent : kOfPresent;
  TitleOf(*page) = std::tie(end, order, present.page_title, present.page_namespace,
                            present.page_is_redirect, present.page_namespace_is_content);
  page->deletion_as_of = end;
  page->deletion_order = order;
  page->page_creation_timestamp = present.page_creation_timestamp;
  page->page_first_edit_timestamp = present.page_first_edit_timestamp;
  return page;
}

std::optional<UserRow> UserShownBy(const Row& row) {
  UserRow user{.wiki_id = row.wiki_id,
               .user_text_is_hidden = HiddenIn(row.revision_deleted_parts).user,
               .name_as_of = row.event_timestamp};
  if (IsRevision(row)) {
    user.user_id = row.event_user_id;
    user.user_central_id = row.event_user_central_id;
    user.user_text = row.event_user_text_historical;
    user.user_groups = row.event_user_groups_historical.value_or(TextList());
    user.user_is_bot_by = row.event_user_is_bot_by_historical.value_or(TextList());
    user.user_is_temporary = row.event_user_is_temporary == true;
    user.user_registration_timestamp = row.event_user_registration_timestamp;
    user.user_first_edit_timestamp = row.event_timestamp;
    user.name_order = row.revision_id.value_or(0);
  } else if (row.event_entity == kEntityUser) {
    user.user_id = row.user_id;
    user.user_central_id = row.user_central_id;
    user.user_text = row.user_text_historical;
    user.user_groups = row.user_groups_historical.value_or(TextList());
    user.user_is_bot_by = row.user_is_bot_by_historical.value_or(TextList());
    user.user_is_temporary = row.user_is_temporary == true;
    user.user_is_created_by_self = row.user_is_created_by_self;
    user.user_is_created_by_system = row.user_is_created_by_system;
    user.user_is_created_by_peer = row.user_is_created_by_peer;
    user.name_order = IsCreation(row) ? kOfCreation : kOfLogEntry + PlaceInLog(row);
    const bool is_logged = row.source == kSourceEvents || row.user_is_created_by_self == true ||
                           row.user_is_created_by_system == true ||
                           row.user_is_created_by_peer == true;
    if (IsCreation(row) && is_logged) user.user_creation_timestamp = row.event_timestamp;
  }
  if (user.id() <= 0 || !row.wiki_id || !row.event_timestamp) return std::nullopt;
  user.user_was_ever_bot = !user.user_is_bot_by.value().empty();
  user.user_was_ever_in_bot_group = user.user_is_bot_by.value().contains("group");
  return user;
}

std::optional<UserRow> UserShownBy(const Row& row, const PresentDay& present, Timestamp end) {
  // A baseline with present-day columns has all that an edit could tell on its user rows.
  if (IsRevision(row) && present.page_title && row.event_user_revision_count != 1) {
    return std::nullopt;
  }
  std::optional<UserRow> user = UserShownBy(row);
  if (!user || IsRevision(row)) return user;
  user->user_blocks = present.user_blocks;
  if (!present.user_text) return user;
  const TextList bot_by = present.user_is_bot_by.value_or(TextList());
  NameOf(*user) = std::tuple(end, kOfPresent, present.user_text,
                             present.user_groups.value_or(TextList()), bot_by, false);
  if (!bot_by.empty()) user->user_was_ever_bot = true;
  if (bot_by.contains("group")) user->user_was_ever_in_bot_group = true;
  user->user_registration_timestamp = present.user_registration_timestamp;
  user->user_creation_timestamp = present.user_creation_timestamp;
  user->user_first_edit_timestamp = present.user_first_edit_timestamp;
  return user;
}

std::optional<UserRow> NameShownBy(const Row& row) {
  const std::optional<UserRow> user = UserShownBy(row);
  if (!user) return user;
  UserRow name{user->wiki_id, user->user_id};
  NameOf(name) = NameOf(*user);
  return name;
}

void Merge(PageRow& page, const PageRow& other) {
  KeepLater(TitleOf(page), TitleOf(other));
  KeepLater(DeletionOf(page), DeletionOf(other));
  KeepLeast(page.page_creation_timestamp, other.page_creation_timestamp);
  KeepLeast(page.page_first_edit_timestamp, other.page_first_edit_timestamp);
  KeepLeast(page.page_start_timestamp, other.page_start_timestamp);
}

void Merge(UserRow& user, const UserRow& other) {
  KeepLater(NameOf(user), NameOf(other));
  KeepGreatest(user.user_central_id, other.user_central_id);
  KeepGreatest(user.user_was_ever_bot, other.user_was_ever_bot);
  KeepGreatest(user.user_was_ever_in_bot_group, other.user_was_ever_in_bot_group);
  KeepGreatest(user.user_blocks, other.user_blocks);
  KeepGreatest(user.user_is_temporary, other.user_is_temporary);
  KeepGreatest(user.user_is_created_by_self, other.user_is_created_by_self);
  KeepGreatest(user.user_is_created_by_system, other.user_is_created_by_system);
  KeepGreatest(user.user_is_created_by_peer, other.user_is_created_by_peer);
  KeepLeast(user.user_registration_timestamp, other.user_registration_timestamp);
  KeepLeast(user.user_creation_timestamp, other.user_creation_timestamp);
  KeepLeast(user.user_first_edit_timestamp, other.user_first_edit_timestamp);
}

void MergeInBaseline(PageRow& page, const PageRow& other) {
  const auto rank = [](const PageRow& row) {
    return std::pair(row.title_order == kOfPresent, row.title_order == kOfDeletedPresent);
  };
  if (rank(other) == rank(page)) Merge(page, other);
  if (rank(other) > rank(page)) page = other;
}

// An import that is credited to an account dates its `create` row back.
void ConcludeBaseline(UserRow& user) {
  if (user.name_order == kOfPresent || !user.user_creation_timestamp) return;
  KeepGreatest(user.user_creation_timestamp, user.user_registration_timestamp);
}

bool ApplyNamespaces(std::span<PageRow> pages, const NamespaceMap& namespaces) {
  bool has_changed = false;
  const auto same_wiki = [](const PageRow& one, const PageRow& other) {
    return one.wiki_id == other.wiki_id;
  };
  for (const std::span<PageRow> of_wiki : pages | std::views::chunk_by(same_wiki)) {
    const auto wiki = namespaces.find(of_wiki.front().wiki_id.value_or(""));
    if (wiki == namespaces.end()) continue;
    for (PageRow& page : of_wiki) {
      if (!page.page_namespace) continue;
      const auto found = wiki->second.find(*page.page_namespace);
      if (found == wiki->second.end()) continue;
      has_changed |= std::exchange(page.page_namespace_is_content, found->second) != found->second;
    }
  }
  return has_changed;
}

std::optional<PageRow> Revise(const PageRow& stored, std::span<const PageRow> retracted,
                              PageRow news, WikiPast& past) {
  PageRow before = stored;
  for (const PageRow& gone : retracted) {
    Retract(TitleOf(before), TitleOf(gone));
    Retract(DeletionOf(before), DeletionOf(gone));
    RetractTime(before.page_creation_timestamp, gone.page_creation_timestamp);
    RetractTime(before.page_start_timestamp, gone.page_start_timestamp);
  }
  PageRow page = before;
  Merge(page, news);
  if (!SameButForMoments(page, stored)) {
    DropOvertaken(news, past);
    Merge(page = before, news);
  }
  const bool revisions_tell =
      (TitleOf(page) == TitleOf(stored) || IsOfRevision(page.title_order)) &&
      (DeletionOf(page) == DeletionOf(stored) || page.deletion_order == kOfRevisionOnLivePage);
  return revisions_tell && SameButForMoments(page, stored) ? std::nullopt : std::optional(page);
}

std::optional<UserRow> Revise(const UserRow& stored, std::span<const UserRow> retracted,
                              const UserRow& news) {
  UserRow user = stored;
  for (const UserRow& gone : retracted) {
    Retract(NameOf(user), NameOf(gone));
    if (!gone.user_creation_timestamp ||
        user.user_creation_timestamp != gone.user_creation_timestamp)
      continue;
    user.user_creation_timestamp.reset();
    user.user_is_created_by_self = user.user_is_created_by_system =
        user.user_is_created_by_peer = {};
  }
  Merge(user, news);
  return user == stored ? std::nullopt : std::optional(user);
}

}  // namespace mwhist::model
