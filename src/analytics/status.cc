#include "analytics/status.h"

#include <algorithm>

#include "base/unknown_name.h"
#include "iceberg/table/ownership.h"
#include "iceberg/table/scan.h"
#include "query/gaps.h"
#include "store/table/companion.h"
#include "store/table/file_difference.h"
#include "store/table/history_table.h"

namespace mwhist::analytics {
namespace {

std::vector<DaySpan> SpansOf(const store::Completeness& completeness, const DayQuery& query) {
  const auto [from, until] = completeness.tracked();
  std::vector<DaySpan> spans;
  for (Day day = DayOf(from); EndOf(day) <= until; ++day) {
    store::Streams missing = completeness.MissingStreams(day, query.required);
    if (spans.empty() || spans.back().missing != missing) {
      spans.push_back({.first = day, .missing = std::move(missing)});
    }
    spans.back().last = day;
  }
  return spans;
}

void Measure(const iceberg::Table& table, Status& status) {
  const iceberg::LiveFiles files = ListLiveFiles(table, status.snapshot);
  for (const auto& task : files.tasks) status.rows += store::LiveRows(table.storage(), task);
  status.data_files = std::ssize(files.data);
  status.delete_files = std::ssize(files.deletes);
  for (const auto* kind : {&files.data, &files.deletes}) {
    for (const iceberg::DataFilePtr& file : *kind) status.bytes += file->bytes;
  }
}

std::map<std::string, SignsOfLoss> CountLosses(const store::HistoryTable& table,
                                               const DayQuery& query, const Runtime& runtime) {
  std::map<std::string, SignsOfLoss> signs;
  store::Wikis to_count;
  for (const auto& [wiki, end] : table.ledger.wikis) {
    if (!query.IsFor(wiki)) continue;
    SignsOfLoss& of_wiki = signs[wiki];
    const auto crawl = table.ledger.crawls.find(wiki);
    if (crawl != table.ledger.crawls.end()) {
      const store::Gaps& gaps = crawl->second.gaps;
      of_wiki.skipped_log_ids = gaps.log_ids;
      if (!crawl->second.file_id.empty()) {
        of_wiki = {gaps.parents, gaps.revision_ids, gaps.log_ids};
        continue;
      }
    }
    to_count.insert(wiki);
  }
  for (const auto& [wiki, gaps] : query::CountGaps(table, to_count, runtime)) {
    signs[wiki].missing_parents = gaps.parents;
    signs[wiki].skipped_revision_ids = gaps.revision_ids;
  }
  return signs;
}

}  // namespace

Status ReadStatus(const store::Workspace& workspace, const DayQuery& query, bool counts_losses) {
  const store::HistoryTable table = store::HistoryTable::Open(workspace.catalog, workspace.table);
  if (table.rolled_back) {
    workspace.runtime.reporter->Warn("another engine has rolled the table back to this state");
  }
  const std::vector<std::string> names = table.ledger.WikiNames();
  for (const std::string& wiki : query.wikis) {
    if (!std::ranges::contains(names, wiki)) throw UnknownName("wiki", wiki, names);
  }
  const store::Completeness completeness(table.ledger, query.wikis);
  const std::string& location = table.rows.metadata().location;
  Status status{.location = table.rows.storage().Resolve(location),
                .metadata_location = table.rows.storage().Resolve(table.rows.metadata_path()),
                .moved_from = IsMoved(table.rows) ? std::optional(location) : std::nullopt,
                .snapshot = table.rows.metadata().HeadId(),
                .ledger = table.ledger,
                .days = SpansOf(completeness, query),
                .covered_until = completeness.covered_until(),
                .holes = completeness.Holes(completeness.tracked()),
                .doubts = table.ledger.doubts};
  std::erase_if(status.doubts, [&](const auto& of_wiki) { return !query.IsFor(of_wiki.first); });
  Measure(table.rows, status);
  if (table.companion) {
    for (const auto& task : store::LogFiles(Scan(*table.companion, table.companion_snapshot))) {
      status.log_entries += task.file->rows;
      status.log_bytes += task.file->bytes;
    }
  }
  std::error_code error;
  for (const auto& entry :
       std::filesystem::directory_iterator(workspace.IndexFolder(table.rows), error)) {
    const std::uintmax_t bytes = entry.file_size(error);
    if (!error) status.index_bytes += static_cast<std::int64_t>(bytes);
  }
  try {
    if (counts_losses) status.signs_of_loss = CountLosses(table, query, workspace.runtime);
  } catch (const Error& failure) {
    // The rest is most wanted when files are damaged.
    if (failure.kind() == ErrorKind::kInterrupted) throw;
    workspace.runtime.reporter->Warn(fmt::format("cannot count signs of loss: {}", failure.what()));
  }
  return status;
}

}  // namespace mwhist::analytics
