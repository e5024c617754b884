#include "sources/wiki/answer.h"

#include <gmock/gmock.h>

#include "sources/sha1.h"
#include "sources/wiki/modules.h"
#include "sources/wiki/reply.h"
#include "sources/wiki/site.h"

namespace mwhist::sources::api {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::ThrowsMessage;

// It lasts until the next call.
Json Parsed(const std::string& text) {
  static simdjson::dom::parser parser;
  return parser.parse(text);
}

ApiAnswer AnswerWith(std::string_view modules, const WikiSite& site = {}) {
  return ReadAnswer(Parsed(fmt::format(
                        R"({{"curtimestamp": "2026-03-01T00:00:00Z", "query": {{{}}}}})", modules)),
                    site);
}

model::RevisionRecord RevisionWith(std::string_view module, std::string_view members,
                                   const WikiSite& site = {}) {
  return AnswerWith(fmt::format(R"("{}": [{{"pageid": 9, "ns": 2, "title": "Benutzerin:A b:c",
      "revisions": [{{"revid": 5, "parentid": 4, "timestamp": "2026-01-01T00:00:00Z", "user": "Zoë",
        "userid": 3, "size": 1, "sha1": "356a192b7913b04c54574d18c28d46e6395428ab" {}}}]}}])",
                                module, members),
                    site)
      .revisions.at(0);
}

std::optional<model::LogRecord> EntryWith(std::string_view type, std::string_view action,
                                          std::string_view parameters,
                                          std::string_view members = "") {
  return ReadLogEntry(Parsed(fmt::format(
      R"({{"logid": 1, "timestamp": "2026-01-01T00:00:00Z", "type": "{}", "action": "{}", "ns": 2,
          "title": "User:Old name", "pageid": 8, "logpage": 7, "user": "Admin", "userid": 1,
          "params": {} {}}})",
      type, action, parameters, members)));
}

TEST(WikiAnswer, HashesAreInBase36) {
  // Of the empty text, and the greatest.
  EXPECT_EQ(Sha1InBase36("da39a3ee5e6b4b0d3255bfef95601890afd80709"),
            "phoiac9h4m842xq45sp7s6u21eteeq1");
  EXPECT_EQ(Sha1InBase36(std::string(40, 'F')), "twj4yidkw7a8pn4g709kzmfoaol3x8f");
  EXPECT_EQ(Sha1InBase36(std::string(38, '0') + "24"), std::string(29, '0') + "10");
  EXPECT_EQ(Sha1InBase36(std::string(39, '0') + "g"), std::nullopt);
  EXPECT_EQ(Sha1InBase36("da39"), std::nullopt);
}

TEST(WikiAnswer, ARevisionHasItsPageUnlessItIsDeleted) {
  const model::RevisionRecord live = RevisionWith("allrevisions", R"(, "tags": ["b", "a"])");
  EXPECT_EQ(live.title, (model::Title{2, "A_b:c"}));
  EXPECT_EQ(live.page_id, 9);
  EXPECT_EQ(live.sha1, "68m9lfln2dgvzieyrm8vqqf8ha8550r");
  EXPECT_EQ(live.actor, (model::Actor{3, "Zoë"}));
  EXPECT_THAT(live.tags, ElementsAre("a", "b"));
  const model::RevisionRecord deleted = RevisionWith("alldeletedrevisions", "");
  EXPECT_TRUE(deleted.is_deleted);
  EXPECT_EQ(deleted.page_id, 0);
}

TEST(WikiAnswer, FlagsBlankWhatAPrivilegedLoginIsShown) {
  constexpr std::string_view kFlags =
      R"(, "sha1hidden": true, "userhidden": true, "suppressed": true)";
  const model::RevisionRecord revision = RevisionWith("allrevisions", kFlags);
  EXPECT_EQ(revision.hidden, (model::Hidden{.text = true, .user = true}));
  EXPECT_FALSE(revision.actor || revision.bytes || !revision.sha1.empty());
  EXPECT_TRUE(RevisionWith("alldeletedrevisions", kFlags).hidden.comment);
  EXPECT_FALSE(
      RevisionWith("alldeletedrevisions", kFlags, {.shows_deleted_history = true}).hidden.comment);

  const auto move = EntryWith("move", "move", R"({"target_ns": 0, "target_title": "Secret"})",
                              R"(, "actionhidden": true, "userhidden": true)");
  EXPECT_FALSE(move->title || move->target || move->actor || move->page_id != 0);
  EXPECT_EQ(EntryWith("suppress", "delete", "{}"), std::nullopt);
  const auto unknown = EntryWith("of-an-extension", "view", "{}");
  EXPECT_FALSE(unknown->title || unknown->actor);
  EXPECT_THAT(AnswerWith(R"("allusers": [{"userid": 4, "name": "Bad", "hidden": true}])").users,
              IsEmpty());
}

TEST(WikiAnswer, UsersHaveCentralIdsOnlyWhereAttached) {
  const auto users = AnswerWith(R"("users": [{"name": "None", "missing": true},
      {"userid": 4, "name": "~2026-1", "registration": null, "groups": ["*", "temp"],
       "centralids": {"local": 4, "CentralAuth": 70}, "attachedlocal": {"local": true, "CentralAuth": true}},
      {"userid": 5, "name": "B", "registration": "", "groups": ["*", "user", "temp"],
       "centralids": {"local": 5, "CentralAuth": 71}, "attachedlocal": {"local": true, "CentralAuth": false}}])")
                         .users;
  ASSERT_EQ(users.size(), 2);
  EXPECT_TRUE(users[0].is_temporary && users[0].central_id == 70);
  EXPECT_TRUE(!users[1].is_temporary && users[1].central_id == 0 && !users[1].registered);
}

TEST(WikiAnswer, APageHasAFlagOnlyWhereItsInfoWasGiven) {
  const ApiAnswer answer = AnswerWith(R"("pages": [{"pageid": 1, "missing": true}, {"pageid": 2},
      {"pageid": 3, "lastrevid": 7}, {"pageid": 4, "lastrevid": 8, "redirect": true}])");
  EXPECT_THAT(answer.pages, ElementsAre(PageInfo{3, 7, false}, PageInfo{4, 8, true}));
}

TEST(WikiAnswer, LogParametersComeNamedOrNumbered) {
  for (const char* form : {R"({"olduser": "Old name", "newuser": "New name", "edits": 3})",
                           R"({"0": "Old name", "1": "New name"})", R"({"0": "New_name"})"}) {
    const auto rename = EntryWith("renameuser", "renameuser", form);
    EXPECT_EQ(rename->old_name + '>' + rename->new_name, "Old name>New name") << form;
  }
  EXPECT_THAT(EntryWith("block", "block", R"({"flags": ["nocreate", "noemail"]})")->block_flags,
              ::testing::Optional(ElementsAre("nocreate", "noemail")));
  EXPECT_EQ(EntryWith("newusers", "create2", R"({"userid": 12})")->user_id, 12);
  EXPECT_EQ(EntryWith("newusers", "create2", R"({"0": "12"})")->user_id, 12);
  EXPECT_EQ(EntryWith("newusers", "newusers", "{}")->user_id, 1);
  EXPECT_EQ(EntryWith("newusers", "create2", "[]")->user_id, 0);
  EXPECT_THAT(
      EntryWith("delete", "revision", R"({"type": "revision", "ids": ["3", 4]})")->revision_ids,
      ElementsAre(3, 4));
  EXPECT_THAT(EntryWith("delete", "event", R"({"type": "logging", "ids": [3]})")->revision_ids,
              IsEmpty());
  EXPECT_TRUE(EntryWith("delete", "revision", R"({"type": "revision", "new": {"comment": true}})")
                  ->hides_comments == true);
  EXPECT_EQ(EntryWith("delete", "restore", R"({"count": {"revisions": 2}})")->restored_count, 2);
  EXPECT_THAT(EntryWith("tag", "update", R"({"revid": 3, "tagsAdded": {"1": "x"}})")->tags_added,
              ElementsAre("x"));
  EXPECT_THAT(EntryWith("rights", "rights", R"({"newgroups": ["bot", "sysop"], "newmetadata":
                        [{"expiry": "2027-01-01T00:00:00Z"}, {"expiry": "infinity"}]})")
                  ->new_groups,
              ElementsAre(model::Membership{"bot", ParseTimestamp("2027-01-01T00:00:00Z")},
                          model::Membership{"sysop", {}}));
  const auto move = EntryWith("move", "move", R"({"target_ns": 104, "suppressredirect": true,
                                                  "target_title": "Special:Badtitle/NS104:A b"})");
  EXPECT_EQ(move->target, (model::Title{104, "A_b"}));
  EXPECT_TRUE(move->page_id == 7 && !move->leaves_redirect);
}

TEST(WikiAnswer, AContinuationCannotChangeTheRequest) {
  const auto continuation = [](std::string_view members) {
    const std::string text =
        fmt::format(R"({{"curtimestamp": "2026-03-01T00:00:00Z", "continue": {{{}}}}})", members);
    return ReadAnswer(Parsed(text), {}).continuation;
  };
  EXPECT_EQ(continuation(R"("continue": "-||", "aufrom": 12)"),
            (ApiParameters{{"continue", "-||"}, {"aufrom", "12"}}));
  EXPECT_THROW(continuation(R"("action": "delete")"), Error);
}

TEST(WikiReply, OnlySomeErrorsPass) {
  const auto passes = [](std::string_view code) {
    const std::string text = fmt::format(R"({{"errors": [{{"code": "{}", "text": ""}}]}})", code);
    return ErrorOf(Parsed(text))->WaitBeforeRetry().has_value();
  };
  EXPECT_TRUE(passes("maxlag") && passes("ratelimited") && passes("readonly"));
  EXPECT_TRUE(passes("internal_api_error_DBQueryTimeoutError"));
  EXPECT_FALSE(passes("internal_api_error_TypeError") || passes("badvalue"));
  EXPECT_EQ(ErrorOf(Parsed(R"({"error": {"code": "x", "info": "a\u001b"}})"))->Shown(),
            R"("x: a\x1b")");
  EXPECT_FALSE(IsReply(Parsed(R"({"error": "not found"})")) || IsReply(Parsed("<html>")));
}

TEST(WikiSite, WhatAWikiShowsDependsOnItsVersion) {
  const auto site = [](std::string_view version) {
    return Description::Read(
               Parsed(fmt::format(
                   R"({{"query": {{"general": {{"generator": "MediaWiki {}", "wikiid": "w",
        "sitename": "W", "time": "2026-03-01T00:00:00Z"}}, "namespaces": {{"2": {{"id": 2, "name": "U"}}}}}}}})",
                   version)))
        .site;
  };
  EXPECT_TRUE(site("1.45.0-wmf.3").shows_deleted_revisions);
  EXPECT_THAT([&] { site("1.9alpha"); },
              ThrowsMessage<Error>(HasSubstr("1.9, and reading it needs 1.29")));

  const WikiSite old = site("1.33.4");
  EXPECT_EQ(CompleteQuery({{"prop", "deletedrevisions"}, {"titles", "A"}}, old), std::nullopt);
  const auto query =
      CompleteQuery({{"list", "alldeletedrevisions|logevents"}, {"adrdir", "newer"}}, old);
  EXPECT_EQ(query->at("list"), "logevents");
  EXPECT_FALSE(query->contains("adrdir"));
}

TEST(WikiQuery, GetsPropertiesAndLimitsWhereAllowed) {
  const auto query = CompleteQuery({{"prop", "revisions|deletedrevisions"},
                                    {"revids", "1|2"},
                                    {"list", "logevents"},
                                    {"lelimit", "5"}},
                                   {});
  EXPECT_FALSE(query->contains("rvlimit"));
  EXPECT_EQ(query->at("drvlimit") + query->at("lelimit"), "max5");
  EXPECT_THAT(query->at("rvprop"), HasSubstr("comment"));
  EXPECT_THAT(query->at("drvprop"), Not(HasSubstr("comment")));
  EXPECT_EQ(CompleteQuery({{"prop", "revisions"}, {"revids", ""}}, {}), std::nullopt);
  EXPECT_EQ(JoinApiValues({"A", "B"}), "A|B");
  EXPECT_EQ(JoinApiValues({"x|y", "z"}), "\x1fx|y\x1fz");
}

}  // namespace
}  // namespace mwhist::sources::api
