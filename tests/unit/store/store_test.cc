#include <gtest/gtest.h>

#include <random>

#include "store/index/records.h"
#include "store/index/segment_stack.h"
#include "store/table/completeness.h"
#include "support/temp_dir.h"

namespace mwhist::store {
namespace {

using testing::TempDir;
using Content = std::map<RecordKey, std::pair<std::int64_t, std::string>>;

Content Read(StackCursor& cursor, const RecordKey& low, const RecordKey& high) {
  Content found;
  cursor.Visit(low, high, [&](const Record& record) {
    EXPECT_TRUE(found.emplace(record.key, std::pair(record.values[2], record.blob)).second);
  });
  return found;
}

SegmentPtr Counting(const TempDir& folder, std::int64_t records) {
  SegmentWriter writer(folder.path());
  for (std::int64_t i = 0; i < records; ++i) writer.Add({.key = {1, 0, 0, 2 * i}});
  return writer.Finish();
}

TEST(SegmentStack, BehavesLikeAMapThroughMergesAndRemovals) {
  const TempDir folder;
  std::mt19937_64 random(7);  // NOLINT(bugprone-random-generator-seed): it must replay.
  const auto below = [&](int limit) { return static_cast<std::int64_t>(random() % limit); };
  const auto any_key = [&] {
    return RecordKey{below(3), below(40) - 20, below(9) << 58, below(4)};
  };
  SegmentStack stack;
  Content expected;
  std::int64_t dead_wiki = -1;
  for (int round = 0; round < 40; ++round) {
    std::map<RecordKey, std::string> blobs;
    for (std::int64_t left = below(500); left >= 0; --left) blobs[any_key()].assign(below(5), 'x');
    SegmentBuilder builder(folder.path(), 10'000);
    for (const auto& [key, blob] : blobs) {
      const Record record = {key, {below(4) == 0, 0, static_cast<std::int64_t>(random())}, blob};
      builder.Add({&record, 1});
      expected[key] = {record.values[2], blob};
      if (record.is_tombstone()) expected.erase(key);
    }
    stack.push_back(builder.Finish());
    EXPECT_TRUE(builder.repeated().empty());
    if (round == 30) dead_wiki = 2;
    const auto is_live = [&](std::int64_t wiki) { return wiki != dead_wiki; };
    DropDeadWikis(stack, is_live, folder.path());
    Compact(stack, is_live, folder.path());
    EXPECT_LT(stack.size(), 16);

    StackCursor cursor(stack);
    for (int query = 0; query < 30; ++query) {
      const RecordKey low = any_key();
      const RecordKey high = query % 2 == 0 ? low : RecordKey{low[0], low[1] + below(3), kMost, 0};
      if (low[0] == dead_wiki) continue;
      ASSERT_EQ(Read(cursor, low, high),
                Content(expected.lower_bound(low), expected.upper_bound(high)));
    }
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), stack.size());
}

TEST(Block, GivesBackAnyRecords) {
  std::mt19937_64 random(5);  // NOLINT(bugprone-random-generator-seed): it must replay.
  const std::array<std::string, 4> blobs = {"", "a", std::string(300, 'b'), std::string("\0c", 2)};
  for (int round = 0; round < 400; ++round) {
    const int width = 1 + (round % 64);
    const std::uint64_t slope = round % 3 == 0 ? random() >> (random() % 64) : 0;
    const std::int64_t unit = std::array{1, 1'000, 1'000'000}.at(round % 3);
    std::vector<Record> records(1 + (random() % Block::kMostRecords));
    for (std::uint64_t row = 0; Record& record : records) {
      const auto any = [&] {
        return static_cast<std::int64_t>((slope * row) + (random() >> (64 - width)));
      };
      record = {{7, -5, static_cast<std::int64_t>(row), any()},
                {row % 2 == 0 ? kLeast : kMost, any() % 1'000'000'000 * unit, any(), 0},
                blobs.at(random() % (1 + (round % 4)))};
      if (round % 2 == 0) record.key[3] = DigestOf(record);
      ++row;
    }
    std::string packed;
    Block::Pack(records, packed);
    Block block;
    std::ranges::copy(packed, block.Reserve(packed.size()).begin());
    ASSERT_TRUE(block.Open());
    ASSERT_EQ(block.size(), records.size());
    for (std::size_t row = 0; row < records.size(); ++row) {
      const Record record = block.At(row, block.KeyAt(row));
      ASSERT_EQ(std::tie(record.key, record.values, record.blob),
                std::tie(records[row].key, records[row].values, records[row].blob));
      ASSERT_EQ(block.LowerBound(record.key), row);
    }
  }
}

TEST(LogRecord, GivesBackAPayloadOfAnySize) {
  Arena arena;
  for (std::string payload; payload.size() < 20;
       payload += payload.size() % 3 == 0 ? '\0' : '\xf7') {
    const Record record = LogRecord(16, {.kind = model::LogEntryKind::kOrigin, .payload = payload});
    EXPECT_EQ(PayloadOf(record, arena), payload);
    EXPECT_FALSE(record.is_tombstone());
  }
}

TEST(Segment, FindsEveryRecordWhereverItsBlocksEnd) {
  const TempDir folder;
  for (const std::int64_t size : {1, 127, 128, 129, 256, 128 * 128, (128 * 128) + 1}) {
    const SegmentPtr segment = Counting(folder, size);
    SegmentCursor cursor(*segment);
    std::int64_t seen = 0;
    for (cursor.Seek(kFirstKey); cursor.key() != kLastKey; cursor.Next()) {
      ASSERT_EQ(cursor.key()[3], 2 * seen++);
    }
    EXPECT_EQ(seen, size);
    cursor.Seek({1, 0, 0, (2 * size) - 3});
    EXPECT_EQ(cursor.key()[3], 2 * (size - 1));
  }
}

TEST(Segment, NoticesAChangedByte) {
  const TempDir folder;
  const SegmentPtr segment = Counting(folder, 10);
  std::fstream(folder / segment->summary().file).seekp(10).put('!');
  EXPECT_THROW(SegmentCursor(*segment).Seek(kFirstKey), IndexDamaged);
}

TEST(Segment, IsDamagedIfItsBytesAreGoneAndNotIfTheyAreOutOfReach) {
  const TempDir folder;
  const SegmentPtr segment = Counting(folder, 10);
  const std::filesystem::path path = folder / segment->summary().file;
  std::filesystem::resize_file(path, 10);
  EXPECT_THROW(SegmentCursor(*segment).Seek(kFirstKey), IndexDamaged);
  EXPECT_THROW(Segment(folder.path(), segment->summary()), IndexDamaged);
  std::filesystem::remove(path);
  EXPECT_THROW(Segment(folder.path(), segment->summary()), IndexDamaged);

  std::filesystem::create_symlink(path, path);
  try {
    const Segment looping(folder.path(), segment->summary());
    FAIL() << "it opened";
  } catch (const Error& error) {
    EXPECT_FALSE(error.IsDataLoss()) << error.what();
  }
}

TEST(Segment, RefusesKeysOutOfOrder) {
  const TempDir folder;
  SegmentWriter writer(folder.path());
  writer.Add({.key = {1, 0, 0, 2}});
  EXPECT_THROW(writer.Add({.key = {1, 0, 0, 2}}), std::logic_error);
}

TEST(Segment, IsSweptOnlyOnceItsWriterHasLetGo) {
  const TempDir folder;
  const SegmentPtr segment = Counting(folder, 10);
  const std::string path = folder / segment->summary().file;
  Segment::DeleteIfAbandoned(path);
  EXPECT_TRUE(std::filesystem::exists(path));
  segment->Keep();
  Segment::DeleteIfAbandoned(path);
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST(SegmentBuilder, ReportsAKeyRepeatedInAnotherRun) {
  const TempDir folder;
  SegmentBuilder builder(folder.path(), 1);
  for (std::int64_t i = 0; i <= 300; ++i) {
    const Record record = {.key = {1, 0, 0, i % 300}};
    builder.Add({&record, 1});
  }
  EXPECT_EQ(builder.Finish()->summary().wiki_records.at(1), 300);
  EXPECT_EQ(builder.repeated(), (std::vector{RecordKey{1, 0, 0, 0}}));
}

TEST(Ledger, TakesBackOneStreamOfAPeriodUnlessItIsVouchedFor) {
  using model::Stream;
  const auto march = [](int day) { return Day(std::chrono::year(2026) / 3 / day); };
  Ledger ledger{.wikis = {{"a", march(1)}}};
  ledger.Cover({march(1), march(4), AllStreams(), AllStreams()});
  ledger.Cover({march(4), march(5), AllStreams(), AllStreams(), {}, true});
  ledger.Uncover({march(2), march(5)}, Stream::kPageChange, {"a"});
  EXPECT_EQ(Completeness(ledger, {}).Holes({march(1), march(5)}),
            (std::vector<Hole>{{march(2), march(4), {Stream::kPageChange}}}));
}

TEST(Ledger, NeedsEventsOnlyForTheRestOfTheDayInWhichABaselineEnds) {
  const Day day(std::chrono::year(2026) / 3 / 20);
  const Timestamp noon = day + std::chrono::hours(12);
  Ledger ledger{.wikis = {{"a", noon}}, .instant_baselines = {{"a", noon}}};
  EXPECT_EQ(Completeness(ledger, {}).StateOf(day - std::chrono::days(1)), DayState::kReconciled);
  EXPECT_EQ(Completeness(ledger, {}).StateOf(day), DayState::kFresh);
  ledger.Cover({noon, EndOf(day), AllStreams(), AllStreams()});
  EXPECT_EQ(Completeness(ledger, {}).StateOf(day), DayState::kComplete);
  EXPECT_EQ(ledger.BaselineOf("a"), std::chrono::year(2026) / 2);
  EXPECT_EQ(ledger.SnapshotOf("a"), std::nullopt);
  EXPECT_TRUE(Ledger::FromJson(ledger.ToJson()) == ledger);
}

TEST(Ledger, JoinsCoverageAndSurvivesStoring) {
  using model::Stream;
  const auto march = [](int day) { return Day(std::chrono::year(2026) / 3 / day); };
  Ledger ledger{.wikis = {{"a", march(1)}, {"b", std::nullopt}}};
  for (const int day : {1, 3, 2, 2}) ledger.Cover({march(day), march(day + 1), AllStreams()});
  EXPECT_EQ(ledger.coverage.size(), 1);
  ledger.Cover({march(4), march(5), {Stream::kTags}, {Stream::kTags, Stream::kPageChange}, {"a"}});

  EXPECT_EQ(Completeness(ledger, {"a"}).MissingStreams(march(4)), Streams{Stream::kPageChange});
  EXPECT_EQ(Completeness(ledger, {"a"}).MissingStreams(march(4), Streams{Stream::kTags}),
            Streams());
  EXPECT_EQ(Completeness(ledger, {}).MissingStreams(march(4)), AllStreams());
  EXPECT_EQ(Completeness(ledger, {"a"}).MissingStreams(march(0)), Streams());
  EXPECT_EQ(Completeness(ledger, {"b"}).MissingStreams(march(0)), AllStreams());
  EXPECT_EQ(Completeness(ledger, {}).MissingStreams(march(0)), Streams());
  EXPECT_EQ(Completeness(ledger, {"c"}).MissingStreams(march(2)), AllStreams());
  ledger.highest_stamp = march(5);
  ledger.first_days["b"] = march(2);
  ledger.doubts["a"] = {{.until = march(0)}};
  ledger.implicit_groups = {{"*"}};
  ledger.Cover({march(5), march(6), AllStreams(), AllStreams(), {}, true});
  ledger.Record({"ingest", "2026-03-04", march(6), 1, 2, 3});
  EXPECT_TRUE(Ledger::FromJson(ledger.ToJson()) == ledger);
  EXPECT_THROW(Ledger::FromJson("{}"), Error);
}

}  // namespace
}  // namespace mwhist::store
