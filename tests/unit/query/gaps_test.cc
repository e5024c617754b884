#include "query/gaps.h"

#include <gmock/gmock.h>

#include "iceberg/catalog/sqlite_catalog.h"
#include "store/table/layout.h"
#include "store/table/row_files.h"
#include "support/temp_dir.h"

namespace mwhist::query {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr Day kBaselineEnd = std::chrono::year(2026) / 3 / 1;

model::Row Revision(std::string_view source, std::int64_t id, std::int64_t parent) {
  return {.source = source,
          .wiki_id = "w",
          .event_entity = "revision",
          .event_timestamp = kBaselineEnd + std::chrono::days(id < 20 ? -1 : 1),
          .revision_id = id,
          .revision_parent_id = parent};
}

store::HistoryTable TableOf(const testing::TempDir& folder, const std::vector<model::Row>& rows) {
  const Runtime runtime;
  auto table = iceberg::Table::OpenOrCreate(
      iceberg::MakeSqliteCatalog(folder / "catalog.db", "test", folder / "warehouse",
                                 io::MakeLocalStorage()),
      {"db", "history"}, store::HistoryDefinition(), runtime);
  store::PendingSnapshot pending(table, std::nullopt, runtime);
  store::RowWriter writer(pending, /*sorted=*/false);
  writer.Write(rows);
  writer.Close();
  iceberg::Transaction transaction(table, runtime);
  transaction.SetBranch("main", transaction.AddSnapshot(pending.Change()));
  EXPECT_EQ(transaction.Commit({&pending.uncommitted()}), iceberg::CommitOutcome::kDone);
  return {.rows = table, .ledger = {.wikis = {{"w", kBaselineEnd}}}};
}

TEST(Gaps, MissingRevisionsComeInPiecesAndOldIdsSkipNothing) {
  const testing::TempDir folder;
  const store::HistoryTable table = TableOf(
      folder, {Revision("snapshot", 1, 0), Revision("snapshot", 18, 1), Revision("events", 5, 1),
               Revision("events", 23, 18), Revision("events", 24, 7), Revision("events", 26, 25),
               Revision("events", 27, 5)});
  const auto missing = [&](std::int64_t after_id, std::size_t most) {
    return MissingRevisions(table, "w", after_id, most, Runtime());
  };
  const MissingIds all = missing(0, 100);
  EXPECT_THAT(all.ids, ElementsAre(7, 19, 20, 21, 22, 25));
  EXPECT_EQ(all.looked_until, 27);

  const MissingIds first = missing(0, 3);
  EXPECT_THAT(first.ids, ElementsAre(19, 20, 21));
  EXPECT_THAT(missing(first.looked_until, 100).ids, ElementsAre(7, 22, 25));

  const MissingIds none = missing(27, 100);
  EXPECT_THAT(none.ids, IsEmpty());
  EXPECT_EQ(none.looked_until, 27);
  EXPECT_EQ(CountGaps(table, {"w"}, Runtime()).at("w"),
            (store::Gaps{.parents = 2, .revision_ids = 5}));
}

}  // namespace
}  // namespace mwhist::query
