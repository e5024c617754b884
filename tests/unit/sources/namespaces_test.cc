#include "sources/namespaces.h"

#include <fmt/ranges.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "baseline/samples.h"
#include "support/temp_dir.h"

namespace mwhist::sources {
namespace {

using samples::Refusal;
using ::testing::HasSubstr;

model::NamespaceMap Read(const std::vector<std::string>& paths) {
  return ReadNamespaces(paths).content;
}

model::NamespaceMap ReadText(std::string_view text, std::string_view name = "map") {
  const testing::TempDir folder;
  return Read({folder.Write(name, text)});
}

// How many namespaces the wiki has, and which hold content.
std::string Summary(const model::NamespaceMap& map, const std::string& wiki) {
  std::vector<int> content;
  for (const auto& [number, is_content] : map.at(wiki)) {
    if (is_content) content.push_back(number);
  }
  return fmt::format("{} {}", map.at(wiki).size(), content);
}

const std::string kMediaRow =
    "h,en,\"A, \"\"B\"\"\",enwiki,u,MediaWiki 1.43,c,-2,Media,Media,c,0\n";
const std::string kMainRow = "h,en,A,enwiki,u,MediaWiki 1.43,c,0,,,c,1,False,True\n";

TEST(Namespaces, TheRecordingsCsvAndSiteinfoAgree) {
  const model::NamespaceMap map = Read({"data/recording/namespaces.csv"});
  EXPECT_EQ(Summary(map, "alphawiki"), "24 [0, 100]");
  EXPECT_EQ(Summary(map, "betawiki"), "24 [0, 102]");
  EXPECT_EQ(Read({"data/recording/siteinfo"}), map);
}

TEST(Namespaces, EveryWayOfSavingGivesTheSameMap) {
  const model::NamespaceMap expected = {{"enwiki", {{-2, false}, {0, true}}}};
  const std::string texts[] = {
      kMediaRow + kMainRow,
      "\xef\xbb\xbfNamespaces, as of 2026\n\n,,,,\n" + kMediaRow + ",,,,,,,,,,,\n  \n" + kMainRow,
      "h;en;A, B;enwiki;u;v;c;-2;M;M\xe4;c;FALSE\r\nh;en;\"A\nB\";enwiki;u;v;c;0;;;c;TRUE",
      "dbname,namespace,namespace_is_content\nenwiki,-2,0\nenwiki,0,1\n",
      "sep=;\nMap;;\n\"Is content\";DB Name;Namespace\nno; enwiki ;-2.0\n# note\nYes;enwiki;0\n",
      "m.dbname\tm.namespace\tm.namespace_is_content\renwiki\t-2\tfalse\renwiki\t0\ttrue\r",
      "wiki|ns|content\nenwiki|-2E+00|0\nwiki|ns|content\nenwiki|0|1\nenwiki|0|1\n",
      R"({"dbname":"enwiki","namespace":-2,"namespace_is_content":0}
{"dbname":"enwiki","namespace":"0","namespace_is_content":true})",
      R"([{"dbname":"enwiki","namespace":-2,"namespace_is_content":"0"},
          {"dbname":"enwiki","namespace":0.0,"namespace_is_content":1}])",
      R"({"query":{"general":{"wikiid":"enwiki"},"namespaces":{"-2":{},"0":{"content":""}}}})",
      R"({"namespaces":{"-2":{"content":false},"0":{"content":true}},"general":{"wikiid":"enwiki"}})",
      samples::Packed(kMediaRow + kMainRow),
  };
  for (const std::string& text : texts) EXPECT_EQ(ReadText(text), expected) << text;
}

TEST(Namespaces, AFilesNameGivesTheWikiOnlyWhereSiteinfoDoesNot) {
  const std::string_view bare = R"({"query":{"namespaces":{"0":{"content":""}}}})";
  EXPECT_EQ(Summary(ReadText(bare, "be_x_oldwiki-latest-siteinfo-namespaces.json"), "be_x_oldwiki"),
            "1 [0]");
  EXPECT_EQ(Summary(ReadText(bare, "dewikivoyage.json"), "dewikivoyage"), "1 [0]");
  EXPECT_THAT(Refusal([&] { ReadText(bare, "siteinfo.json"); }),
              HasSubstr("does not say which wiki"));
  EXPECT_TRUE(
      ReadText(R"({"query":{"general":{"wikiid":"w"},"namespaces":{"0":{}}}})", "enwiki.json")
          .contains("w"));
}

TEST(Namespaces, ALaterFileReplacesAWiki) {
  const testing::TempDir folder;
  const model::NamespaceMap map = Read(
      {folder.Write("z", "wiki,ns,content\nenwiki,4,1\ndewiki,0,1"), folder.Write("a", kMainRow)});
  EXPECT_EQ(map, (model::NamespaceMap{{"dewiki", {{0, true}}}, {"enwiki", {{0, true}}}}));
}

TEST(Namespaces, ARefusalNamesLineAndCause) {
  const std::pair<std::string, std::string> cases[] = {
      {"", "map: no namespaces found"},
      {"just some words\n", "map: no namespaces found"},
      {"\n<!DOCTYPE html>", "map: this is HTML"},
      {"dbname,namespace\nenwiki,0\n", "map:1: the header has no `namespace_is_content` column"},
      {kMainRow + "\nh,en,A,enwiki\n", "map:3: the row that starts \"h\" ends at column 4"},
      {"// note\n{}", "map:1: not a JSON object"},
      {"wiki,ns,content\nenwiki,NaN,1", "map:2: `namespace` must be a whole number"},
      {"h,en,A,B,enwiki,u,v,c,0,,,c,1\n" + kMainRow, "map:1: `namespace` must be a whole number"},
      {"wiki,ns,content\nenwiki,4294967296,1", "map:2: `namespace` must be a whole number"},
      {"wiki,ns,content\nenwiki,0,", "map:2: `namespace_is_content` must be 1, 0, true or false"},
      {"wiki,ns,content\n,0,1", "map:2: `dbname` must be"},
      {"wiki,ns,content\nw,0,1\nw,0,0", "map:3: namespace 0 of w is listed both"},
      {"wiki,ns,content\n\"" + std::string(100'000, 'x'), "map:2: the row is over 64 KiB"},
      {"\n{\"dbname\":\"w\",\"namespace\":0}", "map:2: `namespace_is_content` must be"},
      {R"({"dbname":null,"namespace":0,"namespace_is_content":1})", "map:1: `dbname` must be"},
      {R"({"dbname":})", "map:1: not valid JSON"},
      {R"({"error":{"code":"ratelimited"}})", "an error from the API, \"ratelimited\""},
      {R"({"query":{"general":{}}})", "lists no namespaces"},
      {R"({"page_change_kind":"edit"})", "map:1: not a namespace map"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT(Refusal([&] { ReadText(bad.first); }), HasSubstr(bad.second));
  }
}

TEST(Namespaces, ReadsWikimediasFiles) {
  const std::string folder = "../shared/data/production/namespaces/";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << folder << " is absent";
  const model::NamespaceMap all = Read({folder + "project_namespace_map_2023-09.json.gz"});
  std::size_t namespaces = 0;
  for (const auto& [wiki, of_wiki] : all) namespaces += of_wiki.size();
  EXPECT_EQ(all.size(), 841);
  EXPECT_EQ(namespaces, 23796);
  EXPECT_THAT(Summary(all, "commonswiki"), ::testing::EndsWith(" [0, 6]"));
  EXPECT_EQ(Summary(Read({folder + "dewiki-formatversion2.json"}), "dewiki"), "26 [0]");
  EXPECT_EQ(Summary(Read({folder + "frwiki-formatversion1.json"}), "frwiki"), "33 [0]");
  EXPECT_EQ(Summary(Read({folder + "rmwiki-20240301-siteinfo-namespaces.json.gz"}), "rmwiki"),
            "6 [0]");
  EXPECT_THAT(
      Refusal([&] { Read({folder + "alswiktionary-20180101-siteinfo-namespaces.json.gz"}); }),
      HasSubstr("this is HTML"));
}

}  // namespace
}  // namespace mwhist::sources
