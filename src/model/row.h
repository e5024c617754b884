#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"
#include "model/stream.h"
#include "model/text_list.h"

namespace mwhist::model {

using ControlMap = PerStream<std::optional<Timestamp>>;

// What a wiki must hide for a column's value to be withheld from masked output.
enum class Masking : std::uint8_t {
  kPublic,   // Nothing can hide it.
  kActor,    // The row's actor.
  kText,     // The revision's text.
  kDiff,     // The revision's text, or its parent's.
  kTitle,    // The page.
  kAccount,  // The account. No event tells of that, so it is published, but not kept in examples.
};

// The one declaration of the table's columns: COLUMN(id, type, name, masking, comment). The row
// type, both schemas, the codecs, masked output and the manual's column list all derive from it.
// Ids are stored, so a new column goes last, with the next id, and none is ever used again.
// clang-format off
#define MWHIST_COLUMNS(COLUMN) \
  COLUMN(1, std::string_view, source, kPublic, \
    "Where the row came from: events (the streams) or snapshot (the monthly rebuild).") \
  COLUMN(2, std::string_view, wiki_id, kPublic, \
    "The wiki's database name, such as enwiki.") \
  COLUMN(3, std::string_view, event_entity, kPublic, \
    "What the row is about: revision, page or user.") \
  COLUMN(4, std::string_view, event_type, kPublic, \
    "Revisions: create. Pages: create, create-page, move, delete, restore, merge. Users: create, rename, altergroups, alterblocks.") \
  COLUMN(5, Timestamp, event_timestamp, kPublic, \
    "When it happened. The table is partitioned by its month.") \
  COLUMN(6, std::int64_t, event_user_id, kActor, \
    "The actor's id on this wiki. NULL with no local account.") \
  COLUMN(7, std::int64_t, event_user_central_id, kActor, \
    "The actor's id across all wikis, if there is one.") \
  COLUMN(8, std::string_view, event_user_text_historical, kActor, \
    "The actor's name or IP address at the time.") \
  COLUMN(9, TextList, event_user_is_bot_by_historical, kActor, \
    "Why the actor counted as a bot at the time: name, group, both or neither.") \
  COLUMN(10, bool, event_user_is_anonymous, kActor, \
    "The actor had no local account. NULL if the actor is hidden or unknown.") \
  COLUMN(11, bool, event_user_is_temporary, kActor, \
    "The actor used a temporary account.") \
  COLUMN(12, bool, event_user_is_permanent, kActor, \
    "The actor used a permanent account.") \
  COLUMN(13, Timestamp, event_user_registration_timestamp, kActor, \
    "When the actor's account was registered, if known.") \
  COLUMN(14, std::int64_t, event_user_revision_count, kActor, \
    "Revisions only. The actor's edit counter (events) or running number of revisions (snapshot).") \
  COLUMN(15, TextList, event_user_groups_historical, kActor, \
    "The actor's explicit groups at the time. NULL with no local account.") \
  COLUMN(16, bool, event_user_is_cross_wiki, kActor, \
    "The actor has no local account and a name like en>Someone, as imports leave.") \
  COLUMN(17, std::int64_t, user_id, kAccount, \
    "User rows: the local id of the account concerned.") \
  COLUMN(18, std::int64_t, user_central_id, kAccount, \
    "User rows: the account's id across all wikis.") \
  COLUMN(19, std::string_view, user_text_historical, kAccount, \
    "User rows: the account's name after the event.") \
  COLUMN(20, bool, user_is_anonymous, kAccount, \
    "User rows: false, as only accounts have user rows.") \
  COLUMN(21, bool, user_is_temporary, kAccount, \
    "User rows: the account is temporary.") \
  COLUMN(22, bool, user_is_permanent, kAccount, \
    "User rows: the account is permanent.") \
  COLUMN(23, TextList, user_groups_historical, kAccount, \
    "User rows: the account's explicit groups after the event.") \
  COLUMN(24, TextList, user_is_bot_by_historical, kAccount, \
    "User rows: why the account counted as a bot after the event.") \
  COLUMN(25, bool, user_is_created_by_self, kAccount, \
    "The account's owner registered it. Events rows fill this on create only.") \
  COLUMN(26, bool, user_is_created_by_system, kAccount, \
    "The account was created automatically. Events rows fill this on create only.") \
  COLUMN(27, bool, user_is_created_by_peer, kAccount, \
    "Someone else created the account. Events rows fill this on create only.") \
  COLUMN(28, std::int64_t, page_id, kPublic, \
    "Revision and page rows: the page's id.") \
  COLUMN(29, std::string_view, page_title_historical, kTitle, \
    "The page's title at the time, with underscores and no namespace prefix.") \
  COLUMN(30, std::int32_t, page_namespace_historical, kPublic, \
    "The page's namespace number at the time.") \
  COLUMN(31, bool, page_namespace_is_content_historical, kPublic, \
    "That namespace holds content. NULL if the wiki's namespaces are unknown.") \
  COLUMN(32, bool, page_is_deleted, kPublic, \
    "The page is deleted, as last known. On page rows from events: the row is a deletion.") \
  COLUMN(33, std::int64_t, revision_id, kPublic, \
    "Revision rows: the revision's id, unique within its wiki.") \
  COLUMN(34, std::int64_t, revision_parent_id, kPublic, \
    "The revision before it. For a first revision, NULL (events) or 0 (snapshot).") \
  COLUMN(35, bool, revision_minor_edit, kPublic, \
    "The editor marked the edit as minor.") \
  COLUMN(36, std::int64_t, revision_text_bytes, kText, \
    "The revision's size in bytes.") \
  COLUMN(37, std::int64_t, revision_text_bytes_diff, kDiff, \
    "The change in size. For a first revision, NULL (events) or the whole size (snapshot).") \
  COLUMN(38, std::string_view, revision_text_sha1, kText, \
    "The hash of the revision's content, over all slots, in base 36.") \
  COLUMN(39, TextList, revision_deleted_parts, kPublic, \
    "The hidden parts, of text, comment and user; do not publish those. With none, NULL (events) or empty (snapshot).") \
  COLUMN(40, bool, revision_is_identity_reverted, kPublic, \
    "A later revision brought back content from before this one.") \
  COLUMN(41, std::int64_t, revision_first_identity_reverting_revision_id, kPublic, \
    "The earliest revision that reverted this one.") \
  COLUMN(42, std::int64_t, revision_seconds_to_identity_revert, kPublic, \
    "Seconds from this revision to the one that first reverted it.") \
  COLUMN(43, bool, revision_is_identity_revert, kPublic, \
    "This revision brought back earlier content. NULL on an events row with no hash.") \
  COLUMN(44, bool, revision_is_deleted_by_page_deletion, kPublic, \
    "The revision is gone because its page was deleted.") \
  COLUMN(45, TextList, revision_tags, kPublic, \
    "The revision's change tags. NULL with none.") \
  COLUMN(46, std::string_view, event_meta_id, kPublic, \
    "Internal. The id of the event behind a page or user row.") \
  COLUMN(47, ControlMap, control_map, kPublic, \
    "Internal. For each stream, when its last event that changed this events row was delivered.") \
  COLUMN(48, Timestamp, row_update_dt, kPublic, \
    "The stamp of the run that last wrote the row. Filter with >= to read incrementally.")
// clang-format on

// One row of the history table. Its text is owned elsewhere.
struct Row {
#define MWHIST_MEMBER(id, type, name, masking, comment) std::optional<type> name;
  MWHIST_COLUMNS(MWHIST_MEMBER)
#undef MWHIST_MEMBER
  // The values of other engines' columns, packed in a form that lasts only for one run.
  std::string_view other_columns;

  bool operator==(const Row&) const = default;
};

inline bool SameWiki(const Row& one, const Row& other) { return one.wiki_id == other.wiki_id; }

template <typename T>
struct Column {
  int id;
  std::string_view name;
  std::optional<T> Row::* member;
  Masking masking;
  std::string_view comment;
};

// Calls `visit(Column<T>)` for each column, in order of id.
template <typename Visitor>
constexpr void ForEachColumn(Visitor visit) {
#define MWHIST_VISIT(id, type, name, masking, comment) \
  visit(Column<type>{id, #name, &Row::name, Masking::masking, comment});
  MWHIST_COLUMNS(MWHIST_VISIT)
#undef MWHIST_VISIT
}

inline constexpr std::string_view kSourceEvents = "events";
inline constexpr std::string_view kSourceSnapshot = "snapshot";
inline constexpr std::string_view kEntityRevision = "revision";
inline constexpr std::string_view kEntityPage = "page";
inline constexpr std::string_view kEntityUser = "user";

}  // namespace mwhist::model
