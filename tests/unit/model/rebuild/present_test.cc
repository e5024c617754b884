#include <gmock/gmock.h>

#include "model/rebuild/record_sorter.h"
#include "unit/model/rebuild/recorded_wiki.h"

namespace mwhist::model {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using namespace std::chrono_literals;

class RebuildPresent : public ::testing::Test {
 protected:
  using Flags = std::vector<std::string>;

  Rebuilt ReadAfter(std::chrono::seconds pause) const { return {wiki.Api(), wiki.now + pause}; }

  RecordedWiki wiki;
};

TEST_F(RebuildPresent, EachRowOfALivePageHasTheFlagOfItsNewestLiveRevision) {
  const std::int64_t first = wiki.Edit("A");
  const std::int64_t second = wiki.Edit("A");
  const std::int64_t third = wiki.Edit("A");
  wiki.Edit("A");
  wiki.Delete("A");
  wiki.Restore("A", {first, second, third});
  // Such a row waits for its parent's size, and comes by another way.
  wiki.At(third).parent_id = first;
  wiki.At(first).page_is_redirect = false;
  wiki.At(third).page_is_redirect = true;
  wiki.At(wiki.Edit("Gone")).page_is_redirect = true;
  wiki.Delete("Gone");
  wiki.At(wiki.Edit("Outdated")).page_is_redirect = true;
  wiki.Edit("Outdated");

  for (const auto since : {std::optional<Timestamp>(), std::optional(wiki.At(first).time)}) {
    const Rebuilt rebuilt(wiki.Api(), wiki.now, since);
    EXPECT_THAT(rebuilt.RedirectFlags(1), ElementsAre(true));
    EXPECT_THAT(rebuilt.RedirectFlags(2), ElementsAre(std::nullopt));
    EXPECT_THAT(rebuilt.RedirectFlags(3), ElementsAre(std::nullopt));
  }
}

TEST_F(RebuildPresent, BlocksAreTheFlagsOfTheLastEntryWhileItLasts) {
  const auto has_blocks = [](const char* flags) {
    return ElementsAre(EndsWith(fmt::format("blocks={}", flags)));
  };
  const std::int64_t user = wiki.Register("Vandal");
  EXPECT_THAT(ReadAfter(1s).Present(user), has_blocks(""));
  wiki.Block(user, "block", {}, Flags{"nocreate"});
  wiki.Block(user, "reblock", 2h, Flags{"noemail", "nousertalk"});
  wiki.Rename(user, "Renamed");
  EXPECT_THAT(ReadAfter(1h).Present(user), has_blocks("noemail,nousertalk"));
  EXPECT_THAT(ReadAfter(2h).Present(user), has_blocks(""));
  wiki.Block(user, "reblock", {}, std::nullopt);
  EXPECT_THAT(ReadAfter(1s).Present(user), has_blocks("?"));
  wiki.Block(user, "unblock");
  EXPECT_THAT(ReadAfter(1s).Present(user), has_blocks(""));
}

TEST_F(RebuildPresent, ListedGroupsCountWithNoEntryButNotOnceTheyHaveRunOut) {
  const std::int64_t user = wiki.Register("Helper");
  wiki.SetGroups(user, {{"flood"}, {"sysop", wiki.now + 2h}});
  wiki.database.users[user - 1].groups = {"*", "bot", "named", "sysop", "user"};
  EXPECT_THAT(ReadAfter(1h).Present(user),
              ElementsAre("Helper groups=bot,sysop bot=group blocks="));
  EXPECT_THAT(ReadAfter(3h).Present(user), ElementsAre("Helper groups=bot bot=group blocks="));
  EXPECT_THAT(Rebuilt(wiki.Dump(), wiki.now + 3h).Present(user),
              ElementsAre("Helper groups=flood bot= blocks="));
}

TEST_F(RebuildPresent, AnAccountIsCreatedWhenItsEntrySaysSo) {
  wiki.by = wiki.Register("Editor");
  const Timestamp logged = wiki.now;
  wiki.database.users[1].registered = logged - 1s;
  const Timestamp edited = wiki.At(wiki.Edit("A")).time;
  wiki.Edit("A");
  wiki.database.log.erase(wiki.database.log.begin());
  const Rebuilt rebuilt = ReadAfter(1s);
  EXPECT_THAT(rebuilt.PresentTimes(2), ElementsAre(Rebuilt::Times{logged - 1s, logged, edited}));
  EXPECT_THAT(rebuilt.PresentTimes(1),
              ElementsAre(Rebuilt::Times{wiki.database.users[0].registered}));
}

TEST_F(RebuildPresent, ADumpThatIsCutHasItsAccountsAsTheyWereThen) {
  wiki.by = wiki.Register("Old");
  const Timestamp registered = wiki.now;
  const Timestamp cut = wiki.now + wiki.step;
  wiki.Block(2, "block", {}, Flags{"nocreate"});
  wiki.SetGroups(2, {{"bot"}});
  wiki.Rename(2, "NewBot");
  wiki.Edit("A");
  const Rebuilt rebuilt(wiki.Dump(), cut);
  EXPECT_THAT(rebuilt.Present(2), ElementsAre("Old groups= bot= blocks="));
  EXPECT_THAT(rebuilt.PresentTimes(2), ElementsAre(Rebuilt::Times{registered, registered}));
  EXPECT_THAT(Rebuilt(wiki.Dump(), wiki.now).Present(2),
              ElementsAre("NewBot groups=bot bot=name,group blocks=nocreate"));
}

TEST_F(RebuildPresent, AWindowAndADumpWithNoLogSayNothingOfAccounts) {
  wiki.Edit("A");
  wiki.SetGroups(1, {{"bot"}});
  Records history = wiki.Dump();
  history.log.clear();
  for (const Rebuilt& rebuilt :
       {Rebuilt(history, wiki.now), Rebuilt(wiki.Api(), wiki.now, wiki.now)}) {
    EXPECT_THAT(rebuilt.Present(1), ElementsAre("? groups=? bot=? blocks=?"));
  }
}

TEST_F(RebuildPresent, RecordsThatWereStoredWithoutTheFlagsAreRead) {
  const auto without_last_byte = []<typename Record>(const Record& record) {
    std::string bytes;
    EncodeRecord(record, bytes);
    bytes.pop_back();
    return DecodeRecord<Record>(bytes);
  };
  const RevisionRecord revision = wiki.At(wiki.Edit("A"));
  EXPECT_EQ(without_last_byte(revision), revision);
  EXPECT_EQ(without_last_byte(wiki.database.log.back()), wiki.database.log.back());
}

}  // namespace
}  // namespace mwhist::model
