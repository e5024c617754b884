#include "analytics/timeline.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "query/text.h"

namespace mwhist::analytics {
namespace {

using query::SqlString;

// The names that every wiki understands. Each has its talk pages in the next number.
constexpr auto kCanonicalNamespaces =
    std::to_array<std::pair<std::string_view, std::int32_t>>({{"user", 2},
                                                              {"project", 4},
                                                              {"wikipedia", 4},
                                                              {"file", 6},
                                                              {"image", 6},
                                                              {"mediawiki", 8},
                                                              {"template", 10},
                                                              {"help", 12},
                                                              {"category", 14},
                                                              {"module", 828}});

// As MediaWiki reads a name: spaces and underscores are alike, a run is one, and none is at an end.
std::string WithBlanksAs(std::string_view text, char blank) {
  std::string name;
  for (const char c : text) {
    if (c != ' ' && c != '_') {
      name += c;
    } else if (!name.empty() && name.back() != blank) {
      name += blank;
    }
  }
  if (name.ends_with(blank)) name.pop_back();
  return name;
}

// The namespace that the text's prefix names, and the rest. With no such prefix, 0 and all of it.
std::pair<std::int32_t, std::string_view> SplitPrefix(std::string_view text) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) return {0, text};
  const std::string prefix = LowerCase(WithBlanksAs(text.substr(0, colon), ' '));
  const std::string_view rest = text.substr(colon + 1);
  if (prefix == "talk") return {1, rest};
  for (const auto& [name, number] : kCanonicalNamespaces) {
    if (prefix == name) return {number, rest};
    if (prefix == fmt::format("{} talk", name)) return {number + 1, rest};
  }
  return {0, text};
}

// A list for IN: the name as it is, and with the capital that most wikis give its first letter.
std::string Spellings(std::string_view name) {
  return fmt::format("({0}, upper(left({0}, 1)) || substr({0}, 2))", SqlString(name));
}

// What is looked for among the table's rows.
struct Subject {
  std::string described;  // For an error.
  std::string search;     // A query for the `wiki_id` and `id` of each page or account that fits.
};

Subject PageSubject(const TimelineRequest& request) {
  if (request.page_id) {
    return {fmt::format("page with the id {}", *request.page_id),
            fmt::format("SELECT wiki_id, page_id AS id FROM page_state WHERE page_id = {}",
                        *request.page_id)};
  }
  const auto [number, rest] = request.page_namespace ? std::pair<std::int32_t, std::string_view>(
                                                           *request.page_namespace, *request.page)
                                                     : SplitPrefix(*request.page);
  const std::string title = WithBlanksAs(rest, '_');
  return {fmt::format("page that was ever called `{}` in namespace {}{}", title, number,
                      title.contains(':') && !request.page_namespace
                          ? "; for a wiki's own prefix, leave it out and give --namespace"
                          : ""),
          fmt::format(R"(
SELECT wiki_id, page_id AS id FROM history
WHERE page_title_historical IN {0} AND page_namespace_historical = {1} AND page_id IS NOT NULL
UNION ALL
SELECT wiki_id, page_id FROM page_state WHERE page_title IN {0} AND page_namespace = {1})",
                      Spellings(title), number)};
}

// A list for IN. An IPv6 address is stored in capitals.
std::string EditorNames(std::string_view typed) {
  const auto [number, rest] = SplitPrefix(typed);
  const std::string name = WithBlanksAs(number == 2 ? rest : typed, ' ');
  if (!name.contains(':')) return Spellings(name);
  return fmt::format("({0}, upper({0}))", SqlString(name));
}

// An editor with no account has no id.
Subject EditorSubject(const TimelineRequest& request) {
  if (request.editor_id) {
    return {fmt::format("account with the id {}", *request.editor_id),
            fmt::format("SELECT wiki_id, user_id AS id FROM user_state WHERE user_id = {}",
                        *request.editor_id)};
  }
  return {fmt::format("editor who was ever called `{}`", *request.editor),
          fmt::format(R"(
SELECT wiki_id, event_user_id AS id FROM history
WHERE event_user_text_historical IN {0} AND event_entity = 'revision'
  AND ('user' IN revision_deleted_parts) IS NOT TRUE
UNION ALL SELECT wiki_id, user_id FROM history WHERE user_text_historical IN {0}
UNION ALL SELECT wiki_id, user_id FROM user_state WHERE user_text IN {0})",
                      EditorNames(*request.editor))};
}

// A condition that a row's column has one of the ids that were found on its wiki.
std::string IsFound(const nlohmann::ordered_json& found, std::string_view column) {
  std::string condition = "false";
  for (const nlohmann::ordered_json& row : found) {
    if (row.at("id").is_null()) continue;
    condition +=
        fmt::format(" OR wiki_id = {} AND {} = {}", SqlString(row.at("wiki_id").get<std::string>()),
                    column, row.at("id").get<std::int64_t>());
  }
  return condition;
}

// What is hidden follows from all rows of a page, and from hidden texts on any, as one of those may
// be a revision's parent. The first revision stands for both rows of the page's creation.
constexpr std::string_view kTimeline = R"(
CREATE TABLE context AS
FROM own_columns(history)
WHERE {wikis} AND ({wanted} OR {is_near} OR 'text' IN revision_deleted_parts);
CREATE VIEW result AS
SELECT event_timestamp AS time, wiki_id,
       CASE WHEN event_entity = 'revision' THEN if(revision_parent_id = 0, 'create', 'edit')
            WHEN event_entity = 'user' AND event_type = 'create' THEN 'register'
            ELSE event_type END AS action,
       event_user_text_historical AS editor, page_id, page_namespace_historical AS namespace,
       page_title_historical AS title, revision_id, revision_text_bytes_diff AS bytes_diff,
       revision_is_identity_reverted AS is_reverted,
       revision_is_deleted_by_page_deletion AS is_deleted,
       array_to_string(list_sort(revision_tags), ', ') AS tags{more_columns}
FROM (FROM uniform(context) WHERE {wanted} QUALIFY {is_shown})
WHERE {times} AND NOT (event_entity = 'page' AND event_type LIKE 'create%')
ORDER BY time, wiki_id, revision_id NULLS FIRST, page_id, action;
)";

}  // namespace

std::string TimelineScript(const TableVersion& version, const TimelineRequest& request,
                           const Runtime& runtime) {
  const Selection& selection = request.selection;
  const bool is_page = request.page || request.page_id;
  const Subject subject = is_page ? PageSubject(request) : EditorSubject(request);
  const std::string wikis = selection.WikiCondition("wiki_id");
  const nlohmann::ordered_json found =
      query::FetchSql(version.table.rows,
                      fmt::format("SELECT DISTINCT * FROM ({}) WHERE {}", subject.search, wikis),
                      version.Reading(selection.wikis), runtime);
  if (found.empty()) throw UsageError("the table has no {}", subject.described);

  std::string wanted = IsFound(found, "page_id");
  std::string is_near = "false";
  if (!is_page) {
    wanted = IsFound(found, "event_user_id") + " OR " + IsFound(found, "user_id");
    if (request.editor) {
      wanted += " OR event_user_id IS NULL AND event_user_text_historical IN " +
                EditorNames(*request.editor);
    }
    is_near = fmt::format(
        "(wiki_id, page_id) IN (SELECT (wiki_id, page_id) FROM history\n"
        "                       WHERE page_id IS NOT NULL AND ({}))",
        wanted);
  }
  return fmt::format(
      kTimeline, fmt::arg("wikis", wikis), fmt::arg("wanted", wanted), fmt::arg("is_near", is_near),
      // Rows that answered to a suppressed page's title would give it away.
      fmt::arg("is_shown", fmt::format("count({}) OVER (PARTITION BY wiki_id, page_id) > 0",
                                       request.page ? "page_title_historical" : "*")),
      fmt::arg("more_columns",
               is_page ? ""
                       : ", user_text_historical AS account, "
                         "array_to_string(list_sort(user_groups_historical), ', ') AS groups"),
      fmt::arg("times", selection.TimeCondition("event_timestamp")));
}

}  // namespace mwhist::analytics
