// The wide table's columns, and where each comes from.

#include <vector>

#include "query/spark/wide_table.h"
#include "query/text.h"

namespace mwhist::query::spark {
namespace {

constexpr Type kText{Kind::kString};
constexpr Type kTexts{Kind::kString, true};
constexpr Type kBigint{Kind::kLong};
constexpr Type kFlag{Kind::kBoolean};
constexpr std::string_view kSecondsSincePrevious =
    "floor(epoch(event_timestamp)) - lag(floor(epoch(event_timestamp)))";

WideColumn Plain(std::string_view name, const Type& type) {
  return {name, type, std::string(name)};
}

// By way of a plain timestamp, as one with a zone is formatted several times as slowly.
WideColumn Time(std::string_view name) {
  return {name, kText,
          fmt::format("strftime(make_timestamp(epoch_us({})), '%Y-%m-%d %H:%M:%S.0')", name)};
}

std::string AmongRevisions(std::string_view key, std::string_view function) {
  return fmt::format(
      "if(event_entity = 'revision' AND {0} IS NOT NULL, {1} OVER ("
      "PARTITION BY wiki_db, event_entity, {0} ORDER BY event_timestamp, revision_id), NULL)",
      key, function);
}

std::string Blocks(std::string_view user) {
  return fmt::format(
      "if({0}_blocks IS NULL AND {0}_groups IS NOT NULL, error('{0}_blocks is not known for all "
      "accounts of ' || wiki_db || ': only a monthly snapshot tells of blocks'), {0}_blocks)",
      user);
}

}  // namespace

std::span<const WideColumn> WideColumns() {
  static const std::vector<WideColumn> kColumns = {
      Plain("wiki_db", kText),
      {"event_log_id", kBigint},
      Plain("event_entity", kText),
      Plain("event_type", kText),
      Time("event_timestamp"),
      {"event_comment", kText},
      Plain("event_user_id", kBigint),
      Plain("event_user_central_id", kBigint),
      Plain("event_user_text_historical", kText),
      Plain("event_user_text", kText),
      {"event_user_blocks_historical", kTexts},
      {"event_user_blocks", kTexts, Blocks("event_user")},
      Plain("event_user_groups_historical", kTexts),
      Plain("event_user_groups", kTexts),
      Plain("event_user_is_bot_by_historical", kTexts),
      Plain("event_user_is_bot_by", kTexts),
      Plain("event_user_is_created_by_self", kFlag),
      Plain("event_user_is_created_by_system", kFlag),
      Plain("event_user_is_created_by_peer", kFlag),
      Plain("event_user_is_anonymous", kFlag),
      Plain("event_user_is_temporary", kFlag),
      Plain("event_user_is_permanent", kFlag),
      Plain("event_user_is_cross_wiki", kFlag),
      Time("event_user_registration_timestamp"),
      Time("event_user_creation_timestamp"),
      Time("event_user_first_edit_timestamp"),
      Plain("event_user_revision_count", kBigint),
      {"event_user_seconds_since_previous_revision", kBigint,
       AmongRevisions("event_user_id", kSecondsSincePrevious)},
      Plain("page_id", kBigint),
      {"page_artificial_id", kText},
      Plain("page_title_historical", kText),
      Plain("page_title", kText),
      Plain("page_namespace_historical", {Kind::kInt}),
      Plain("page_namespace_is_content_historical", kFlag),
      Plain("page_namespace", {Kind::kInt}),
      Plain("page_namespace_is_content", kFlag),
      Plain("page_is_redirect", kFlag),
      Plain("page_is_deleted", kFlag),
      Time("page_creation_timestamp"),
      Time("page_first_edit_timestamp"),
      {"page_revision_count", kBigint, AmongRevisions("page_id", "row_number()")},
      {"page_seconds_since_previous_revision", kBigint,
       AmongRevisions("page_id", kSecondsSincePrevious)},
      Plain("user_id", kBigint),
      Plain("user_central_id", kBigint),
      Plain("user_text_historical", kText),
      Plain("user_text", kText),
      {"user_blocks_historical", kTexts},
      {"user_blocks", kTexts, Blocks("user")},
      Plain("user_groups_historical", kTexts),
      Plain("user_groups", kTexts),
      Plain("user_is_bot_by_historical", kTexts),
      Plain("user_is_bot_by", kTexts),
      Plain("user_is_created_by_self", kFlag),
      Plain("user_is_created_by_system", kFlag),
      Plain("user_is_created_by_peer", kFlag),
      Plain("user_is_anonymous", kFlag),
      Plain("user_is_temporary", kFlag),
      Plain("user_is_permanent", kFlag),
      Time("user_registration_timestamp"),
      Time("user_creation_timestamp"),
      Time("user_first_edit_timestamp"),
      Plain("revision_id", kBigint),
      Plain("revision_parent_id", kBigint),
      Plain("revision_minor_edit", kFlag),
      Plain("revision_deleted_parts", kTexts),
      {"revision_deleted_parts_are_suppressed", kFlag},
      Plain("revision_text_bytes", kBigint),
      Plain("revision_text_bytes_diff", kBigint),
      Plain("revision_text_sha1", kText),
      {"revision_content_model", kText},
      {"revision_content_format", kText},
      Plain("revision_is_deleted_by_page_deletion", kFlag),
      {"revision_deleted_by_page_deletion_timestamp", kText},
      Plain("revision_is_identity_reverted", kFlag),
      Plain("revision_first_identity_reverting_revision_id", kBigint),
      Plain("revision_seconds_to_identity_revert", kBigint),
      Plain("revision_is_identity_revert", kFlag),
      {"revision_is_from_before_page_creation", kFlag,
       "if(event_entity = 'revision', (event_timestamp < page_creation_timestamp) IS TRUE, NULL)"},
      Plain("revision_tags", kTexts),
      Plain("snapshot", kText),
  };
  return kColumns;
}

std::string DescribeWideTable() {
  const auto row = [](const WideColumn& column) {
    return fmt::format("{{col_name: '{}', data_type: '{}', comment: {}}}", column.name,
                       column.type.SparkName(), column.sql.empty() ? "'cannot be filled'" : "NULL");
  };
  return fmt::format("SELECT unnest({}, recursive := true)", SqlList(WideColumns(), row));
}

}  // namespace mwhist::query::spark
