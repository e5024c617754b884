#pragma once

// The columns of the public dumps. A layout is known by its number of fields: each one added
// columns to the one before and reordered none.

#include <array>
#include <cstddef>
#include <string_view>
#include <vector>

namespace mwhist::sources {

inline constexpr std::array<std::size_t, 5> kDumpLayouts = {70, 74, 76, 77, 78};

struct DumpColumn {
  std::string_view name;
  std::size_t first_layout = kDumpLayouts.front();
};

inline constexpr std::array<DumpColumn, kDumpLayouts.back()> kDumpColumns = {{
    {"wiki_db"},
    {"event_log_id", 78},
    {"event_entity"},
    {"event_type"},
    {"event_timestamp"},
    {"event_comment"},
    {"event_user_id"},
    {"event_user_central_id", 76},
    {"event_user_text_historical"},
    {"event_user_text"},
    {"event_user_blocks_historical"},
    {"event_user_blocks"},
    {"event_user_groups_historical"},
    {"event_user_groups"},
    {"event_user_is_bot_by_historical"},
    {"event_user_is_bot_by"},
    {"event_user_is_created_by_self"},
    {"event_user_is_created_by_system"},
    {"event_user_is_created_by_peer"},
    {"event_user_is_anonymous"},
    {"event_user_is_temporary", 74},
    {"event_user_is_permanent", 74},
    {"event_user_is_cross_wiki", 77},
    {"event_user_registration_timestamp"},
    {"event_user_creation_timestamp"},
    {"event_user_first_edit_timestamp"},
    {"event_user_revision_count"},
    {"event_user_seconds_since_previous_revision"},
    {"page_id"},
    {"page_title_historical"},
    {"page_title"},
    {"page_namespace_historical"},
    {"page_namespace_is_content_historical"},
    {"page_namespace"},
    {"page_namespace_is_content"},
    {"page_is_redirect"},
    {"page_is_deleted"},
    {"page_creation_timestamp"},
    {"page_first_edit_timestamp"},
    {"page_revision_count"},
    {"page_seconds_since_previous_revision"},
    {"user_id"},
    {"user_central_id", 76},
    {"user_text_historical"},
    {"user_text"},
    {"user_blocks_historical"},
    {"user_blocks"},
    {"user_groups_historical"},
    {"user_groups"},
    {"user_is_bot_by_historical"},
    {"user_is_bot_by"},
    {"user_is_created_by_self"},
    {"user_is_created_by_system"},
    {"user_is_created_by_peer"},
    {"user_is_anonymous"},
    {"user_is_temporary", 74},
    {"user_is_permanent", 74},
    {"user_registration_timestamp"},
    {"user_creation_timestamp"},
    {"user_first_edit_timestamp"},
    {"revision_id"},
    {"revision_parent_id"},
    {"revision_minor_edit"},
    {"revision_deleted_parts"},
    {"revision_deleted_parts_are_suppressed"},
    {"revision_text_bytes"},
    {"revision_text_bytes_diff"},
    {"revision_text_sha1"},
    {"revision_content_model"},
    {"revision_content_format"},
    {"revision_is_deleted_by_page_deletion"},
    {"revision_deleted_by_page_deletion_timestamp"},
    {"revision_is_identity_reverted"},
    {"revision_first_identity_reverting_revision_id"},
    {"revision_seconds_to_identity_revert"},
    {"revision_is_identity_revert"},
    {"revision_is_from_before_page_creation"},
    {"revision_tags"},
}};

// The names of a line's fields, in order. `layout` is one of kDumpLayouts.
inline std::vector<std::string_view> DumpColumnNames(std::size_t layout) {
  std::vector<std::string_view> names;
  for (const DumpColumn& column : kDumpColumns) {
    if (column.first_layout <= layout) names.push_back(column.name);
  }
  return names;
}

}  // namespace mwhist::sources
