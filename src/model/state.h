#pragma once

// Each page and each account as it is now: the rows of the two state tables.

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/time.h"
#include "model/text_list.h"

namespace mwhist::model {

// Gives a struct a member for each COLUMN(type, name, comment) of a list, and a ForEachColumn that
// calls `visit(name, member, comment)` for each. A stored list may only grow at its end.
#define MWHIST_RECORD_MEMBER(type, name, comment) std::optional<type> name;
#define MWHIST_RECORD_VISIT(type, name, comment) visit(#name, &Self::name, comment);
#define MWHIST_RECORD(Record, COLUMNS)                                   \
  using Self = Record;                                                   \
  COLUMNS(MWHIST_RECORD_MEMBER)                                          \
  static void ForEachColumn(auto visit) { COLUMNS(MWHIST_RECORD_VISIT) } \
  bool operator==(const Record&) const = default;

// clang-format off
#define MWHIST_PAGE_COLUMNS(COLUMN) \
  COLUMN(std::string_view, wiki_id, "The wiki's database name.") \
  COLUMN(std::int64_t, page_id, "The page's id.") \
  COLUMN(std::string_view, page_title, "Its present title, or the last one of a deleted page. Not masked: a suppressed page keeps it.") \
  COLUMN(std::int32_t, page_namespace, "Its present namespace number.") \
  COLUMN(bool, page_namespace_is_content, "That namespace holds content. NULL if the wiki's namespaces are unknown.") \
  COLUMN(bool, page_is_redirect, "It is a redirect. NULL if that is unknown, as it is for most deleted pages.") \
  COLUMN(bool, page_is_deleted, "It is deleted.") \
  COLUMN(Timestamp, page_deletion_timestamp, "When it was last deleted. NULL if it is not, or if no public entry tells.") \
  COLUMN(Timestamp, page_creation_timestamp, "When it was created, if that is known.") \
  COLUMN(Timestamp, page_first_edit_timestamp, "The time of its first revision, which an import can put before its creation.") \
  COLUMN(Timestamp, page_start_timestamp, "The time of its create row in the history table. NULL with none.") \
  COLUMN(Timestamp, title_as_of, "Internal. The title and redirect flag are no older than this.") \
  COLUMN(std::int64_t, title_order, "Internal. Orders the rows of that moment.") \
  COLUMN(Timestamp, deletion_as_of, "Internal. The deleted flag is no older than this.") \
  COLUMN(std::int64_t, deletion_order, "Internal. Orders the rows of that moment.")

#define MWHIST_USER_COLUMNS(COLUMN) \
  COLUMN(std::string_view, wiki_id, "The wiki's database name.") \
  COLUMN(std::int64_t, user_id, "The account's id on that wiki.") \
  COLUMN(std::int64_t, user_central_id, "Its id across all wikis, if it has one.") \
  COLUMN(std::string_view, user_text, "Its present name. Not masked: an account whose edits were all hidden keeps it.") \
  COLUMN(TextList, user_groups, "Its present explicit groups.") \
  COLUMN(TextList, user_is_bot_by, "Why it counts as a bot now: name, group, both or neither.") \
  COLUMN(bool, user_was_ever_bot, "It has counted as a bot at some time.") \
  COLUMN(bool, user_was_ever_in_bot_group, "It has been in the group bot at some time.") \
  COLUMN(TextList, user_blocks, "The flags of its block, such as nocreate, as of the baseline. Empty with no block or no flags; NULL if unknown.") \
  COLUMN(bool, user_is_temporary, "It is a temporary account.") \
  COLUMN(Timestamp, user_registration_timestamp, "When it was registered, as the wiki's table of users has it.") \
  COLUMN(Timestamp, user_creation_timestamp, "When its creation was logged. NULL if it was not, or if that is unknown.") \
  COLUMN(bool, user_is_created_by_self, "Its owner registered it. All three are NULL if the way is unknown.") \
  COLUMN(bool, user_is_created_by_system, "It was created automatically.") \
  COLUMN(bool, user_is_created_by_peer, "Someone else created it.") \
  COLUMN(Timestamp, user_first_edit_timestamp, "The time of its earliest revision that the table knows of.") \
  COLUMN(bool, user_text_is_hidden, "The name is from a revision whose author is hidden. Do not publish it.") \
  COLUMN(Timestamp, name_as_of, "Internal. The name and groups are no older than this.") \
  COLUMN(std::int64_t, name_order, "Internal. Orders the rows of that moment.")

// Under the wide table's names.
#define MWHIST_PRESENT_DAY_COLUMNS(COLUMN) \
  COLUMN(std::string_view, page_title, "") \
  COLUMN(std::int32_t, page_namespace, "") \
  COLUMN(bool, page_namespace_is_content, "") \
  COLUMN(bool, page_is_redirect, "") \
  COLUMN(Timestamp, page_creation_timestamp, "") \
  COLUMN(Timestamp, page_first_edit_timestamp, "") \
  COLUMN(std::string_view, user_text, "") \
  COLUMN(TextList, user_blocks, "") \
  COLUMN(TextList, user_groups, "") \
  COLUMN(TextList, user_is_bot_by, "") \
  COLUMN(Timestamp, user_registration_timestamp, "") \
  COLUMN(Timestamp, user_creation_timestamp, "") \
  COLUMN(Timestamp, user_first_edit_timestamp, "")
// clang-format on

// The text of all three is owned elsewhere.
struct PageRow {
  MWHIST_RECORD(PageRow, MWHIST_PAGE_COLUMNS)
  std::int64_t id() const { return page_id.value_or(0); }
};

struct UserRow {
  MWHIST_RECORD(UserRow, MWHIST_USER_COLUMNS)
  std::int64_t id() const { return user_id.value_or(0); }
};

// What a baseline says, beside one of its rows, of that row's page or subject user as they are now.
// With `page_title`, the other page columns are taken as they are, NULL included; so are the user
// columns with `user_text`. Without, the state is worked out from the rows, and of these only
// `page_is_redirect` and `user_blocks` count.
struct PresentDay {
  MWHIST_RECORD(PresentDay, MWHIST_PRESENT_DAY_COLUMNS)
};

}  // namespace mwhist::model
