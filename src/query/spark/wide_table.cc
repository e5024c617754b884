#include "query/spark/wide_table.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <vector>

#include "base/assets.h"
#include "base/error.h"
#include "base/text.h"
#include "query/text.h"

namespace mwhist::query::spark {
namespace {

// As a snapshot's name: all rows, those from events included.
constexpr std::string_view kLatest = "latest";
constexpr std::size_t kMostWikisNamed = 5;
constexpr std::string_view kMaskEachRowAlone =
    "CREATE OR REPLACE MACRO library.uniform(t) AS TABLE FROM library.respelled(t);\n"
    "CREATE OR REPLACE MACRO library.with_later_hidings(t) AS TABLE FROM library.own_columns(t);\n";

// The wikis, by the month of their snapshot. Those without one are under "".
using Months = std::map<std::string, std::vector<std::string>>;

Months MonthsOf(const store::Ledger& ledger, const std::optional<store::Wikis>& wikis) {
  Months months;
  for (const std::string& wiki : ledger.wikis | std::views::keys) {
    if (wikis && !wikis->contains(wiki)) continue;
    months[ledger.SnapshotOf(wiki).transform(FormatMonth).value_or("")].push_back(wiki);
  }
  return months;
}

Error SnapshotNotHeld(const Translation& query, const Months& months) {
  std::vector<std::string> held;
  for (const auto& [month, wikis] : months) {
    held.push_back(fmt::format("{} of {}", month.empty() ? "no snapshot" : "snapshot " + month,
                               ListSome(wikis, kMostWikisNamed)));
  }
  return Failure("{}the table holds {}. Ask for {}snapshot = '{}' for all rows up to now",
                 query.snapshots.empty() ? ""
                                         : fmt::format("the query asks for snapshot {}, but ",
                                                       fmt::join(query.snapshots, " and ")),
                 held.empty() ? "no wiki" : fmt::to_string(fmt::join(held, ", and ")),
                 months.size() > 1 ? "one month and choose its wikis by wiki_db, or for "
                 : months.empty() || months.contains("") ? ""
                                                         : "that month, or for ",
                 kLatest);
}

bool AsksForLatest(const Translation& query) {
  return query.snapshots.contains(std::string(kLatest));
}

// Stamps follow the events' times, and a reconcile's is its month's last second.
bool HasLaterEvents(const store::Ledger& ledger, std::string_view wiki) {
  return ledger.highest_stamp >= ledger.BaselineEnd(wiki);
}

// Until events come, nothing is hidden that the snapshots did not hide. Their rows then need no
// more masking than Wikimedia gives them, and more would change the answers.
bool IsAsPublished(const store::Ledger& ledger) {
  return std::ranges::all_of(ledger.wikis | std::views::keys, [&](const std::string& wiki) {
    return ledger.SnapshotOf(wiki) && !HasLaterEvents(ledger, wiki);
  });
}

std::string SnapshotColumn(const Translation& query, const Months& months) {
  if (query.snapshots.size() > 1) throw SnapshotNotHeld(query, months);
  if (!query.snapshots.empty()) return SqlString(*query.snapshots.begin());
  std::string sql = "CASE WHEN false THEN ''";
  for (const auto& [month, wikis] : months) {
    sql += fmt::format(" WHEN wiki_db IN {} THEN '{}'", SqlList(wikis, SqlString), month);
  }
  return sql + " END";
}

}  // namespace

std::string DefineWideTable(const Translation& query, const store::Ledger& ledger) {
  std::string columns;
  std::vector<std::string_view> unfilled;
  for (const WideColumn& column : WideColumns()) {
    // The others are left out, as some would have DuckDB sort the table.
    std::string sql = query.columns.contains(column.name) ? column.sql : "NULL";
    if (sql == "snapshot") sql = SnapshotColumn(query, MonthsOf(ledger, std::nullopt));
    if (sql.empty()) unfilled.push_back(column.name);
    columns += fmt::format("{} AS {},\n", Typed(sql, column.type).sql, column.name);
  }
  if (!unfilled.empty()) {
    throw Failure(
        "the table does not keep {}; leave {} out of the query{}", fmt::join(unfilled, ", "),
        unfilled.size() == 1 ? "it" : "them",
        query.columns.size() == WideColumns().size() ? ", by naming columns in place of *" : "");
  }
  return fmt::format("{}{}CREATE VIEW {} AS SELECT {}FROM mediawiki_history WHERE {};\n",
                     Assets().at("sql/spark/macros.sql"),
                     IsAsPublished(ledger) ? kMaskEachRowAlone : "", kWideView, columns,
                     AsksForLatest(query) ? "true" : "source = 'snapshot'");
}

void CheckWideTable(const Translation& query, const store::HistoryTable& table,
                    const std::optional<store::Wikis>& wikis, Reporter& reporter) {
  const store::Ledger& ledger = table.ledger;
  const Months months = MonthsOf(ledger, wikis);
  std::vector<std::string> changed;
  for (const auto& [month, names] : months) {
    const bool is_asked =
        query.snapshots.empty() ? !month.empty() : query.snapshots.contains(month);
    if (!is_asked && !AsksForLatest(query)) throw SnapshotNotHeld(query, months);
    for (const std::string& wiki : names) {
      if (query.columns.contains("page_is_redirect") && table.HasDerivedState(wiki)) {
        throw Failure("page_is_redirect is not known for {}; reconcile a snapshot of it", wiki);
      }
      if (HasLaterEvents(ledger, wiki)) changed.push_back(wiki);
    }
  }
  if (!changed.empty() && !AsksForLatest(query)) {
    reporter.Warn(fmt::format(
        "these are the snapshot's rows, but later events of {} may have changed their reverts, "
        "tags, deletions and present-day columns, and suppressed pages are masked; --at gives the "
        "table as it was",
        ListSome(changed, kMostWikisNamed)));
  } else if (!AsksForLatest(query) && !IsAsPublished(ledger)) {
    reporter.Warn(
        "the table has other wikis' later rows, so it masks more than the snapshot does: "
        "suppressed pages, and actors who would give a hidden author away");
  }
  std::vector<std::string> unknown;
  std::ranges::copy_if(wikis.value_or(store::Wikis()), std::back_inserter(unknown),
                       [&](const std::string& wiki) { return !ledger.wikis.contains(wiki); });
  if (!unknown.empty()) {
    reporter.Warn(fmt::format("the table has no rows of {}", ListSome(unknown, kMostWikisNamed)));
  }
}

}  // namespace mwhist::query::spark
