#include <gmock/gmock.h>

#include "unit/model/rebuild/recorded_wiki.h"

namespace mwhist::model {
namespace {

using ::testing::ElementsAre;
using namespace std::chrono_literals;

class RebuildUsers : public ::testing::Test {
 protected:
  // The type, name and groups of each of a user's rows.
  static std::vector<std::string> RowsOf(const Rebuilt& rebuilt, std::int64_t user) {
    std::vector<std::string> lines;
    for (const Row& row : rebuilt.Rows(kEntityUser)) {
      if (row.user_id != user) continue;
      lines.push_back(fmt::format("{} {}", *row.event_type, *row.user_text_historical));
      for (const auto group : *row.user_groups_historical) lines.back().append(" ").append(group);
    }
    return lines;
  }

  RecordedWiki wiki;
};

TEST_F(RebuildUsers, NamesAndGroupsAreThoseOfTheTime) {
  wiki.by = wiki.Register("Old");
  wiki.Edit("A");
  wiki.SetGroups(2, {{"bot"}});
  wiki.Rename(2, "NewBot");
  wiki.Edit("A");
  wiki.Register("Old");
  for (const Records& records : {wiki.Api(), wiki.Dump()}) {
    const Rebuilt rebuilt(records, wiki.now);
    EXPECT_THAT(RowsOf(rebuilt, 2),
                ElementsAre("create Old", "altergroups Old bot", "rename NewBot bot"));
    EXPECT_THAT(RowsOf(rebuilt, 3), ElementsAre("create Old"));
    EXPECT_EQ(rebuilt.Revision(1).event_user_text_historical, "Old");
    EXPECT_EQ(rebuilt.Revision(1).event_user_groups_historical, TextList());
    EXPECT_EQ(rebuilt.Revision(2).event_user_is_bot_by_historical, TextList("name\377group\377"));
    EXPECT_EQ(rebuilt.Revision(2).event_user_registration_timestamp,
              wiki.database.users[1].registered);
  }
}

TEST_F(RebuildUsers, RecordsReadBeforeARenameGiveTheSameRows) {
  wiki.by = wiki.Register("Old");
  wiki.Edit("A");
  wiki.SetGroups(2, {{"sysop"}});
  Records stale = wiki.Api();
  wiki.by = 1;
  wiki.Rename(2, "New");
  stale.log.push_back(wiki.database.log.back());
  stale.users = wiki.database.users;
  EXPECT_EQ(Rebuilt(stale, wiki.now).encoded(), wiki.FromApi().encoded());
}

TEST_F(RebuildUsers, RightsOfTheFirstSecondCountFromTheirPlaceInIt) {
  wiki.step = 0s;
  wiki.by = wiki.Register("Quick");
  wiki.Edit("A");
  wiki.SetGroups(2, {{"sysop"}});
  wiki.Edit("A");
  const Rebuilt rebuilt = wiki.FromApi();
  EXPECT_THAT(RowsOf(rebuilt, 2), ElementsAre("create Quick", "altergroups Quick sysop"));
  EXPECT_EQ(rebuilt.Revision(1).event_user_groups_historical, TextList());
  EXPECT_EQ(rebuilt.Revision(2).event_user_groups_historical, TextList("sysop\377"));
}

TEST_F(RebuildUsers, UnloggedGroupsCountAndMembershipsRunOut) {
  wiki.database.users[0].groups.emplace_back("sysop");
  wiki.Edit("A");
  EXPECT_EQ(wiki.FromApi().Revision(1).event_user_groups_historical, TextList("sysop\377"));
  wiki.SetGroups(1, {{"bot", wiki.now + 3min}});
  wiki.Edit("A");
  wiki.Edit("A");
  const Rebuilt rebuilt = wiki.FromApi();
  EXPECT_EQ(rebuilt.Revision(1).event_user_groups_historical, TextList("sysop\377"));
  EXPECT_EQ(rebuilt.Revision(2).event_user_groups_historical, TextList("bot\377"));
  EXPECT_EQ(rebuilt.Revision(3).event_user_groups_historical, TextList());
}

TEST_F(RebuildUsers, OnlyABlockThatRanOutHasARowForThat) {
  wiki.Register("Vandal");
  wiki.Block(2, "block", 1h);
  wiki.Block(2, "unblock");
  wiki.Block(2, "block", 2h);
  EXPECT_EQ(wiki.FromApi().Rows(kEntityUser, "alterblocks").size(), 3);
  const Rebuilt later(wiki.Api(), wiki.now + 3h);
  const std::vector<Row> rows = later.Rows(kEntityUser, "alterblocks");
  ASSERT_EQ(rows.size(), 4);
  EXPECT_EQ(rows.back().event_timestamp, wiki.now + 2h);
  EXPECT_FALSE(rows.back().event_user_is_anonymous.has_value());
}

TEST_F(RebuildUsers, AHiddenAccountHasNoRowsAndActsInNoEntry) {
  wiki.Edit("A");
  wiki.by = wiki.Register("Libel");
  wiki.Delete("A");
  wiki.SetGroups(2, {{"bot"}});
  wiki.database.users.pop_back();
  const Rebuilt rebuilt = wiki.FromApi();
  EXPECT_THAT(RowsOf(rebuilt, 2), ElementsAre());
  EXPECT_FALSE(rebuilt.Rows(kEntityPage, "delete").at(0).event_user_text_historical);
}

TEST_F(RebuildUsers, AnAccountOlderThanTheRecordsBeginsWithItsFirstEdit) {
  wiki.Edit("A");
  wiki.Import("B", std::chrono::days(1));
  wiki.database.log.clear();
  wiki.database.users[0].registered.reset();
  const Rebuilt rebuilt = wiki.FromApi();
  EXPECT_EQ(rebuilt.Rows(kEntityUser, "create").at(0).event_timestamp, wiki.now);
  EXPECT_EQ(rebuilt.Rows(kEntityUser, "create").at(0).user_is_created_by_self, false);
  EXPECT_EQ(rebuilt.Revision(2).event_user_is_cross_wiki, true);
}

}  // namespace
}  // namespace mwhist::model
