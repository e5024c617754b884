#include <fmt/ranges.h>

#include <map>
#include <mutex>
#include <random>

#include "base/parallel.h"
#include "samples.h"
#include "sources/baseline/dump_layout.h"
#include "sources/baseline/dump_line.h"
#include "sources/baseline/line_reader.h"
#include "sources/limits.h"
#include "support/temp_dir.h"

namespace mwhist::sources::samples {
namespace {

using model::Row;
using model::TextList;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Fields = std::map<std::string_view, std::string_view>;

// A revision's line, with `fields` changed.
std::string Line(Fields fields, std::size_t layout = 78, std::string_view null = "") {
  fields.insert({{"wiki_db", "enwiki"},
                 {"event_entity", "revision"},
                 {"event_type", "create"},
                 {"event_timestamp", "2026-01-02 03:04:05.0"}});
  std::vector<std::string_view> cells = DumpColumnNames(layout);
  for (std::string_view& cell : cells) cell = fields.contains(cell) ? fields[cell] : null;
  return fmt::to_string(fmt::join(cells, "\t"));
}

class DumpLine : public ::testing::Test {
 protected:
  Row Parse(std::string_view line) {
    Row row;
    DumpLineParser(line).Parse(arena_.Keep(line), row, arena_);
    return row;
  }

  static std::vector<std::string_view> Items(std::optional<TextList> list) {
    return {list.value().begin(), list.value().end()};
  }

 private:
  Arena arena_;
};

TEST_F(DumpLine, ColumnsThatALayoutLacksAreNull) {
  for (const std::size_t layout : kDumpLayouts) {
    SCOPED_TRACE(layout);
    ASSERT_EQ(DumpColumnNames(layout).size(), layout);
    const Row row = Parse(Line({{"event_user_id", "7"},
                                {"event_user_central_id", "8"},
                                {"event_user_is_temporary", "true"},
                                {"event_user_is_cross_wiki", "false"},
                                {"revision_text_bytes_diff", "-3"}},
                               layout));
    EXPECT_EQ(row.event_timestamp, ParseTimestamp("2026-01-02T03:04:05Z"));
    EXPECT_EQ(row.event_user_id, 7);
    EXPECT_EQ(row.revision_text_bytes_diff, -3);
    EXPECT_EQ(row.event_user_is_temporary, layout >= 74 ? std::optional(true) : std::nullopt);
    EXPECT_EQ(row.event_user_central_id, layout >= 76 ? std::optional(8) : std::nullopt);
    EXPECT_EQ(row.event_user_is_cross_wiki, layout >= 77 ? std::optional(false) : std::nullopt);
  }
}

TEST_F(DumpLine, OnlyCommasInListsAreUnescaped) {
  const Row row = Parse(Line({{"page_title_historical", R"("C:\new\,tab")"},
                              {"event_user_text_historical", "null"},
                              {"revision_tags", R"(one\, two,back\slash)"}}));
  EXPECT_EQ(row.page_title_historical, R"("C:\new\,tab")");
  EXPECT_EQ(row.event_user_text_historical, "null");
  EXPECT_THAT(Items(row.revision_tags), ElementsAre("one, two", R"(back\slash)"));
}

TEST_F(DumpLine, ReadsTheSpellingOf2019) {
  const Row row = Parse(Line({{"page_id", "5"},
                              {"page_title_historical", "null"},
                              {"page_namespace_historical", "0"},
                              {"event_user_groups_historical", "array()"},
                              {"revision_tags", R"(array("a,b","say \"hi\""))"}},
                             70, "null"));
  EXPECT_EQ(row.page_title_historical, "null");
  EXPECT_EQ(row.event_user_text_historical, std::nullopt);
  EXPECT_EQ(row.revision_deleted_parts, std::nullopt);
  EXPECT_THAT(Items(row.event_user_groups_historical), ElementsAre());
  EXPECT_THAT(Items(row.revision_tags), ElementsAre("a,b", R"(say "hi")"));
}

TEST_F(DumpLine, ReadsValuesAsOtherToolsSpellThem) {
  const auto line = [](std::string_view time, std::string_view id, std::string_view minor) {
    return Line({{"event_timestamp", time}, {"revision_id", id}, {"revision_minor_edit", minor}});
  };
  EXPECT_TRUE(Parse(line("2026-01-02T04:04:05+01:00", "12.0", "True")) ==
              Parse(line("2026-01-02 03:04:05.0", "12", "true")));
}

TEST_F(DumpLine, NamesTheColumnOfABadValue) {
  const std::string long_name(256, 'w');
  for (const auto& [column, value] : std::vector<Fields::value_type>{
           {"wiki_db", ""},
           {"wiki_db", long_name},
           {"event_entity", "edit"},
           {"event_type", ""},
           {"event_timestamp", "2026-02-30 00:00:00.0"},
           {"event_timestamp", "2026-01-02 24:00:00.0"},
           {"event_timestamp", "0001-01-01 00:00:00.0"},
           {"event_timestamp", "01/02/2026 00:00"},
           {"event_user_registration_timestamp", "292278994-08-17 07:12:55.0"},
           {"revision_id", "1.5"},
           {"revision_id", "9223372036854775808"},
           {"page_namespace_historical", "2147483648"},
           {"revision_minor_edit", "maybe"},
           {"page_title_historical", "Z\xfcrich"},
           {"revision_tags", "a\xff"}}) {
    // NOLINTNEXTLINE(modernize-type-traits)
    EXPECT_THAT(Refusal([&] { Parse(Line({{column, value}})); }), HasSubstr(column)) << value;
  }
}

std::string ReadOnThreads(const std::string& path, int threads) {
  LineReader reader(io::ListInputFiles({&path, 1}).at(0));
  std::mutex mutex;
  std::map<std::int64_t, std::string> by_number;
  ParallelFor(threads, threads, [&](std::size_t) {
    while (const std::optional<Lines> lines = reader.Next()) {
      const std::scoped_lock lock(mutex);
      if (!lines->text.empty()) by_number[lines->first_number] += lines->text;
    }
  });
  std::string text;
  std::int64_t next_number = 1;
  for (const auto& [number, lines] : by_number) {
    EXPECT_EQ(number, next_number);
    next_number += std::ranges::count(lines, '\n');
    text += lines;
  }
  return text;
}

TEST(LineReader, ThreadsShareAFileOfManyBlocksAndMembers) {
  const std::string dump = Unpacked(DumpPath("alphawiki"));
  std::string noise(400'000, '\0');
  std::ranges::generate(noise,
                        // NOLINTNEXTLINE(bugprone-random-generator-seed)
                        [random = std::mt19937(1)] mutable { return ' ' + (random() % 90); });
  const std::string ending = noise + "\n" + std::string(3 << 20, 'x');
  const testing::TempDir dir;
  const std::string packed =
      Packed(dump.substr(0, 1000)) + Packed("") + Packed(dump.substr(1000)) + Packed(ending);
  for (const int threads : {1, 5}) {
    EXPECT_TRUE(ReadOnThreads(dir.Write("packed", packed), threads) == dump + ending);
    EXPECT_TRUE(ReadOnThreads(dir.Write("plain", dump + ending), threads) == dump + ending);
  }
}

TEST(LineReader, UnpacksRunsAndRepeatsOfAnyLength) {
  std::mt19937 random(2);  // NOLINT(bugprone-random-generator-seed): it must replay.
  std::string runs;
  while (runs.size() < 250'000)
    runs.append(1 + (random() % (1 << (random() % 10))), static_cast<char>(random()));
  std::vector<std::string> texts = {
      runs, fmt::to_string(fmt::join(std::vector<std::string>(9000, "abc"), ""))};
  for (std::size_t length = 1; length < 14; ++length) {
    texts.emplace_back(length, 'a');
    texts.push_back(std::string("bcdefgh").substr(0, length % 8) + std::string(254 + length, '\0') +
                    "aaaa");
  }
  const testing::TempDir dir;
  for (const std::string& text : texts) {
    EXPECT_TRUE(ReadOnThreads(dir.Write("packed", Packed(text)), 1) == text) << text.size();
  }
}

TEST(LineReader, UnpacksABlockThatHadoopHasRandomised) {
  // From Hadoop 3.3.4's CBZip2OutputStream.
  constexpr std::string_view kHex =
      "425a6839314159265359f739171280674251800018600067e79f8040031ba5529280a28d190346991a1468c81a34"
      "c8d04d4aa401ea01faa0149524d0d0d01b53e0a4abe741b44d89b244ada807288e750aa6d212d95136aa97542a5d"
      "6856d506c55b206d21b4aa96ca11b426c02daa25b1486c216c295c4d57a9dd72aec943aca50da236aa5b05b4a09d"
      "2554be7029b229b12836243be2a4731365556c4a1c3ed58a8b99544da929b045b252ae2a24fec086c88b6136a86c"
      "42576558e2922e604d9516d155b240fd112fed444da5b0a16d28368a4e1a612ae9aa08da1b24d909b0a2daa01b55"
      "526d23642b642b6216c512da54da4a3ce085d74436a813b269a12ed8aa9b2a25b406d10cca2da50d82b69515f02a"
      "77d084d91b4ab690da526db50d8522da1136a22daa0d92da45b009b42878114b9d556d5491ca9039d2a56d20d9b5"
      "26ca8b682d88da0ad94a9b5417f8bb9229c28487b9c8b890";
  std::string packed;
  for (std::size_t at = 0; at < kHex.size(); at += 2) {
    packed += static_cast<char>(std::stoi(std::string(kHex.substr(at, 2)), nullptr, 16));
  }
  const testing::TempDir dir;
  EXPECT_TRUE(
      ReadOnThreads(dir.Write("packed", packed), 2) ==
      fmt::to_string(fmt::join(std::vector<std::string>(3000, "the same row again\n"), "")));
}

// A block lists the bytes that it uses as 16-bit masks, so the choice of bytes can spell a mark.
TEST(LineReader, AMarkInsideABlockDoesNotSplitIt) {
  for (const std::uint64_t mark : {0x3141'5926'5359, 0x1772'4538'5090}) {
    std::string line;
    for (int bit = 0; bit < 48; ++bit) {
      if (((mark >> (47 - bit)) & 1) != 0) line.push_back(static_cast<char>(' ' + bit));
    }
    const testing::TempDir dir;
    const std::string path = dir.Write("marked", Packed(line + "\n"));
    io::InputStream stream({.path = path});
    Bzip2Splitter splitter([&](std::span<char> into) { return stream.ReadStored(into); });
    ASSERT_FALSE(UnpackBlock(splitter.Next()).has_value());
    EXPECT_EQ(ReadOnThreads(path, 3), line + "\n");
  }
}

TEST(LineReader, DamageAnywhereIsRefusedOrHarmless) {
  const std::string text = Unpacked(DumpPath("alphawiki")).substr(0, 600);
  const std::string first = Packed(text);
  const std::string packed = first + first;
  const testing::TempDir dir;
  for (std::size_t at = 3; at < packed.size(); ++at) {
    if (at != first.size()) {
      const std::string cut = dir.Write("cut.bz2", packed.substr(0, at));
      EXPECT_THAT(Refusal([&] { ReadOnThreads(cut, 2); }), HasSubstr("cut.bz2: the file is trunc"))
          << at;
    }
    std::string flipped = packed;
    flipped[at] = static_cast<char>(flipped[at] ^ (1 << (at % 8)));
    std::string read = text + text;
    Refusal([&] { read = ReadOnThreads(dir.Write("flipped.bz2", flipped), 2); });
    EXPECT_EQ(read, text + text) << at;
  }
}

TEST(LineReader, RefusesWhatIsPastALimit) {
  const testing::TempDir dir;
  const std::string long_line = dir.Write("long", "a\n" + std::string(kMaxRecordBytes + 1, 'x'));
  EXPECT_THAT(Refusal([&] { ReadOnThreads(long_line, 2); }),
              HasSubstr("long:2: the line is longer"));

  const std::string member = Packed(std::string((4 << 20) - 1, ' ') + "\n");
  const std::string bomb =
      dir.Write("bomb", fmt::to_string(fmt::join(std::vector(99, member), "")));
  LineReader reader(io::ListInputFiles({&bomb, 1}).at(0));
  const auto drain = [&] {
    while (reader.Next()) continue;
  };
  EXPECT_THAT(Refusal(drain), HasSubstr("unpacks to over 1000 times"));
}

}  // namespace
}  // namespace mwhist::sources::samples
