#include "analytics/timeline.h"

#include <arpa/inet.h>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "query/text.h"
#include "store/table/sites.h"

namespace mwhist::analytics {
namespace {

using query::SqlString;

// Namespace numbers, by their names in lower case.
using Prefixes = std::map<std::string, std::int32_t, std::less<>>;

// The chosen wikis' own names go before those that all, or all Wikipedias, understand.
Prefixes PrefixesOf(const store::HistoryTable& table, const store::Wikis& wikis) {
  Prefixes prefixes;
  const auto add = [&](const std::map<std::int32_t, std::string>& names) {
    for (const auto& [number, name] : names) prefixes.try_emplace(LowerCase(name), number);
  };
  for (const auto& [wiki, site] : store::RecordedSites(table)) {
    if (wikis.empty() || wikis.contains(wiki)) add(site.namespace_names);
  }
  add(model::CanonicalNamespaceNames());
  add({{4, "Wikipedia"},
       {5, "Wikipedia talk"},
       {6, "Image"},
       {7, "Image talk"},
       {828, "Module"},
       {829, "Module talk"}});
  return prefixes;
}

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
std::pair<std::int32_t, std::string_view> SplitPrefix(std::string_view text,
                                                      const Prefixes& prefixes) {
  const std::size_t colon = text.find(':');
  if (colon == std::string_view::npos) return {0, text};
  const auto found = prefixes.find(LowerCase(WithBlanksAs(text.substr(0, colon), ' ')));
  if (found == prefixes.end()) return {0, text};
  return {found->second, text.substr(colon + 1)};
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

Subject PageSubject(const TimelineRequest& request, const Prefixes& prefixes) {
  if (request.page_id) {
    return {fmt::format("page with the id {}", *request.page_id),
            fmt::format("SELECT wiki_id, page_id AS id FROM page_state WHERE page_id = {}",
                        *request.page_id)};
  }
  auto [number, rest] = SplitPrefix(*request.page, prefixes);
  if (request.page_namespace && request.page_namespace != number) {
    number = *request.page_namespace;
    rest = *request.page;
  }
  const std::string title = WithBlanksAs(rest, '_');
  return {fmt::format("page that was ever called `{}` in namespace {}{}", title, number,
                      title.contains(':') && !request.page_namespace
                          ? "; for a wiki's own prefix, leave it out and give --namespace"
                          : ""),
          fmt::format(R"(
SELECT wiki_id, page_id AS id FROM (
    SELECT wiki_id, page_id FROM history
    WHERE page_title_historical IN {0} AND page_namespace_historical = {1}
    UNION ALL
    SELECT wiki_id, page_id FROM page_state WHERE page_title IN {0} AND page_namespace = {1})
-- A suppressed title is answered as one that never was.
ANTI JOIN (FROM pages WHERE page_title IS NULL AND page_namespace IS NOT NULL) USING (wiki_id, page_id)
WHERE page_id IS NOT NULL)",
                      Spellings(title), number)};
}

// A list for IN. An IPv6 address is stored in capitals, with all eight groups.
std::string EditorNames(std::string_view typed, const Prefixes& prefixes) {
  const auto [number, rest] = SplitPrefix(typed, prefixes);
  const std::string name = WithBlanksAs(number == 2 ? rest : typed, ' ');
  std::array<std::uint16_t, 8> groups{};
  if (inet_pton(AF_INET6, name.c_str(), groups.data()) != 1) return Spellings(name);
  return fmt::format("({}, '{:X}')", SqlString(name),
                     fmt::join(groups | std::views::transform(ntohs), ":"));
}

// An editor with no account has no id.
Subject EditorSubject(const TimelineRequest& request, const Prefixes& prefixes) {
  if (request.editor_id) {
    return {fmt::format("account with the id {}", *request.editor_id),
            fmt::format("SELECT wiki_id, user_id AS id FROM user_state WHERE user_id = {}",
                        *request.editor_id)};
  }
  return {fmt::format("editor who was ever called `{}`", *request.editor),
          fmt::format(R"(
SELECT wiki_id, event_user_id AS id FROM with_later_hidings(history)
WHERE event_user_text_historical IN {0} AND event_entity = 'revision'
  AND ('user' IN revision_deleted_parts) IS NOT TRUE
UNION ALL SELECT wiki_id, user_id FROM history WHERE user_text_historical IN {0}
UNION ALL SELECT wiki_id, user_id FROM user_state
WHERE user_text IN {0} AND NOT user_text_is_hidden AND NOT is_name_hidden_since(user_text))",
                      EditorNames(*request.editor, prefixes))};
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
// be a revision's parent. The first revision stands for both rows of the page's creation, unless
// the page has none left.
constexpr std::string_view kTimeline = R"(
CREATE TABLE context AS
FROM own_columns(history)
WHERE {wikis} AND ({wanted} OR {is_near} OR 'text' IN revision_deleted_parts);
CREATE VIEW result AS
SELECT event_timestamp AS time, wiki_id,
       CASE WHEN event_entity = 'revision' THEN if(revision_parent_id = 0, 'create', 'edit')
            WHEN event_entity = 'user' AND event_type = 'create' THEN 'register'
            WHEN event_type = 'create-page' THEN 'create'
            ELSE event_type END AS action,
       event_user_text_historical AS editor, page_id, page_namespace_historical AS namespace,
       page_title_historical AS title, revision_id, revision_text_bytes_diff AS bytes_diff,
       revision_is_identity_reverted AS is_reverted,
       revision_is_deleted_by_page_deletion AS is_deleted,
       array_to_string(list_sort(revision_tags), ', ') AS tags{more_columns}
FROM (FROM uniform(context) WHERE {wanted}
      QUALIFY event_entity <> 'page' OR event_type NOT LIKE 'create%' OR event_type = 'create-page'
           AND count(revision_id) OVER (PARTITION BY wiki_id, page_id) = 0)
WHERE {times}
ORDER BY time, wiki_id, revision_id NULLS FIRST, page_id, action;
)";

}  // namespace

std::string TimelineScript(const TableVersion& version, const TimelineRequest& request,
                           const Runtime& runtime) {
  const Selection& selection = request.selection;
  const bool is_page = request.page || request.page_id;
  const Prefixes prefixes = PrefixesOf(version.table, selection.wikis);
  const Subject subject =
      is_page ? PageSubject(request, prefixes) : EditorSubject(request, prefixes);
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
                EditorNames(*request.editor, prefixes);
    }
    is_near = fmt::format(
        "(wiki_id, page_id) IN (SELECT (wiki_id, page_id) FROM history\n"
        "                       WHERE page_id IS NOT NULL AND ({}))",
        wanted);
  }
  return fmt::format(
      kTimeline, fmt::arg("wikis", wikis), fmt::arg("wanted", wanted), fmt::arg("is_near", is_near),
      fmt::arg("more_columns",
               is_page ? ""
                       : ", user_text_historical AS account, "
                         "array_to_string(list_sort(user_groups_historical), ', ') AS groups"),
      fmt::arg("times", selection.TimeCondition("event_timestamp")));
}

}  // namespace mwhist::analytics
