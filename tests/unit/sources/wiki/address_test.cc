#include "sources/wiki/address.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <ranges>

#include "io/input_files.h"
#include "sources/wiki/pace.h"
#include "sources/wiki/wiki_api.h"
#include "sources/wiki/wikimedia_hosts.h"

namespace mwhist::sources::api {
namespace {

std::string ApisOf(std::string_view page, std::string_view html) {
  std::string found;
  for (const io::WebAddress& api : ApiCandidates(ParseWikiAddress(page), html)) {
    found += api.Text() + ' ';
  }
  return found;
}

TEST(WikiAddress, IsReadAsPeopleTypeIt) {
  EXPECT_EQ(ParseWikiAddress(" Wiki.Example.org\n").Text(), "https://wiki.example.org/");
  EXPECT_EQ(ParseWikiAddress("a.example:443/wiki/Köln x#top").Text(),
            "https://a.example/wiki/K%C3%B6ln%20x");
  EXPECT_EQ(ParseWikiAddress("a.example/wiki/User:a@b?to=http://c").host, "a.example");
  EXPECT_TRUE(IsApi(ParseWikiAddress("http://a.example/w/api.php?action=rsd")));
  for (const char* bad : {"", "/w/api.php", "file:///etc/passwd", "http://me:secret@a.example/",
                          "me:secret@a.example", "https://me:se/cret@a.example/"}) {
    EXPECT_THAT([&] { ParseWikiAddress(bad); },
                ::testing::ThrowsMessage<Error>(::testing::Not(::testing::HasSubstr("cret"))))
        << bad;
  }
}

TEST(WikiAddress, APageNamesTheApi) {
  EXPECT_EQ(ApisOf("a.example/wiki/A", R"(<link rel="icon" href="/i.png">
      <link rel="EditURI" type="application/rsd+xml" href="//a.example/r&amp;d/api.php?action=rsd">)"),
            "https://a.example/r&d/api.php ");
  EXPECT_EQ(ApisOf("a.example", "<LINK href=http://b.example/api.php rel=edituri>"),
            "https://a.example/api.php http://b.example/api.php ");
  EXPECT_EQ(ApisOf("a.example", "<link rel='EditURI' href='http://localhost/w/api.php'>"),
            "https://a.example/w/api.php ");
  EXPECT_EQ(ApisOf("a.example", R"(<link rel="EditURI" href="/xmlrpc.php?rsd">)"), "");
  EXPECT_EQ(ApisOf("a.example", R"(<link rel="EditURI" href=)"), "");
}

TEST(WikiAddress, APasswordGoesOnlyToTheNamedOriginAndNeverInTheClear) {
  const auto may = [](const char* named, const char* api) {
    return MayLogIn(ParseWikiAddress(named), ParseWikiAddress(api));
  };
  EXPECT_TRUE(may("a.example/wiki/A", "https://A.example:443/w/api.php"));
  EXPECT_TRUE(may("http://a.example", "https://a.example/api.php"));
  EXPECT_TRUE(may("http://127.0.0.1:81", "http://127.0.0.1:81/api.php"));
  EXPECT_FALSE(may("http://a.example", "http://a.example/api.php"));
  EXPECT_FALSE(may("a.example", "https://www.a.example/api.php"));
  EXPECT_FALSE(may("a.example", "https://a.example:8443/api.php"));
  EXPECT_FALSE(may("https://localhost", "http://localhost/api.php"));
  EXPECT_FALSE(may("http://127.0.0.1.example", "http://127.0.0.1.example/api.php"));
}

TEST(WikiPace, WikimediasLimitsAreNeverExceeded) {
  const auto period = [](const char* host, bool has_contact, std::optional<double> rate,
                         double took = 0) {
    return PaceRule::For(ParseWikiAddress(host), has_contact, rate).Period(Seconds(took)).count();
  };
  EXPECT_EQ(period("de.wikipedia.org", false, 1000), 6);
  EXPECT_EQ(period("www.wikidata.org.", true, 1000), 0.3);
  EXPECT_EQ(period("wikisource.org", true, 30), 2);
  EXPECT_EQ(period("de.wikipedia.org", true, {}, 1.5), 6.5);
  EXPECT_EQ(period("notwikipedia.org", false, {}), 0.2);
  EXPECT_EQ(period("localhost", false, {}), 0);
  EXPECT_EQ(period("localhost", false, 60), 1);
}

TEST(WikimediaHosts, OnlyNamesOfItsKindHaveOne) {
  EXPECT_EQ(WikimediaApiOf("simplewiki"), "https://simple.wikipedia.org/w/api.php");
  EXPECT_EQ(WikimediaApiOf("zh_min_nanwiktionary"), "https://zh-min-nan.wiktionary.org/w/api.php");
  for (const char* name : {"wiki", "alphawiki", "a.b/wiki", "en_wiki", "my_db", "e@wiki"}) {
    EXPECT_EQ(WikimediaApiOf(name), std::nullopt) << name;
  }
}

TEST(WikimediaHosts, AreThoseOfItsOwnList) {
  const std::string file =
      "../shared/data/production/namespaces/project_namespace_map_2023-09.json.gz";
  if (!std::filesystem::exists(file)) GTEST_SKIP() << file << " is absent";
  std::string text(std::size_t{16} << 20, '\0');
  text.resize(io::InputStream(io::ListInputFiles({&file, 1}).at(0)).Read(text));
  int wikis = 0;
  for (const auto part : std::views::split(text, '\n')) {
    const std::string_view line(part);
    if (!line.contains(R"("namespace":0,)")) continue;
    const auto row = nlohmann::json::parse(line);
    const std::string host = row["hostname"];
    EXPECT_EQ(WikimediaApiOf(row["dbname"].get<std::string>()), "https://" + host + "/w/api.php");
    EXPECT_TRUE(IsWikimediaHost(host)) << host;
    ++wikis;
  }
  EXPECT_EQ(wikis, 841);
}

}  // namespace
}  // namespace mwhist::sources::api
