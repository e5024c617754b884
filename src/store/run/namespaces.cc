#include "store/run/namespaces.h"

#include <array>
#include <atomic>
#include <ranges>

#include "base/parallel.h"
#include "store/run/staged_state.h"
#include "store/table/companion.h"
#include "store/table/layout.h"
#include "store/table/row_files.h"

namespace mwhist::store {
namespace {

model::NamespaceMap Combined(model::NamespaceMap given, const model::NamespaceMap& of_baselines) {
  for (const auto& [wiki, known] : of_baselines) given[wiki].insert_range(known);
  return given;
}

model::NamespaceMap SurveyBaselines(const StagedRun& staged) {
  const iceberg::Table& table = staged.rows.table();
  const auto columns = ColumnsOf(table, NamespaceSurvey::Columns());
  NamespaceSurvey survey;
  const auto files = FilesThatMayHold(table, staged.rows.Files(), {}, model::kSourceSnapshot);
  RunStage("Reading the baselines' namespaces", files, staged.runtime, [&](const auto& file) {
    ReadRows(table.storage(), file, columns, [&](auto rows) { survey.AddRows(rows); });
  });
  return survey.Result();
}

// Brings the rows of one file into line with the run's namespaces.
class NamespaceRepair {
 public:
  explicit NamespaceRepair(StagedRun& staged) : staged_(staged) {}

  // Returns how many rows changed.
  std::int64_t Run(const iceberg::ScanTask& file) {
    const iceberg::Table& table = staged_.rows.table();
    std::int64_t changed = 0;
    ReadRows(table.storage(), file, iceberg::Projection(table.metadata()),
             [&](std::span<const model::Row> rows) {
               for (model::Row row : rows) changed += Repair(row) ? 1 : 0;
             });
    if (changed == 0) return 0;
    RewriteFile(staged_.rows, file, [&](model::Row& row) {
      if (Repair(row)) row.row_update_dt = staged_.stamp;
      return false;
    });
    return changed;
  }

 private:
  bool Repair(model::Row& row) {
    if (row.source != model::kSourceEvents || !row.wiki_id) return false;
    std::optional<bool>& is_content = row.page_namespace_is_content_historical;
    const std::optional<bool> before = is_content;
    ApplyNamespaces(row, {.uses_namespace_map = true}, staged_.namespaces);
    if (is_content != before && before && !UsesMap(row)) is_content = before;
    return is_content != before;
  }

  bool UsesMap(const model::Row& row) {
    const std::optional<model::RowSummary> summary = model::RowSummary::Of(row);
    if (!past_ || wiki_ != row.wiki_id) past_ = staged_.index.PastOf(wiki_ = *row.wiki_id);
    return summary && OriginOf(summary->key, summary->time, *past_).uses_namespace_map;
  }

  StagedRun& staged_;
  std::string wiki_;
  std::unique_ptr<model::WikiPast> past_;
};

void RepairNamespaces(StagedRun& staged, const model::NamespaceMap& before) {
  Wikis changed;
  for (const auto& [wiki, known] : staged.namespaces) {
    if (before.contains(wiki) ? before.at(wiki) != known : !known.empty()) changed.insert(wiki);
  }
  if (changed.empty()) return;
  const auto files =
      FilesThatMayHold(staged.rows.table(), staged.rows.Files(), changed, model::kSourceEvents);
  std::atomic<std::int64_t> repaired = 0;
  RunStage("Applying the namespace map", files, staged.runtime,
           [&](const auto& file) { repaired += NamespaceRepair(staged).Run(file); });
  staged.counts.patched += repaired;
  RepairPages(staged, changed);
}

}  // namespace

std::span<const std::string_view> NamespaceSurvey::Columns() {
  static constexpr auto kColumns = std::to_array<std::string_view>(
      {"source", "wiki_id", "event_timestamp", "page_namespace_historical",
       "page_namespace_is_content_historical"});
  return kColumns;
}

void NamespaceSurvey::AddRows(std::span<const model::Row> rows) {
  const std::scoped_lock lock(mutex_);
  for (const auto of_wiki : rows | std::views::chunk_by(model::SameWiki)) {
    Latest& latest = wikis_[std::string(of_wiki.front().wiki_id.value_or(""))];
    for (const model::Row& row : of_wiki) {
      const std::optional<bool> is_content = row.page_namespace_is_content_historical;
      if (row.source == model::kSourceEvents || !row.page_namespace_historical || !is_content) {
        continue;
      }
      const std::pair said(row.event_timestamp.value_or(kLongAgo), *is_content);
      auto& kept = latest.try_emplace(*row.page_namespace_historical, said).first->second;
      kept = std::max(kept, said);
    }
  }
}

model::NamespaceMap NamespaceSurvey::Result() const {
  model::NamespaceMap namespaces;
  for (const auto& [wiki, latest] : wikis_) {
    auto& known = namespaces[wiki];
    for (const auto& [number, said] : latest) known[number] = said.second;
  }
  return namespaces;
}

void UpdateNamespaces(StagedRun& staged, NamespaceNews news) {
  const model::NamespaceMap given = NamespacesFromJson(staged.base.Document(kNamespacesDocument));
  const std::string record = staged.base.Document(kBaselineNamespacesDocument);
  const model::NamespaceMap of_baselines =
      record.empty() ? SurveyBaselines(staged) : NamespacesFromJson(record);
  news.given.insert_range(given);
  news.of_baselines.insert_range(of_baselines);
  const bool has_new_map = news.given != given;
  const bool has_new_record = record.empty() || news.of_baselines != of_baselines;
  if (has_new_map) WriteDocument(staged.companion, kNamespacesDocument, ToJson(news.given));
  if (has_new_record) {
    WriteDocument(staged.companion, kBaselineNamespacesDocument, ToJson(news.of_baselines));
  }
  staged.namespaces = Combined(std::move(news.given), news.of_baselines);
  if (!has_new_map && !has_new_record) return;
  // With no record, the rows may be behind even the map that the table has.
  RepairNamespaces(staged, record.empty() ? model::NamespaceMap() : Combined(given, of_baselines));
}

}  // namespace mwhist::store
