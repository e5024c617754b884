#include <gmock/gmock.h>

#include "unit/model/rebuild/recorded_wiki.h"

namespace mwhist::model {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;
using namespace std::chrono_literals;

class RebuildPages : public ::testing::Test {
 protected:
  // The page of each revision, in order of id, with 0 for NULL.
  std::vector<std::int64_t> PageIds(const Records& records) const {
    const Rebuilt rebuilt(records, wiki.now);
    std::vector<std::int64_t> ids;
    ids.reserve(records.revisions.size());
    for (const auto& revision : records.revisions) {
      ids.push_back(rebuilt.Revision(revision.id).page_id.value_or(0));
    }
    return ids;
  }

  void HideLastEntry() {
    LogRecord& entry = wiki.database.log.back();
    entry = {entry.id, entry.time, entry.type, entry.action};
  }

  RecordedWiki wiki;
};

TEST_F(RebuildPages, RevisionsHaveDiffsCountsAndReverts) {
  wiki.Edit("A", "good");
  wiki.Edit("A", "vandalised");
  wiki.Edit("A", "good");
  wiki.Move("A", "B");
  const Rebuilt rebuilt = wiki.FromApi();
  EXPECT_EQ(rebuilt.Revision(1).revision_parent_id, 0);
  EXPECT_EQ(rebuilt.Revision(1).revision_text_bytes_diff, 4);
  EXPECT_EQ(rebuilt.Revision(1).revision_deleted_parts, TextList());
  EXPECT_EQ(rebuilt.Revision(2).revision_first_identity_reverting_revision_id, 3);
  EXPECT_EQ(rebuilt.Revision(2).revision_seconds_to_identity_revert, 60);
  EXPECT_EQ(rebuilt.Revision(3).revision_text_bytes_diff, -6);
  EXPECT_EQ(rebuilt.Revision(3).revision_is_identity_revert, true);
  EXPECT_EQ(rebuilt.Revision(4).revision_is_identity_revert, false);
  EXPECT_EQ(rebuilt.Revision(5).event_user_revision_count, 5);
}

TEST_F(RebuildPages, ADiffFindsItsParentOnAnotherPage) {
  wiki.Edit("A", "one");
  wiki.Edit("A", "longer");
  wiki.Edit("B");
  wiki.Merge("A", "B", 1);
  const Rebuilt rebuilt = wiki.FromApi();
  EXPECT_EQ(rebuilt.Revision(2).revision_text_bytes_diff, 3);
  EXPECT_THAT(rebuilt.PageRows(), Contains("merge 1 A"));
}

TEST_F(RebuildPages, MovesWithinOneSecondKeepTheirOrder) {
  wiki.step = 0s;
  wiki.Edit("A");
  wiki.Move("A", "Saga:_B", false);
  wiki.Edit("Saga:_B");
  wiki.Move("Saga:_B", "A", false);
  for (const Records& records : {wiki.Api(), wiki.Api(false), wiki.Dump()}) {
    const Rebuilt rebuilt(records, wiki.now);
    std::vector<std::string_view> titles;
    for (int id = 1; id <= 4; ++id) titles.push_back(*rebuilt.Revision(id).page_title_historical);
    EXPECT_THAT(titles, ElementsAre("A", "Saga:_B", "Saga:_B", "A"));
    EXPECT_THAT(rebuilt.PageRows(), UnorderedElementsAre("create 1 A", "create-page 1 A",
                                                         "move 1 Saga:_B", "move 1 A"));
  }
}

TEST_F(RebuildPages, EachPageOfATitleHasItsOwnCreationAndFate) {
  wiki.Edit("A");
  wiki.Delete("A");
  wiki.Edit("A");
  const Rebuilt rebuilt = wiki.FromApi();
  const std::vector<Row> created = rebuilt.Rows(kEntityPage, "create");
  ASSERT_EQ(created.size(), 2);
  EXPECT_EQ(created[0].page_is_deleted, true);
  EXPECT_EQ(created[1].page_is_deleted, false);
  EXPECT_EQ(created[1].event_timestamp, wiki.now);
}

TEST_F(RebuildPages, ARestorationTakesOldRevisionsToTheNewPage) {
  wiki.Edit("A", "same");
  wiki.Edit("A");
  wiki.Delete("A");
  wiki.Edit("A", "same");
  wiki.Delete("A");
  EXPECT_THAT(PageIds(wiki.Api()), ElementsAre(1, 1, 2));
  wiki.Restore("A");
  wiki.Delete("A");
  EXPECT_THAT(PageIds(wiki.Api()), ElementsAre(2, 2, 2));
  EXPECT_EQ(wiki.FromApi().Revision(2).revision_first_identity_reverting_revision_id, 3);
}

TEST_F(RebuildPages, APartialRestorationIsToldByItsCountOrLeftInDoubt) {
  wiki.Edit("A");
  wiki.Edit("A");
  wiki.Delete("A");
  wiki.Edit("A");
  wiki.Delete("A");
  wiki.Restore("A", {3});
  wiki.Delete("A");
  EXPECT_THAT(PageIds(wiki.Api()), ElementsAre(1, 1, 2));

  wiki.Restore("A", {1, 3});
  const Timestamp seen = wiki.now + 1s;
  wiki.Delete("A");
  Records records = wiki.Api();
  EXPECT_THAT(PageIds(records), ElementsAre(0, 0, 2));
  records.revisions[0].page_id = 2;
  records.revisions[0].seen_on_page = seen;
  EXPECT_THAT(PageIds(records), ElementsAre(2, 1, 2));
}

TEST_F(RebuildPages, AHintGivesWayToALaterRestoration) {
  wiki.Edit("A");
  const Timestamp seen = wiki.now;
  wiki.Delete("A");
  wiki.Edit("A");
  wiki.Restore("A");
  wiki.Delete("A");
  Records records = wiki.Api();
  records.revisions[0].page_id = 1;
  records.revisions[0].seen_on_page = seen;
  EXPECT_THAT(PageIds(records), ElementsAre(2, 2));
}

TEST_F(RebuildPages, ImportsAndHiddenMovesAreFollowed) {
  wiki.Edit("A");
  wiki.Import("A", std::chrono::days(9));
  wiki.Move("A", "B");
  wiki.Move("B", "C");
  HideLastEntry();
  wiki.Edit("C");
  for (const auto* title : {"A", "B", "C"}) wiki.Delete(title);
  EXPECT_THAT(PageIds(wiki.Api()), ElementsAre(1, 1, 1, 2, 1, 3, 1));
}

TEST_F(RebuildPages, ASuppressedRedirectHasTheIdThatIsLeftOver) {
  wiki.Edit("A");
  wiki.Move("A", "B");
  wiki.Edit("C");
  wiki.Suppress("A");
  Records records = wiki.Api();
  EXPECT_THAT(PageIds(records), ElementsAre(1, 1, 2, 3));
  records.revisions.back().page_id = records.log.back().page_id = 4;
  EXPECT_THAT(PageIds(records), ElementsAre(1, 1, 0, 4));
}

TEST_F(RebuildPages, NoRowHasTheTitleOrTheAuthorOfASuppressedPage) {
  wiki.Edit("Secret");
  wiki.Move("Secret", "Private", false);
  wiki.Suppress("Private");
  for (const Records& records : {wiki.Api(), wiki.Api(false)}) {
    const Rebuilt rebuilt(records, wiki.now);
    EXPECT_THAT(rebuilt.PageRows(),
                UnorderedElementsAre("create 1 ?", "create-page 1 ?", "move 1 ?"));
    for (const Row& row : rebuilt.Rows(kEntityPage)) EXPECT_FALSE(row.event_user_id);
    for (const Row& row : rebuilt.Rows(kEntityRevision)) EXPECT_FALSE(row.page_title_historical);
  }
  EXPECT_THAT(Rebuilt(wiki.Dump(), wiki.now).PageRows(),
              UnorderedElementsAre("create ? ?", "create-page ? ?", "move ? ?"));
}

TEST_F(RebuildPages, HiddenPartsAreLeftOutWhateverTheRecordHas) {
  wiki.Edit("A", "same");
  wiki.Edit("A");
  wiki.Edit("A", "same");
  wiki.At(1).hidden = {.text = true, .user = true};
  const Rebuilt rebuilt = wiki.FromApi();
  const Row first = rebuilt.Revision(1);
  EXPECT_FALSE(first.revision_text_bytes || first.revision_text_sha1 || first.event_user_id);
  EXPECT_FALSE(first.revision_text_bytes_diff || rebuilt.Revision(2).revision_text_bytes_diff);
  EXPECT_EQ(rebuilt.Revision(2).event_user_revision_count, 1);
  EXPECT_EQ(rebuilt.Revision(3).revision_is_identity_revert, false);
  for (const Row& row : rebuilt.Rows(kEntityPage)) EXPECT_FALSE(row.event_user_text_historical);
}

TEST_F(RebuildPages, InADumpOnlyARestorationNamesTheDeletedPage) {
  wiki.Edit("A");
  wiki.Delete("A");
  wiki.Edit("A");
  wiki.Delete("A");
  wiki.Restore("A", {2});
  EXPECT_THAT(Rebuilt(wiki.Dump(), wiki.now).PageRows(),
              UnorderedElementsAre("create ? A", "create-page ? A", "delete ? A", "create 2 A",
                                   "create-page 2 A", "delete 2 A", "restore 2 A"));
}

TEST_F(RebuildPages, InADumpADeletionIsNotGivenToANewerPage) {
  wiki.Edit("A");
  wiki.Delete("A");
  wiki.Edit("A");
  wiki.Restore("A");
  Records records = wiki.Dump();
  std::erase_if(records.log, [](const LogRecord& entry) { return entry.type == "create"; });
  EXPECT_THAT(Rebuilt(records, wiki.now).PageRows(),
              ElementsAre("create 2 A", "delete ? A", "restore 2 A"));
}

TEST_F(RebuildPages, AnOldDumpGetsParentsFromItsOrderAndTagsFromItsLog) {
  wiki.Edit("A", "one");
  wiki.Edit("A", "longer");
  Records records = wiki.Dump();
  for (RevisionRecord& revision : records.revisions) revision.parent_id.reset();
  records.log = {
      {.id = 1, .time = wiki.now, .type = "tag", .revision_id = 2, .tags_added = {"a", "b"}},
      {.id = 2, .time = wiki.now, .type = "tag", .revision_id = 2, .tags_removed = {"a"}}};
  const Rebuilt rebuilt(records, wiki.now);
  EXPECT_EQ(rebuilt.Revision(1).revision_parent_id, 0);
  EXPECT_EQ(rebuilt.Revision(2).revision_parent_id, 1);
  EXPECT_EQ(rebuilt.Revision(2).revision_text_bytes_diff, 3);
  EXPECT_EQ(rebuilt.Revision(2).revision_tags, TextList("b\377"));
}

}  // namespace
}  // namespace mwhist::model
