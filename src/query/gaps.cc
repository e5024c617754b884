#include "query/gaps.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "iceberg/table/scan.h"
#include "model/row.h"
#include "query/sql.h"
#include "query/text.h"
#include "store/table/layout.h"

namespace mwhist::query {
namespace {

// About a second's work. Of larger baselines only the end is read, for their highest ids.
constexpr std::int64_t kMostBaselineRowsSearched = 20'000'000;
constexpr std::chrono::days kBaselineEndSearched{28};

// Defines `gaps`: each events revision, the last id expected before it, and its parent if missing.
constexpr std::string_view kGapsQuery = R"(
WITH wikis AS (SELECT unnest({}, recursive := true)),
news AS MATERIALIZED (
  SELECT wiki_id AS wiki, revision_id AS id, revision_parent_id AS parent, event_timestamp AS dated
  FROM history
  WHERE source = 'events' AND event_entity = 'revision' AND wiki_id IN (SELECT wiki FROM wikis)),
olds AS NOT MATERIALIZED (
  SELECT wiki_id AS wiki, revision_id AS id FROM baseline WHERE source <> 'events'),
starts AS (
  SELECT wiki, has_all, coalesce(
    (SELECT max(id) FROM olds WHERE olds.wiki = wikis.wiki),
    (SELECT min(id) - 1 FROM news WHERE news.wiki = wikis.wiki AND dated >= since)) AS start
  FROM wikis),
lacking AS (
  SELECT wiki, id, parent FROM news JOIN starts USING (wiki)
  WHERE id > {after} AND parent > if(has_all, 0, start)),
orphans AS (
  SELECT lacking.* FROM lacking
  ANTI JOIN news ON news.wiki = lacking.wiki AND news.id = lacking.parent
  ANTI JOIN olds ON olds.wiki = lacking.wiki AND olds.id = lacking.parent),
gaps AS (
  SELECT wiki, id, orphans.parent AS missing_parent,
    if(id > start, greatest(start, lag(id) OVER (PARTITION BY wiki ORDER BY id)), id - 1)
      AS previous
  FROM news JOIN starts USING (wiki) LEFT JOIN orphans USING (wiki, id))
)";

// No rows if no file has events revisions above `after_id`.
nlohmann::ordered_json FetchGaps(const store::HistoryTable& table, const store::Wikis& wikis,
                                 std::int64_t after_id, std::string_view select,
                                 const Runtime& runtime) {
  const iceberg::Schema schema = store::RequireHistorySchema(table.rows);
  const auto scan = [&](const iceberg::Filter& filter) {
    return Scan(table.rows, table.rows.metadata().HeadId(), filter, runtime.threads);
  };
  SqlOptions options{.prune = store::FilterFor(table.rows, wikis, model::kSourceEvents)};
  iceberg::Filter later = options.prune;
  later.push_back(iceberg::Predicate::Greater(*schema.Find("revision_id"), after_id));
  if (wikis.empty() || scan(later).empty()) return nlohmann::ordered_json::array();

  iceberg::Filter of_baselines = store::FilterFor(table.rows, wikis, model::kSourceSnapshot);
  std::vector<iceberg::ScanTask>& baseline = options.more_tables["baseline"] = scan(of_baselines);
  std::int64_t rows = 0;
  for (const iceberg::ScanTask& task : baseline) rows += task.file->rows;
  const bool searches_all = rows <= kMostBaselineRowsSearched;
  if (!searches_all) {
    Timestamp first_end = kFarAhead;
    for (const std::string& wiki : wikis) {
      first_end = std::min(first_end, table.ledger.BaselineEnd(wiki).value_or(first_end));
    }
    of_baselines.push_back(iceberg::Predicate::AtLeast(*schema.Find("event_timestamp"),
                                                       ToMicros(first_end - kBaselineEndSearched)));
    baseline = scan(of_baselines);
  }

  const std::string list = SqlList(wikis, [&](const std::string& wiki) {
    const std::optional<Timestamp> end = table.ledger.BaselineEnd(wiki);
    const auto first_day = table.ledger.first_days.find(wiki);
    const Timestamp since =
        end.value_or(first_day != table.ledger.first_days.end() ? first_day->second : Day());
    return fmt::format("{{wiki: {}, since: {}, has_all: {}}}", SqlString(wiki), SqlTime(since),
                       end && searches_all);
  });
  return FetchSql(table.rows,
                  fmt::format(kGapsQuery, list, fmt::arg("after", after_id)).append(select),
                  options, runtime);
}

}  // namespace

std::map<std::string, store::Gaps> CountGaps(const store::HistoryTable& table,
                                             const store::Wikis& wikis, const Runtime& runtime) {
  // A repeated key, which only another engine can add, skips nothing.
  constexpr std::string_view kSelect = R"(
    SELECT wiki, count(missing_parent) AS parents,
      sum(greatest(id - previous - 1, 0))::BIGINT AS ids
    FROM gaps GROUP BY wiki)";
  std::map<std::string, store::Gaps> gaps;
  for (const auto& row : FetchGaps(table, wikis, 0, kSelect, runtime)) {
    gaps[row["wiki"]] = {.parents = row["parents"], .revision_ids = row["ids"]};
  }
  return gaps;
}

MissingIds MissingRevisions(const store::HistoryTable& table, std::string_view wiki,
                            std::int64_t after_id, std::size_t most, const Runtime& runtime) {
  const std::string select = fmt::format(R"(
    SELECT id, greatest(previous, {0}) AS after_id, missing_parent FROM gaps WHERE id > {0}
    QUALIFY id > after_id + 1 OR missing_parent IS NOT NULL OR id = max(id) OVER ()
    ORDER BY id LIMIT {1})",
                                         after_id, most);
  MissingIds missing{.looked_until = after_id};
  std::vector<std::int64_t>& ids = missing.ids;
  for (const auto& row : FetchGaps(table, {std::string(wiki)}, after_id, select, runtime)) {
    const std::int64_t id = row["id"];
    for (std::int64_t next = row["after_id"].get<std::int64_t>() + 1;
         next <= id && ids.size() < most; ++next) {
      if (next < id) {
        ids.push_back(next);
      } else if (!row["missing_parent"].is_null()) {
        ids.push_back(row["missing_parent"]);
      }
      missing.looked_until = next;
    }
  }
  std::ranges::sort(ids);
  ids.erase(std::ranges::unique(ids).begin(), ids.end());
  return missing;
}

}  // namespace mwhist::query
