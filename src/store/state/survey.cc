#include "store/state/survey.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include "base/arrow_status.h"
#include "base/parallel.h"
#include "columnar/row_batch.h"
#include "model/state_rules.h"
#include "store/table/memory_shares.h"

namespace mwhist::store {

using model::PageRow;
using model::UserRow;

StateSurvey::StateSurvey(Timestamp end, const Runtime& runtime)
    : end_(end),
      runtime_(runtime),
      pages_(MemoryShares(runtime).sightings, model::MergeInBaseline, /*skips_copies=*/true),
      users_(MemoryShares(runtime).sightings, model::Merge, /*skips_copies=*/false) {}

// Two sorters, the digests, and the sightings of the batches in hand.
std::int64_t StateSurvey::MemoryBytes(const Runtime& runtime) {
  return 4 * MemoryShares(runtime).sightings.memory_bytes;
}

std::span<const std::string_view> StateSurvey::Columns() {
  static constexpr auto kColumns =
      std::to_array<std::string_view>({"source",
                                       "wiki_id",
                                       "event_entity",
                                       "event_type",
                                       "event_timestamp",
                                       "event_user_id",
                                       "event_user_central_id",
                                       "event_user_text_historical",
                                       "event_user_is_bot_by_historical",
                                       "event_user_is_temporary",
                                       "event_user_registration_timestamp",
                                       "event_user_revision_count",
                                       "event_user_groups_historical",
                                       "user_id",
                                       "user_central_id",
                                       "user_text_historical",
                                       "user_is_temporary",
                                       "user_groups_historical",
                                       "user_is_bot_by_historical",
                                       "user_is_created_by_self",
                                       "user_is_created_by_system",
                                       "user_is_created_by_peer",
                                       "page_id",
                                       "page_title_historical",
                                       "page_namespace_historical",
                                       "page_namespace_is_content_historical",
                                       "page_is_deleted",
                                       "revision_id",
                                       "revision_parent_id",
                                       "revision_deleted_parts",
                                       "revision_is_deleted_by_page_deletion",
                                       "event_meta_id",
                                       "control_map"});
  return kColumns;
}

void StateSurvey::AddRows(std::span<const model::Row> rows,
                          std::span<const model::PresentDay> present) {
  const model::PresentDay unknown;
  std::vector<PageRow> pages;
  std::vector<UserRow> users;
  pages.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const model::PresentDay& now = present.empty() ? unknown : present[i];
    if (const auto page = PageShownBy(rows[i], now, end_)) pages.push_back(*page);
    if (const auto user = UserShownBy(rows[i], now, end_)) users.push_back(*user);
  }
  pages_.Add(pages);
  users_.Add(users);
}

void StateSurvey::AddRows(const arrow::RecordBatch& rows, const arrow::RecordBatch& present) {
  std::vector<int> columns;
  for (const std::string_view name : Columns()) {
    columns.push_back(rows.schema()->GetFieldIndex(std::string(name)));
  }
  std::int64_t first = 0;
  columnar::VisitRows(*Unwrap(rows.SelectColumns(columns)), [&](std::span<const model::Row> some) {
    Arena text;
    AddRows(some,
            columnar::RecordsOf<model::PresentDay>(*present.Slice(first, std::ssize(some)), text));
    first += std::ssize(some);
  });
}

void StateSurvey::Take(const StateVisitor<PageRow>& visit) {
  for (auto some = pages_.Take(); !some.merged.empty(); some = pages_.Take()) visit(some.merged);
}

void StateSurvey::Take(const StateVisitor<UserRow>& visit) {
  for (auto some = users_.Take(); !some.merged.empty(); some = users_.Take()) {
    for (UserRow& user : some.merged) ConcludeBaseline(user);
    visit(some.merged);
  }
}

PerState<std::vector<iceberg::DataFilePtr>> StateSurvey::Write(
    const PerState<const iceberg::Table*>& tables, const PerState<io::UncommittedFiles*>& owners,
    const model::NamespaceMap& namespaces) {
  runtime_.reporter->Stage("Writing pages and users", 0);
  const auto give_pages = [&](const StateVisitor<PageRow>& write) {
    Take([&](std::span<PageRow> pages) {
      ApplyNamespaces(pages, namespaces);
      write(pages);
    });
  };
  const auto give_users = [&](const StateVisitor<UserRow>& write) { Take(write); };
  PerState<std::vector<iceberg::DataFilePtr>> files;
  ParallelFor(MemoryShares(runtime_).workers, files.size(), [&](std::size_t kind) {
    if (tables.at(kind) == nullptr) return;
    files.at(kind) = kind == kPages
                         ? WriteState<PageRow>(*tables[kPages], true, runtime_, give_pages)
                         : WriteState<UserRow>(*tables[kUsers], true, runtime_, give_users);
    for (const iceberg::DataFilePtr& file : files.at(kind)) owners.at(kind)->Add(file->path);
  });
  return files;
}

}  // namespace mwhist::store
