#include "store/run/patch_queue.h"

#include <gtest/gtest.h>

#include "support/temp_dir.h"

namespace mwhist::store {
namespace {

constexpr Timestamp kJanuary = Day(std::chrono::year(2026) / 1 / 5);
constexpr Timestamp kFebruary = Day(std::chrono::year(2026) / 2 / 5);

model::Change PatchTo(std::int64_t revision, model::Place place, model::RowPatch patch = {}) {
  return {.key = model::Key::OfRevision(revision), .stored = place, .patch = patch};
}

TEST(PatchQueue, GivesRowsByMonthAndThenInTheTablesOrder) {
  const testing::TempDir folder;
  PatchQueue queue({100, folder.path()});
  queue.Add(0, PatchTo(5, {1, kFebruary}));
  queue.Add(1, PatchTo(4, {1, kJanuary}));
  queue.Add(0, PatchTo(3, {2, kJanuary}));
  queue.Add(0, PatchTo(2, {1, kJanuary + std::chrono::days(1)}));
  queue.Add(0, PatchTo(1, {std::nullopt, kJanuary}));
  Arena text;
  for (std::int64_t revision = 1; revision <= 5; ++revision) {
    const auto [wiki, change] = queue.Take(text);
    EXPECT_EQ(change.key.low, revision);
    EXPECT_EQ(wiki, revision == 4 ? 1 : 0);
    EXPECT_EQ(change.stored->page_id.has_value(), revision != 1);
  }
  EXPECT_TRUE(queue.empty());
}

TEST(PatchQueue, MergesARowsPatchesInTheOrderThatTheyCame) {
  const testing::TempDir folder;
  PatchQueue queue({100, folder.path()});
  const auto add = [&](const model::RowPatch& patch) {
    queue.Add(0, PatchTo(1, {1, kJanuary}, patch));
  };
  add({.tags = {{kJanuary, model::TextList("old\377")}}, .deletion = {{kFebruary, true, true}}});
  add({.shown_hidden = {{kJanuary, {.user = true}}}});
  add({.tags = {{kFebruary, model::TextList("new\377")}}});
  add({.visibility = {{kFebruary, {.text = true}}}});

  Arena text;
  model::Row row{.source = model::kSourceSnapshot};
  ApplyPatch(row, queue.Take(text).change.patch);
  EXPECT_TRUE(queue.empty());
  EXPECT_EQ(row.revision_tags, model::TextList("new\377"));
  EXPECT_EQ(row.revision_deleted_parts, model::TextList("text\377"));
  EXPECT_EQ(row.page_is_deleted, true);
}

}  // namespace
}  // namespace mwhist::store
