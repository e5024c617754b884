#include "query/user_sql.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "iceberg/table/scan.h"
#include "query/needed_rows.h"
#include "query/spark/translate.h"
#include "query/spark/wide_table.h"
#include "query/views.h"
#include "store/table/history_table.h"

namespace mwhist::query {
namespace {

// The files that may hold rows which pass `common` and one of the choices.
std::vector<iceberg::ScanTask> ScanAny(const TableViews& views, const iceberg::Filter& common,
                                       const std::vector<iceberg::Filter>& choices, int threads) {
  const auto scan = [&](iceberg::Filter filter) {
    filter.append_range(common);
    return Scan(views.table(), views.snapshot(), filter, threads);
  };
  // Each choice takes a pass over the manifests.
  constexpr std::size_t kMostPasses = 32;
  if (choices.size() > kMostPasses || std::ranges::any_of(choices, &iceberg::Filter::empty)) {
    return scan({});
  }
  std::vector<iceberg::ScanTask> tasks;
  std::set<std::string> found;
  for (const iceberg::Filter& choice : choices) {
    const std::vector<iceberg::ScanTask> more = scan(choice);
    // A file that the table lists twice counts twice.
    for (const iceberg::ScanTask& task : more) {
      if (!found.contains(task.file->path)) tasks.push_back(task);
    }
    for (const iceberg::ScanTask& task : more) found.insert(task.file->path);
  }
  return tasks;
}

void RunOnNeededRows(const TableViews& views, std::string_view script, const NeededRows& needed,
                     SqlOptions options, const Runtime& runtime) {
  if (needed.wikis) {
    options.prune.push_back(iceberg::Predicate::In(*views.schema().Find("wiki_id"),
                                                   {needed.wikis->begin(), needed.wikis->end()}));
  }
  options.more_tables["history"] = ScanAny(views, options.prune, needed.filters, runtime.threads);
  RunSql(views.table(), script, options, runtime);
}

}  // namespace

void RunUserSql(const iceberg::Table& table, std::string_view script, const SqlOptions& options,
                const Runtime& runtime) {
  const TableViews views(table, options.at);
  const bool has_that_name = LowerCase(table.name().ToString()) == "wmf.mediawiki_history";
  if (!views.is_history() || has_that_name || !spark::NamesWideTable(script)) {
    RunOnNeededRows(views, script, RowsNeededBy(script, views), options, runtime);
    return;
  }
  const spark::Translation query = spark::Translate(script);
  auto history = store::HistoryTable::Of(table);
  if (options.at) history = history.At(*options.at);
  const std::string translated = DefineWideTable(query, history.ledger) + query.script;
  const NeededRows needed = RowsNeededBy(translated, views);
  CheckWideTable(query, history, needed.wikis, *runtime.reporter);
  RunOnNeededRows(views, translated, needed, options, runtime);
}

}  // namespace mwhist::query
