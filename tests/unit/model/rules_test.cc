#include <gtest/gtest.h>

#include <random>

#include "model/derive.h"
#include "model/plan.h"
#include "model/reverts.h"
#include "model/row_codec.h"
#include "support/temp_dir.h"

namespace mwhist::model {
namespace {

constexpr Timestamp kNoon = Day(std::chrono::year(2026) / 3 / 1) + std::chrono::hours(12);

// Each letter is a revision's content, `?` unknown, and `=` a no-change revision after the last.
std::vector<Revision> HistoryOf(std::string_view contents) {
  std::vector<Revision> history;
  for (const char letter : contents) {
    const auto id = std::ssize(history) + 1;
    const ContentId content = letter == '=' ? history.back().content : letter == '?' ? 0 : letter;
    history.push_back({kNoon + std::chrono::seconds(id), id, id - 1, content});
  }
  return history;
}

// In the history's order.
std::vector<Verdict> VerdictsOn(const std::vector<Revision>& history, const SortSpace& space = {}) {
  RevertJudge judge(space);
  for (const Revision& revision : history) judge.Add(revision);
  std::vector<Verdict> verdicts;
  while (const std::optional<Verdict> verdict = judge.Next()) verdicts.push_back(*verdict);
  std::ranges::reverse(verdicts);
  return verdicts;
}

TEST(Origin, IsStoredInAFixedForm) {
  using namespace std::string_view_literals;
  const Key revision = Key::OfRevision(1);
  const Origin origin = {.delivered = FromMicros(3),
                         .id = EventId::Of("0a1b2c3d-0000-4000-8000-000000000000"),
                         .content_rank = 5};
  std::string stored;
  Encoder out(stored);
  origin.Encode(out);
  EXPECT_EQ(stored, "\xd0\xc0\x01\x1b\x0a\x05"sv);
  Decoder in(stored);
  EXPECT_EQ(Origin::Decode(in, revision, FromMicros(3)), origin);

  const std::string_view with_whole_id =
      "\x50\x06\x24"
      "0a1b2c3d-0000-4000-8000-000000000000\x05"sv;
  Decoder earlier(with_whole_id);
  EXPECT_EQ(Origin::Decode(earlier, revision), origin);
  Decoder of_page(with_whole_id);
  EXPECT_EQ(Origin::Decode(of_page, Key::OfDigest(1)).id, EventId());
}

TEST(Origin, TheLesserIdWinsWhetherOrNotItIsAUuid) {
  const std::array ids = {"",
                          "0",
                          "0fff0000-0000-4000-8000-000000000000",
                          "1",
                          "a0000000-0000-4000-8000-000000000000",
                          "id-1",
                          "id-2"};
  for (std::size_t first = 0; first < ids.size(); ++first) {
    for (std::size_t second = 0; second < ids.size(); ++second) {
      EXPECT_EQ(Outranks({.id = EventId::Of(ids.at(first))}, {.id = EventId::Of(ids.at(second))}),
                first < second);
    }
  }
}

TEST(Reverts, FollowTheMonthlyRule) {
  // For each revision: whether it is a revert, and the number of the one that reverted it.
  for (const auto& [contents, reverts, reverted_by] : {
           std::array<std::string, 3>{"ABA", "..r", ".3."},
           {"AB==", "....", "...."},
           {"A=BA", "...r", ".44."},
           {"ABABA", "..rrr", ".345."},
           {"ABACA", "..r.r", ".3.5."},
           {"ABCBA", "...rr", ".545."},
           {"A?A", "..r", ".3."},
           {"?B?", "...", "..."},
       }) {
    std::string found_reverts;
    std::string found_by;
    for (const Verdict& verdict : VerdictsOn(HistoryOf(contents))) {
      found_reverts += verdict.is_revert ? 'r' : '.';
      found_by += verdict.reverted_by ? static_cast<char>('0' + verdict.reverted_by->id) : '.';
    }
    EXPECT_EQ(found_reverts, reverts) << contents;
    EXPECT_EQ(found_by, reverted_by) << contents;
  }
}

TEST(Reverts, AgreeWithTheDefinitionOnRandomHistories) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): it must replay.
  const testing::TempDir folder;
  for (int round = 0; round < 500; ++round) {
    std::string contents = "A";
    const std::size_t letters = 4 + (round % 12);
    while (contents.size() < 48) contents += "?=ABCDEFGHIJKLM"[random() % letters];
    std::vector<Revision> history = HistoryOf(contents);
    for (Revision& revision : history) revision.from_snapshot = random() % 3 == 0;

    std::vector<std::size_t> base(history.size());
    std::vector<bool> is_revert(history.size());
    for (std::size_t i = 0; i < history.size(); ++i) {
      base[i] = i;
      for (std::size_t j = 0; j < i && history[i].content != kUnknownContent; ++j) {
        if (history[j].content != history[i].content) continue;
        base[i] = std::min(base[i], j);
        is_revert[i] = history[i].parent_id != history[j].id;
      }
    }
    const std::int64_t memory = round % 4 == 0 ? 500 : 100'000;
    const std::vector<Verdict> verdicts = VerdictsOn(history, {memory, folder.path()});
    for (std::size_t i = 0; i < history.size(); ++i) {
      std::optional<HistoryPosition> first;
      for (std::size_t r = history.size(); --r > i;) {
        const bool own_group = is_revert[i] && base[r] == base[i];
        const bool own_verdict = history[i].from_snapshot && history[r].from_snapshot;
        if (is_revert[r] && base[r] < i && !own_group && !own_verdict)
          first = history[r].position();
      }
      ASSERT_EQ(verdicts[i].is_revert, is_revert[i]) << contents << " at " << i;
      ASSERT_EQ(verdicts[i].reverted_by, first) << contents << " at " << i;
    }
  }
}

// The unpatched rows of one event.
class Derived : RowSink {
 public:
  explicit Derived(const decltype(Event::change)& change, const WikiSettings& wiki = {}) {
    Deriver().Derive({"enwiki", "id", kNoon, change}, wiki, *this);
  }

  std::vector<Row> rows;

 private:
  void Add(const CandidateRow& candidate) override {
    CandidateRow kept = candidate;
    kept.row = text_.Keep(candidate.row);
    rows.push_back(Apply({.candidate = &kept}, nullptr, {{"enwiki", {{0, true}}}}));
  }
  void Add(const LogEntry&) override {}

  Arena text_;
};

PageChange EditBy(const std::optional<User>& editor) {
  return {.time = kNoon,
          .page_id = 1,
          .page = {"Talk:A:B", 1},
          .revision = {.id = 2, .time = kNoon, .parent_id = 1, .sha1 = "abc", .editor = editor}};
}

TEST(Rows, TellBotsByNameThenGroup) {
  for (const auto& [name, groups, expected] : {
           std::array<std::string_view, 3>{"Abbot", "", "name\377"},
           {"BOT2x", "bot\377", "name\377group\377"},
           {"Botany bot", "", "name\377"},
           {"Botany", "bot\377", "group\377"},
           {"Botany", "robot\377", ""},
           {"Botä", "", "name\377"},
       }) {
    const Derived edit(EditBy(User{.id = 1, .name = name, .groups = TextList(groups)}));
    EXPECT_EQ(edit.rows.at(0).event_user_is_bot_by_historical, TextList(expected)) << name;
  }
}

TEST(Rows, KeepUnknownAnonymousAndEmptyApart) {
  const Derived hidden(EditBy(std::nullopt));
  EXPECT_EQ(hidden.rows.at(0).event_user_is_anonymous, std::nullopt);
  EXPECT_EQ(hidden.rows.at(0).event_user_is_bot_by_historical, std::nullopt);
  EXPECT_EQ(hidden.rows.at(0).event_user_is_cross_wiki, std::nullopt);

  const Derived imported(EditBy(User{.id = 0, .name = "de>Someone", .groups = TextList("*\377")}));
  EXPECT_EQ(imported.rows.at(0).event_user_id, std::nullopt);
  EXPECT_EQ(imported.rows.at(0).event_user_is_anonymous, true);
  EXPECT_EQ(imported.rows.at(0).event_user_is_permanent, false);
  EXPECT_EQ(imported.rows.at(0).event_user_is_cross_wiki, true);
  EXPECT_EQ(imported.rows.at(0).event_user_groups_historical, std::nullopt);

  const Derived account(
      EditBy(User{.id = 5, .central_id = 9, .groups = TextList("*\377user\377")}));
  const Row& row = account.rows.at(0);
  EXPECT_EQ(row.event_user_id, 5);
  EXPECT_EQ(row.event_user_central_id, 9);
  EXPECT_EQ(row.event_user_groups_historical, TextList());
  EXPECT_EQ(row.revision_tags, std::nullopt);
  EXPECT_EQ(row.revision_deleted_parts, std::nullopt);
  EXPECT_EQ(row.revision_is_identity_reverted, false);
  EXPECT_EQ(row.page_title_historical, "A:B");
  EXPECT_EQ(row.page_namespace_is_content_historical, std::nullopt);
}

TEST(Rows, TakeContentFromTheEventAndElseFromTheMap) {
  PageChange edit = EditBy(std::nullopt);
  edit.page.namespace_id = 0;
  EXPECT_EQ(Derived(edit).rows.at(0).page_namespace_is_content_historical, true);
  edit.page.namespace_is_content = false;
  EXPECT_EQ(Derived(edit).rows.at(0).page_namespace_is_content_historical, false);
}

TEST(Rows, OfAStewardsChangeBelongToTheUsersWiki) {
  const Derived change(UserChange{.kind = UserChange::Kind::kGroupsChange,
                                  .time = kNoon,
                                  .user = {.id = 3, .wiki = "dewiki"},
                                  .performer = User{.id = 3, .central_id = 8, .name = "Steward"}});
  const Row& row = change.rows.at(0);
  EXPECT_EQ(row.wiki_id, "dewiki");
  EXPECT_EQ(row.event_user_id, std::nullopt);
  EXPECT_EQ(row.event_user_central_id, 8);
  EXPECT_EQ(row.event_user_text_historical, "Steward");
  EXPECT_EQ(row.user_is_created_by_peer, std::nullopt);
}

TEST(Codec, KeepsEveryColumnAndRefusesACutRow) {
  Row row;
  std::int32_t next = -20;
  ForEachColumn([&]<typename T>(const Column<T>& column) {
    if constexpr (std::is_integral_v<T>) {
      row.*column.member = static_cast<T>(++next);
    } else if constexpr (std::is_same_v<T, Timestamp>) {
      row.*column.member = FromMicros(++next);
    } else if constexpr (std::is_same_v<T, ControlMap>) {
      row.*column.member = ControlMap{{std::nullopt, kNoon}};
    } else {
      row.*column.member = T(column.name);
    }
  });
  std::string bytes;
  EncodeRow(row, bytes);
  EXPECT_TRUE(DecodeRow(bytes) == row);
  EXPECT_THROW(DecodeRow(std::string_view(bytes).substr(0, bytes.size() - 1)), Error);
}

// The patch log of format 1 holds these bytes.
TEST(Codec, NamesColumnsByTheirStoredIds) {
  const Row row = {.source = "s", .revision_id = 1, .row_update_dt = FromMicros(2)};
  const std::string stored = "\x81\x80\x80\x80\x90\x80\x20\x01s\x02\x04";
  std::string bytes;
  EncodeRow(row, bytes);
  EXPECT_EQ(bytes, stored);
  EXPECT_TRUE(DecodeRow(stored) == row);
  EXPECT_EQ(RankOfContent(stored) >> 28, 64 - 3);
  // The id 701, which no release has given.
  EXPECT_THROW(DecodeRow(std::string(100, '\x80') + "\x01\x02"), Error);
}

TEST(Codec, CarriesOtherEnginesColumnsButNotIntoThePatchLog) {
  const Row row = {.wiki_id = "a",
                   .event_entity = kEntityRevision,
                   .event_timestamp = kNoon,
                   .revision_id = 1,
                   .other_columns = "theirs"};
  Arena text;
  const CandidateRow candidate = AsCandidate(row, {}, text);
  EXPECT_TRUE(DecodeRow(candidate.row) == row);
  Decoder logged(RunnerUp(candidate, text).payload);
  Row own = row;
  own.other_columns = {};
  EXPECT_TRUE(DecodeRow(CandidateRow::Decode(logged).row) == own);
}

}  // namespace
}  // namespace mwhist::model
