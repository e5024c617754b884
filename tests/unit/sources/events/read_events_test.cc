#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "../baseline/samples.h"
#include "io/input_files.h"
#include "reading.h"
#include "sources/events/record_framer.h"
#include "sources/events/sse.h"
#include "sources/limits.h"

namespace mwhist::sources::reading {
namespace {

using samples::Packed;
using samples::Refusal;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;

constexpr std::array kCodecs = {arrow::Compression::GZIP, arrow::Compression::ZSTD,
                                arrow::Compression::BZ2};

std::string Indented(int revision) {
  return fmt::format(R"({{
  "database": "w",
  "meta": {{
    "dt": "2026-03-01T10:00:00Z"
  }},
  "comment": "}}]\\\",{{[\\",
  "rev_id": {},
  "tags": []
}})",
                     revision);
}

std::string Line(int revision) { return Replaced(Indented(revision), "\n", ""); }

std::string Lines(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) text += Line(i) + "\n";
  return text;
}

// @1 stands for an event on one line, and %1 for it indented over nine.
std::string Expanded(std::string_view layout) {
  std::string text;
  for (std::size_t i = 0; i < layout.size(); ++i) {
    if (layout[i] == '@') {
      text += Line(layout[++i] - '0');
    } else if (layout[i] == '%') {
      text += Indented(layout[++i] - '0');
    } else {
      text += layout[i];
    }
  }
  return text;
}

std::string Revisions(const Reading& reading) {
  std::string digits;
  for (const std::string& event : reading.events) digits += event[event.find("tags ") + 5];
  return digits;
}

// The records that the framer finds when text arrives `step` bytes at a time.
std::vector<std::string> Framed(std::string_view text, std::size_t step) {
  RecordFramer framer("in");
  FramedRecords framed;
  std::size_t done = 0;
  for (std::size_t end = step; end < text.size(); end += step) {
    done += framer.Split(text.substr(done, end - done), false, framed);
  }
  framer.Split(text.substr(done), true, framed);
  std::vector<std::string> records;
  for (const Record& found : framed.records) {
    const bool is_line = found.kind == Record::Kind::kUnscannedLine;
    for (const Record& record : is_line ? RecordFramer::SplitLine(found) : std::vector{found}) {
      records.push_back(fmt::format("{}: {}", record.line, record.text));
    }
  }
  return records;
}

TEST(ReadEvents, TakesEveryLayout) {
  for (const std::string_view layout : {
           "@1\n@2\n@3\n",
           "@1\n@2\n@3",
           "\xef\xbb\xbf@1\r\n\r\n  \r\n@2  \r\n\xef\xbb\xbf@3\r\n",
           "@1\r@2\r@3\r",
           "@1@2\n@3\n",
           "@1\xef\xbb\xbf@2\n@3\n",
           "@1,\n@2,\n@3,\n",
           "%1\n%2\n\n%3\n",
           "%1%2 @3",
           "[@1,@2,@3]",
           "[\n@1,\n@2\n,@3\n]\n",
           "[%1, %2][]\n[ @3 ]",
           ":ok\n\nevent: message\nid: [{}]\ndata: @1\n\ndata:@2\nid: 2\n\n: beat\n\n@3\n",
           "data: @1\r\n\r\nretry: 5\r\ndata: @2\r\n\r\ndata: @3",
           "data: @1\ndata: @2\nevent: message\nid: 1\nevent: message\ndata: @3\n",
           "HTTP/2 200\r\ncontent-type: text/event-stream\r\n\r\n:ok\n\ndata: @1\n\n@2\n@3",
           "data: @1\n\neve:ok\n\nid: [{:ok\n\ndata: @2:ok\n\ndata: @3\n\nda",
       }) {
    SCOPED_TRACE(layout);
    const std::string text = Expanded(layout);
    const Reading reading = ReadText(text);
    EXPECT_EQ(Revisions(reading), "123");
    EXPECT_EQ(reading.rejects.size() + reading.warnings.size() + reading.counts.unrelated, 0);
    EXPECT_EQ(Framed(text, 1), Framed(text, text.size()));
  }
  EXPECT_EQ(Revisions(ReadText("data: " + Replaced(Indented(1), "\n", "\ndata: ") + "\n\n")), "1");
  EXPECT_EQ(Revisions(ReadText(Replaced(Indented(1), "  ", ""))), "1");
  EXPECT_EQ(Revisions(ReadText("")), "");
}

TEST(ReadEvents, ABadRecordComesOutWholeAndSparesItsNeighbours) {
  const std::string line = Line(2);
  const std::string document = Indented(2);
  const struct {
    std::string before, bad, after;
    int line;
  } cases[] = {
      {"@1\n", "not JSON", "\n@3\n", 2},
      {"@1\n", "[2026-03-01] a log line", "\n@3\n", 2},
      {"@1\n", std::string(40, '\0'), "\n@3\n", 2},
      {"@1\r\n\r\n", line.substr(0, 30), "\r\n@3\r\n", 3},
      {"@1\n", line + "}", "\n@3\n", 2},
      {"@1\n", line + "\xef\xbb\xbf\xef\xbb\xbf" + line, "\n@3\n", 2},
      {"@1\n", line + " x", "\n@3\n", 2},
      {"@1\n", line.substr(0, 20) + line, "\n@3\n", 2},
      {"@1\n@3\n", line.substr(0, 19), "\n", 3},
      {"%1\n", Replaced(document, "\"meta\": {", "\"meta\":"), "\n%3\n", 10},
      {"%1\n", Replaced(document, "\"meta\"", "\"meta"), "\n%3\n", 10},
      {"%1\n", Replaced(document, "  },\n", ""), "\n%3\n", 10},
      {"%1\n", document.substr(0, 50), "\n%3\n", 10},
      {"[@1,", "null", ",@3]", 1},
      {"[@1,", Replaced(line, "[]", "[,]"), ",@3]", 1},
      {"[\n@1,\n@3,\n", line.substr(0, 19), "\n]\n", 4},
      {"data: @1\n\nid: 2\ndata: ", line.substr(0, 19), "\n\ndata: @3\n\n", 4},
  };
  for (const auto& [before, bad, after, number] : cases) {
    SCOPED_TRACE(before + bad);
    const std::string text = Expanded(before) + bad + Expanded(after);
    const Reading reading = ReadText(text);
    EXPECT_EQ(Revisions(reading), "13");
    ASSERT_EQ(reading.rejects.size(), 1);
    EXPECT_EQ(reading.rejects[0].record, bad);
    EXPECT_EQ(reading.rejects[0].line, number);
    EXPECT_THAT(reading.rejects[0].file, EndsWith("/in"));
    EXPECT_EQ(Framed(text, 1), Framed(text, text.size()));
  }
}

TEST(ReadEvents, ALineCutAnywhereCostsOnlyItself) {
  const std::string line = Line(2);
  for (std::size_t cut = 1; cut < line.size(); ++cut) {
    for (const std::string& part : {line.substr(0, cut), line.substr(cut)}) {
      SCOPED_TRACE(part);
      const Reading reading = ReadText(Line(1) + "\n" + part + "\n" + Line(3) + "\n");
      EXPECT_EQ(Revisions(reading), "13");
      EXPECT_GE(reading.counts.rejects, 1);
    }
  }
}

TEST(ReadEvents, ACaptureMayBeCutAnywhere) {
  const std::string whole = Expanded(":ok\n\nevent: message\nid: [1]\ndata: @1\n\n");
  const std::string frame = Expanded("event: message\nid: [2]\ndata: @2");
  for (std::size_t cut = 0; cut < frame.size(); ++cut) {
    SCOPED_TRACE(cut);
    const std::string capture = whole + frame.substr(0, cut);
    const Reading alone = ReadText(capture);
    const Reading resumed = ReadText(capture + whole);
    EXPECT_EQ(Revisions(alone), "1");
    EXPECT_EQ(Revisions(resumed), "11");
    EXPECT_EQ(alone.counts.rejects + resumed.counts.rejects, 0);
    EXPECT_EQ(alone.warnings.size(), cut > frame.find('{') ? 1 : 0);
  }
}

TEST(ReadEvents, WarnsOfAnErrorFrame) {
  const Reading reading = ReadText(Expanded("event: error\ndata: Kafka is down\n\ndata: @1\n\n"));
  EXPECT_EQ(Revisions(reading), "1");
  EXPECT_THAT(reading.warnings, ElementsAre(HasSubstr("in:2: the stream reported an error")));
}

TEST(Sse, WaitsForAFramesEnd) {
  const std::string_view text = "event: message\nid: [7]\ndata: a\ndata:  b\n\nrest";
  std::string joined;
  EXPECT_FALSE(ReadSseFrame(text.substr(0, text.size() - 5), false, joined));
  const SseFrame frame = ReadSseFrame(text, false, joined).value();
  EXPECT_EQ(Group(frame.type, frame.id, frame.data, text.substr(frame.size), frame.is_cut),
            "(message [7] a\n b rest false)");
}

TEST(ReadEvents, ThreadsAndCompressionChangeNothing) {
  const std::string first = Lines(4000) + "bad\n";
  const std::string second = R"({"long":")" + std::string(600'000, 'x') + "\"}\n" + "worse\n";
  const Reading plain = ReadText(first + second + first);
  ASSERT_EQ(plain.events.size(), 8000);
  const testing::TempDir folder;
  std::vector<std::string> paths = {folder.Write("plain.gz", first + second + first)};
  for (const auto codec : kCodecs) {
    std::string members;
    for (const std::string& text : {first, second, first}) members += Packed(text, codec);
    paths.push_back(folder.Write(std::to_string(codec), members));
  }
  for (const std::string& path : paths) {
    const Reading reading({path}, 4);
    EXPECT_EQ(reading.events, plain.events);
    EXPECT_EQ(reading.counts.unrelated, 1);
    ASSERT_EQ(reading.rejects.size(), 3);
    EXPECT_EQ(Group(reading.rejects[0].line, reading.rejects[1].line, reading.rejects[2].line),
              "(4001 4003 8004)");
    EXPECT_EQ(reading.total, std::filesystem::file_size(path));
    EXPECT_EQ(reading.done, reading.total);
  }
}

TEST(ReadEvents, StreamsAnArrayLargerThanAnyRecord) {
  const std::string event =
      Replaced(Line(1), R"("comment": ")", R"("c":")" + std::string(1 << 16, 'x'));
  std::string text = "[";
  int count = 1;
  for (; text.size() <= kMaxRecordBytes; ++count) text += event + ",";
  EXPECT_EQ(ReadText(text + event + "]", 2).events.size(), count);
}

TEST(ReadEvents, ReadsStandardInput) {
  std::array<int, 2> ends{};
  ASSERT_EQ(::pipe(ends.data()), 0);
  const std::string bytes = Packed(Expanded("@1\nbad\n"), arrow::Compression::ZSTD);
  ASSERT_EQ(::write(ends[1], bytes.data(), bytes.size()), bytes.size());
  ::close(ends[1]);
  const int before = ::dup(STDIN_FILENO);
  ::dup2(ends[0], STDIN_FILENO);
  const Reading reading({"-"}, 2);
  ::dup2(before, STDIN_FILENO);
  ::close(before);
  ::close(ends[0]);
  EXPECT_EQ(Revisions(reading), "1");
  EXPECT_EQ(reading.rejects.at(0).file, "standard input");
}

TEST(ReadEvents, ReadsEachFileOfAFolderOnce) {
  const testing::TempDir folder;
  const std::string file = folder.Write("day=1/hour=0/part", Line(1));
  folder.Write("z.json", Line(2));
  for (const char* name : {"_SUCCESS", "_temporary/x", ".hidden", "ReadMe.md", "day=1/part.crc"}) {
    folder.Write(name, "no event");
  }
  std::filesystem::create_directory_symlink(folder.path(), folder / "loop");
  const Reading reading({folder.path(), file, folder.Write("_named", Line(3))});
  EXPECT_EQ(Revisions(reading), "123");
  EXPECT_EQ(reading.counts.rejects, 0);
  EXPECT_THAT(Refusal([&] { Reading({folder / "absent"}); }), HasSubstr("absent: no such file"));
}

TEST(ReadEvents, RefusesAFileThatIsCutCorruptOrOfAnotherKind) {
  std::vector<std::pair<std::string, std::string>> cases = {
      {Line(1) + "\n" + Line(2).substr(0, 30), "in:2: the file ends within this record"},
      {Expanded("\n[@1,\n@2\n"), "in:2: the array that starts here never ends"},
      {Expanded("@1\n{\"a\":\"") + std::string(kMaxRecordBytes, 'x') + "\"}\n",
       "in:2: the record is over 16 MiB"},
      {"PAR1 and so on", "the Parquet file is truncated"},
      {"\xff\xfe{", "this is UTF-16"},
      {"PK\x03\x04", "this is a zip archive"},
      {std::string(257, '\0') + "ustar", "this is a tar archive"},
  };
  for (const auto codec : kCodecs) {
    const std::string packed = Packed(Lines(100), codec);
    cases.emplace_back(packed.substr(0, packed.size() - 1), "truncated or corrupt");
    cases.emplace_back(packed + packed.substr(0, 20), "truncated or corrupt");
    cases.emplace_back(packed + "and more bytes", "truncated or corrupt");
  }
  std::string flipped = Packed(Lines(100), arrow::Compression::GZIP);
  flipped[flipped.size() / 2] ^= 1;
  cases.emplace_back(flipped, "truncated or corrupt");
  for (const auto& bad : cases) {
    EXPECT_THAT(Refusal([&] { ReadText(bad.first, 2); }), HasSubstr(bad.second));
  }
  const testing::TempDir folder;
  EXPECT_THAT(Refusal([&] { Reading({folder.Write("a.gz", "")}); }), HasSubstr("truncated"));
}

TEST(InputStream, StopsADecompressionBomb) {
  std::string block(1 << 20, ' ');
  const std::string member = Packed(block, arrow::Compression::ZSTD);
  std::string bomb;
  for (int i = 0; i < 100'000; ++i) bomb += member;
  const testing::TempDir folder;
  io::InputStream stream({.path = folder.Write("bomb", bomb)});
  int blocks = 0;
  EXPECT_THAT(Refusal([&] {
                while (stream.Read(block) > 0) ++blocks;
              }),
              HasSubstr("over 1000 times its size"));
  EXPECT_LT(blocks, 400);
}

TEST(ReadEvents, AFailingSinkStopsEveryThread) {
  const testing::TempDir folder;
  const std::vector paths = {folder.Write("in", "bad\n" + Lines(10'000))};
  const EventSink sink = {.record = [](int, const ParsedRecord&) {},
                          .reject = [](const Reject&) { throw BadInput("too many"); }};
  EXPECT_EQ(Refusal([&] { ReadEvents(io::ListInputFiles(paths), sink, {.threads = 4}); }),
            "too many");
}

}  // namespace
}  // namespace mwhist::sources::reading
