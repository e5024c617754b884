#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "reading.h"
#include "sources/events/event_parser.h"
#include "sources/events/record_framer.h"
#include "sources/limits.h"

namespace mwhist::sources::reading {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// Every value differs, so that two fields cannot be swapped unseen.
const std::string kMove =
    R"({"page_change_kind":"move","dt":"2026-03-01T10:00:01Z","wiki_id":"dewiki",)"
    R"("page":{"page_id":7,"page_title":"Talk:\u00c4\"","namespace_id":1,"namespace_is_content":false},)"
    R"("performer":{"user_text":"Mover","groups":["sysop","*"],"is_temp":false,"wiki_id":"metawiki",)"
    R"("user_id":11,"user_central_id":12,"edit_count":13,"registration_dt":"2020-01-01T00:00:00Z"},)"
    R"("revision":{"rev_id":5000000000,"rev_dt":"2026-03-01T10:00:00Z","is_minor_edit":true,)"
    R"("rev_sha1":"new","rev_size":21,"rev_parent_id":22,"is_content_visible":false,)"
    R"("editor":{"user_text":"~2026-1","groups":[],"is_temp":true,"user_id":31}},)"
    R"("created_redirect_page":{"page_id":8,"page_title":"Other","namespace_id":9},)"
    R"("prior_state":{"page":{"page_title":"Old","namespace_id":0},"revision":{"rev_id":41,)"
    R"("rev_size":42,"rev_sha1":"old","is_editor_visible":false,"editor":{"user_text":"::1"}}},)"
    R"("$schema":"/mediawiki/page/change/1.12.0","meta":{"stream":"mediawiki.page_change.v1",)"
    R"("id":"m","domain":"de.wikipedia.org","dt":"2026-03-01T10:00:02.5Z","key":{"page_id":99}}})";
const std::string kTags =
    R"({"$schema":"/mediawiki/revision/tags-change/1.0.0","meta":{"id":"t","dt":"2026-03-01T10:00:00Z"},)"
    R"("database":"enwiki","rev_id":5,"tags":["a b","c"],"prior_state":{"tags":["x"]}})";
const std::string kVisibility =
    R"({"$schema":"/mediawiki/revision/visibility-change/1.0.1","meta":{"dt":"2026-03-01T10:00:00Z"},)"
    R"("database":"enwiki","rev_id":6,"visibility":{"text":true,"user":true,"comment":false},)"
    R"("prior_state":{"visibility":{"text":false,"user":false,"comment":true}}})";
const std::string kGroups =
    R"({"wiki_id":"metawiki","user_change_kind":"groups_change","dt":"2026-03-01T10:00:00Z",)"
    R"("user":{"user_text":"Ann","groups":["bot"],"wiki_id":"enwiki","user_id":1},"is_autocreate":true,)"
    R"("performer":{"user_text":"Bo","user_id":2},"prior_state":{"user":{"groups":["*"]}},)"
    R"("$schema":"/development/mediawiki_user_change/1.3.0"})";

// One parser serves all, as in a run, so that what one record leaves behind would show.
std::string Mapped(const std::string& record) {
  static EventParser parser;
  const std::string padded = record + std::string(kRecordPadding, '}');
  ParsedRecord parsed = parser.Parse(std::string_view(padded).substr(0, record.size()), kNow, true);
  // So every test also shows that a kept event outlives its source.
  Arena text;
  if (parsed.verdict == Verdict::kEvent) parsed.event.KeepTextIn(text);
  parser.Parse(fmt::format(R"({{"x":"{:#<{}}"}})", "", record.size()), kNow);
  switch (parsed.verdict) {
    case Verdict::kEvent:
      return Show(parsed.event);
    case Verdict::kCanary:
      return "canary";
    case Verdict::kUnrelated:
      return "unrelated";
    default:
      return "reject: " + parsed.reason;
  }
}

struct Edit {
  const std::string& record;
  std::string from;
  std::string to;
  std::string expected;

  std::string Result() const { return Mapped(Replaced(record, from, to)); }
};

TEST(EventMapping, ReadsEveryFieldOfEachStream) {
  EXPECT_EQ(Mapped(kMove),
            "dewiki #m 2026-03-01T10:00:02.500Z move 2026-03-01T10:00:01Z page 7(Talk:Ä\" 1 false) "
            "by (Mover 11 12 metawiki [sysop,*] 2020-01-01T00:00:00Z 13 false) "
            "revision (5000000000 2026-03-01T10:00:00Z 22 21 new true (~2026-1 31 - - [] - - true) "
            "hides:T) prior (Old 0 -)(41 - - 42 old - (::1 - - - - - - false) hides:U)");
  EXPECT_EQ(Mapped(kTags), "enwiki #t 2026-03-01T10:00:00Z tags 5 [a b,c]");
  EXPECT_EQ(Mapped(kVisibility), "enwiki # 2026-03-01T10:00:00Z visibility 6 hides:C");
  EXPECT_EQ(Mapped(kGroups),
            "metawiki # 2026-03-01T10:00:00Z user groups 2026-03-01T10:00:00Z "
            "(Ann 1 - enwiki [bot] - - false) by (Bo 2 - - - - - false) prior [*] auto true");
}

TEST(EventMapping, OtherSpellingsGiveTheSameEvent) {
  const std::string nested =
      std::string(kMaxNesting - 1, '[') + "1" + std::string(kMaxNesting - 1, ']');
  const Edit edits[] = {
      {kMove, "$schema", "_schema"},
      {kMove, "$schema", "unknown"},
      {kTags, "$schema", "unknown"},
      {kVisibility, "$schema", "unknown"},
      {kGroups, "$schema", "unknown"},
      {kMove, "/mediawiki/page/change/1.12.0", "https://example.org/mediawiki/page/change/2.0.0"},
      {kMove, "/mediawiki/page/change/1.12.0", "/our/own/1.0.0"},
      {kMove, "mediawiki.page_change.v1", "renamed"},
      {kGroups, "/development/mediawiki_user_change/", "/mediawiki/account/"},
      {kMove, "\"rev_id\"", R"("rev\u005fid" )"},
      {kMove, "5000000000", "\"5000000000\""},
      {kMove, "5000000000", "5000000000.0"},
      {kMove, "5000000000", "5e9"},
      {kMove, "2026-03-01T10:00:02.5Z", "2026-03-01 11:30:02.500000000+01:30"},
      {kMove, R"("user_text":"::1")", R"("user_text":"::1","user_id":null,"groups":null)"},
      {kMove, "99", "123456789012345678901234567890"},
      {kTags, R"("rev_id")", R"("performer":7,"page":"x","rev_id")"},
      {kTags, R"("rev_id")", R"("deep":)" + nested + R"(,"rev_id")"},
  };
  for (const Edit& edit : edits) EXPECT_EQ(edit.Result(), Mapped(edit.record)) << edit.to;
}

TEST(EventMapping, AnEmptyUserIsUnknown) {
  for (const char* user : {"{}", "[]", "null", R"({"user_text":null,"user_id":null})"}) {
    EXPECT_THAT(Mapped(Replaced(kGroups, R"({"user_text":"Bo","user_id":2})", user)),
                HasSubstr(" by - prior"));
  }
}

TEST(EventMapping, PassesOverCanariesAndOtherStreams) {
  const std::string canary = Replaced(kMove, "de.wikipedia.org", "canary");
  const Edit edits[] = {
      {canary, R"("namespace_id":1)", R"("namespace_id":1351079888211148)", "canary"},
      {kMove, "mediawiki.page_change.v1", "mediawiki.page_content_change.v1", "unrelated"},
      {kMove, "page/change/", "page/prediction_classification_change/", "unrelated"},
      {kMove, R"("move")", R"("merge")", "unrelated"},
      {kGroups, "groups_change", "block", "unrelated"},
      {kTags, "tags-change", "create", "unrelated"},
  };
  for (const Edit& edit : edits) EXPECT_EQ(edit.Result(), edit.expected) << edit.to;
  for (const char* record : {"{}", R"({"user":"Ann","revision":{"old":1},"dt":5,"tags":["x"]})",
                             R"({"database":"enwiki","rev_id":5,"rev_len":9})"}) {
    EXPECT_EQ(Mapped(record), "unrelated") << record;
  }
}

TEST(EventMapping, ARejectNamesItsCause) {
  const std::string nested = std::string(kMaxNesting, '[') + "1" + std::string(kMaxNesting, ']');
  const Edit edits[] = {
      {kMove, R"("wiki_id":"dewiki")", R"("wiki_id":"")", "`wiki_id` is missing"},
      {kMove, "page_change_kind", "x", "`page_change_kind` is missing"},
      {kMove, R"("move")", R"("Move")", "`page_change_kind` must be one of create, edit,"},
      {kMove, R"("dt":"2026-03-01T10:00:01Z",)", "", "`dt` is missing"},
      {kMove, R"("page_id":7,)", "", "`page.page_id` is missing"},
      {kMove, "5000000000", "null", "`revision.rev_id` is missing"},
      {kMove, "rev_dt", "x", "`revision.rev_dt` is missing"},
      {kMove, "5000000000", "-1", "`revision.rev_id` must be a whole number from 0 to"},
      {kMove, "5000000000", "1.5", "`revision.rev_id` must be a whole number"},
      {kMove, "5000000000", "1e17", "`revision.rev_id` must be a whole number"},
      {kMove, "5000000000", R"("12x")", "`revision.rev_id` must be a whole number"},
      {kMove, "5000000000", "9223372036854775808", "`revision.rev_id` must be a whole number"},
      {kMove, "5000000000", "99999999999999999999999", "`revision.rev_id` must be a whole number"},
      {kMove, R"("namespace_id":0)", R"("namespace_id":4294967296)",
       "`prior_state.page.namespace_id`"},
      {kMove, R"("is_temp":true)", R"("is_temp":"no")",
       R"(`revision.editor.is_temp` must be true or false, not "no")"},
      {kMove, R"("Mover")", "{}", "`performer.user_text` must be text"},
      {kMove, R"({"user_text":"::1"})", "[1]", "`prior_state.revision.editor` must be an object"},
      {kMove, "2026-03-01T10:00:00Z", "1969-12-31T23:59:59Z",
       "`revision.rev_dt` must be in the years"},
      {kMove, "2026-03-01T10:00:01Z", "9999-12-31T23:30:00-01", "`dt` must be in the years"},
      {kMove, "2026-03-01T10:00:02.5Z", "yesterday", "`meta.dt` must be a time"},
      {kMove, "2026-03-01T10:00:02.5Z", "2026-12-02T00:00:01Z",
       "`meta.dt` is 2026-12-02T00:00:01Z, over"},
      {kGroups, "2026-03-01", "2027-03-01", "`dt` is 2027-03-01T10:00:00Z, over a day ahead"},
      {kGroups, R"("user":{"user_text")", R"("x":{"user_text")", "`user` is missing"},
      {kTags, "database", "x", "`database` is missing"},
      {kTags, R"("dt")", R"("x")", "`meta.dt` is missing"},
      {kTags, "rev_id", "x", "`rev_id` is missing"},
      {kTags, R"(["a b","c"])", "null", "`tags` is missing"},
      {kTags, R"("c")", "null", "`tags` must be a list of text"},
      {kVisibility, R"({"text":true,"user":true,"comment":false})", "{}",
       "`visibility` is missing"},
      {kTags, R"(["x"])", "[tru]", "not valid JSON"},
      {kTags, R"(["x"])", "NaN", "not valid JSON: NaN and Infinity"},
      {kTags, R"(["x"])", R"(["\"NaN", ])", "not valid JSON: a comma precedes"},
      {kTags, "]}}", "]", "not valid JSON: the record does not end"},
      {kTags, R"(["x"])", R"(["x"})", "not valid JSON"},
      {kTags, "]}}", "]}", "not valid JSON"},
      {kTags, "]}}", "]}} x", "not valid JSON"},
      {kTags, "a b", "a\xff", "not UTF-8"},
      {kTags, "a b", R"(\ud800)", "not valid JSON: a string has a bad escape"},
      {kTags, R"("rev_id")", R"("deep":)" + nested + R"(,"rev_id")", "nested over 64 deep"},
      {kTags, kTags, "[1]", "not a JSON object"},
  };
  for (const Edit& edit : edits) {
    EXPECT_THAT(edit.Result(), StartsWith("reject: " + edit.expected)) << edit.to;
  }
  EXPECT_THAT(Mapped(Replaced(kTags, "2026-03-01T10", "2026-12-02T00")), StartsWith("enwiki"));
}

TEST(EventMapping, ReadsTheWholeRecording) {
  const Reading reading({"data/recording/events"}, 2);
  EXPECT_THAT(reading.counts.events.values, ElementsAre(5008, 2921, 309, 218));
  EXPECT_EQ(reading.counts.rejects + reading.counts.unrelated + reading.counts.canaries, 0);
  EXPECT_THAT(reading.events,
              Contains("betawiki #d9894a48-7aa4-462f-8fbf-85a45ccce5a0 2026-01-06T12:15:51Z "
                       "visibility 176 hides:T"));
  EXPECT_THAT(reading.events,
              Contains(AllOf(StartsWith("betawiki #58d3c2a1-"),
                             HasSubstr("user rename 2026-01-06T15:05:11Z (Renamed user 1 5 5"))));
}

TEST(EventMapping, ReadsWikimediasEvents) {
  const std::string folder = "../shared/data/production/events";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << folder << " is absent";
  const Reading reading({folder});
  EXPECT_THAT(reading.counts.events.values, ElementsAre(19, 5, 0, 0));
  EXPECT_EQ(reading.counts.rejects + reading.counts.unrelated + reading.counts.canaries, 0);
  const std::vector<std::string> parts_of_each_event[] = {
      {"commonswiki", "2026-09-27T16:17:12.932Z create",
       "page 200412070(Category:Feb_15,_2023_maps_of_Oceania 14 false)",
       " 6679151 50971479 commonswiki [image-reviewer,*,user,autoconfirmed] 2017-07-07T21:21:05Z",
       "21:05Z 181866",
       "(1281056689 2026-09-27T16:17:12Z 0 56 ipaqwrpjvk7hljjb0kgo1zar7su4yyd false"},
      {"wikidatawiki", " edit ", "135135298(Q141580159 0 true)", "revision (2550088642 ",
       "(2550088606 2026-09-27T16:17:04Z 2550088530 1194 "},
      {"2026-09-27T16:17:22.151Z edit", "revision (2550088676 ", " 2550088642 2054 "},
      {"ptwiki", " move ", "page 6733701(", "revision (73067877 ", ")(73067875 "},
      {"frwiki", " delete ", "page 6998844(", "revision (239855368 "},
      {"enwiki", "2026-10-08T19:17:09.759Z tags 1379235192 [wikieditor]"},
      {"wikidatawiki", "tags 2555107400 [OAuth CID: 1776]"},
      {"tags 1379235231 [mw-rollback]"},
      {"tags 1379235224 [possible vandalism,wikieditor,mw-reverted]"},
      {"tags 1379235318 [mw-new-redirect]"},
      {"2024-10-07T19:33:46Z edit", "page 114491269(", "revision (934984984 ", ")(830021987 "},
      {"2024-10-07T20:44:58Z edit", "page 90146511(", "revision (935026237 ", ")(935026196 "},
      {"2024-10-04T15:09:55Z create", "page 330275(", "revision (686138 ", " 329 "},
      {"2024-10-04T15:16:26Z edit", "revision (686139 ", " 686138 755 "},
      {"2024-10-04T15:26:14Z delete", "revision (686140 ", " 686139 844 "},
      {"2024-10-04T15:32:58Z delete",
       "by - revision (686140 2024-10-04T15:20:41Z 686139 - - false - hides:TCU)"},
      {"2024-10-04T15:27:28Z undelete", "revision (686140 "},
      {"2024-10-04T15:37:46Z undelete", "revision (686140 "},
      {"2024-10-04T16:16:05Z visibility", "revision (686140 ", "hides:C) prior"},
      {"2024-10-08T07:35:59Z create", "page 330350(", "revision (686857 ", " 254 "},
      {"2024-09-30T22:33:43Z move", "page 49988679(", "revision (930818273 ", ")(930818220 "},
      {"2024-10-04T16:36:23Z create", "page 330276(", "revision (686143 "},
      {"2024-10-04T16:36:56Z edit", "page 728(", "revision (686147 ", " 686146 13018 "},
      {"2024-09-12T06:58:40Z move 2024-09-12T06:58:34Z page 77777155(Varvara_Prohorova 0 -)",
       "prior (Draft:Varvara_Prohorova 118 -)(1244038894 "},
  };
  for (const std::vector<std::string>& parts : parts_of_each_event) {
    const auto has_all = [&](const std::string& event) {
      return std::ranges::all_of(parts,
                                 [&](const std::string& part) { return event.contains(part); });
    };
    EXPECT_EQ(std::ranges::count_if(reading.events, has_all), 1) << fmt::format("{}", parts);
  }
}

}  // namespace
}  // namespace mwhist::sources::reading
