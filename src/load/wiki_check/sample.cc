#include "load/wiki_check/sample.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "query/sql.h"
#include "query/text.h"
#include "store/table/layout.h"

namespace mwhist::load {
namespace {

// One row. Of a wiki with over a million ids, evenly spaced ones are tried for absence.
constexpr std::string_view kSampleQuery = R"(
WITH of_wiki AS NOT MATERIALIZED (FROM own_columns(history) WHERE wiki_id = {wiki}),
revisions AS NOT MATERIALIZED (FROM of_wiki WHERE event_entity = 'revision' AND revision_id > 0),
span AS MATERIALIZED (
  SELECT if({has_baseline}, 1, min(revision_id)) AS lowest, max(revision_id) AS highest,
    arg_max(epoch_us(event_timestamp), revision_id) AS highest_time,
    (highest - lowest) // 1000000 + 1 AS step
  FROM revisions),
recent AS (
  SELECT revision_id FROM revisions WHERE revision_id > (SELECT highest FROM span) - 10 * {size}
  ORDER BY hash(revision_id + {seed}) LIMIT {size} // 2),
chosen AS MATERIALIZED (
  FROM revisions SEMI JOIN (
    SELECT revision_id FROM revisions
    ORDER BY revision_id IN (FROM recent) DESC, hash(revision_id - {seed}) LIMIT {size})
  USING (revision_id)),
titles AS (
  SELECT page_id,
    list([space::TEXT, title] ORDER BY last_used DESC, space, title)[:{titles}] AS titles
  FROM (
    SELECT page_id, page_namespace_historical AS space, page_title_historical AS title,
      max(event_timestamp) AS last_used
    FROM of_wiki SEMI JOIN chosen USING (page_id) WHERE page_id > 0 GROUP BY ALL)
  GROUP BY page_id),
tried AS (
  SELECT unnest(range(lowest + {seed} % step, highest, step)) AS revision_id, false AS is_asked
  FROM span
  UNION ALL SELECT unnest([{looked_up}]::BIGINT[]), true),
absent AS (
  SELECT revision_id FROM tried ANTI JOIN revisions USING (revision_id) GROUP BY revision_id
  ORDER BY bool_or(is_asked) DESC, hash(revision_id + {seed}) LIMIT {absent})
SELECT coalesce(highest, 0) AS highest, coalesce(highest_time, 0) AS highest_time,
  (SELECT list(revision_id ORDER BY revision_id) FROM absent) AS absent,
  (SELECT list({{
      id: revision_id, time: epoch_us(event_timestamp), page: coalesce(page_id, 0),
      deleted: coalesce(revision_is_deleted_by_page_deletion, false), bytes: revision_text_bytes,
      sha1: coalesce(revision_text_sha1, ''), hidden: coalesce(revision_deleted_parts, []),
      tags: list_sort(list_distinct(coalesce(revision_tags, []))),
      titles: [[page_namespace_historical::TEXT, page_title_historical]] || coalesce(titles, [])
    }} ORDER BY revision_id) FROM chosen LEFT JOIN titles USING (page_id)) AS revisions
FROM span)";

// With its own, few enough for one request.
constexpr int kMostPageTitles = 20;

SampledRevision SampledRevisionOf(const nlohmann::ordered_json& json) {
  const auto hides = [&](const char* part) { return std::ranges::contains(json["hidden"], part); };
  SampledRevision sampled{
      .row = {.id = json["id"],
              .time = FromMicros(json["time"].is_null() ? 0 : json["time"].get<std::int64_t>()),
              .page_id = json["page"],
              .is_deleted = json["deleted"],
              .sha1 = json["sha1"],
              .hidden = {.text = hides("text"), .comment = hides("comment"), .user = hides("user")},
              .tags = json["tags"]}};
  if (!json["bytes"].is_null()) sampled.row.bytes = json["bytes"].get<std::int64_t>();
  for (const auto& pair : json["titles"]) {
    if (pair[0].is_null() || pair[1].is_null()) continue;
    model::Title title{std::stoi(pair[0].get<std::string>()), pair[1]};
    if (!std::ranges::contains(sampled.titles, title)) sampled.titles.push_back(std::move(title));
  }
  return sampled;
}

}  // namespace

TableSample SampleTable(const store::HistoryTable& table, const SampleChoice& choice,
                        const Runtime& runtime) {
  const std::string script =
      fmt::format(kSampleQuery, fmt::arg("wiki", query::SqlString(choice.wiki)),
                  fmt::arg("has_baseline", table.ledger.BaselineEnd(choice.wiki).has_value()),
                  fmt::arg("size", choice.size), fmt::arg("seed", choice.seed),
                  fmt::arg("titles", kMostPageTitles),
                  fmt::arg("looked_up", fmt::to_string(fmt::join(choice.looked_up, ", "))),
                  fmt::arg("absent", std::ssize(choice.looked_up) + ((choice.size + 1) / 2)));
  const nlohmann::ordered_json found =
      query::FetchSql(table.rows, script, {.prune = store::FilterFor(table.rows, {choice.wiki})},
                      runtime)
          .at(0);
  TableSample sample{.highest_id = found["highest"],
                     .highest_time = FromMicros(found["highest_time"])};
  for (const auto& id : found["absent"]) sample.absent_ids.push_back(id);
  for (const auto& row : found["revisions"]) sample.revisions.push_back(SampledRevisionOf(row));
  return sample;
}

}  // namespace mwhist::load
