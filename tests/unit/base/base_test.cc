#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>
#include <latch>
#include <string>
#include <vector>

#include "base/arena.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/runtime.h"
#include "base/scratch_file.h"
#include "base/time.h"
#include "support/temp_dir.h"

namespace mwhist {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST(Time, ReadsEverySpellingOfAnInstant) {
  constexpr std::int64_t kNoon = 1'772'366'400'000'000;  // 2026-03-01T12:00:00Z
  const std::pair<std::string_view, std::int64_t> cases[] = {
      {"2026-03-01T12:00:00Z", kNoon},
      {"2026-03-01t12:00:00z", kNoon},
      {"2026-03-01 12:00:00", kNoon},
      {"2026-03-01 12:00:00.0", kNoon},
      {"2026-03-01 12:00:00 UTC", kNoon},
      {"2026-03-01T12:00Z", kNoon},
      {"2026-03-01T13:00:00+01", kNoon},
      {"2026-03-01T17:30:00+0530", kNoon},
      {"2026-03-01 17:30:00 +05:30", kNoon},
      {"2026-02-28T23:00:00-13:00", kNoon},
      {"2026-03-01T11:59:60Z", kNoon},
      {"2026-03-01T12:00:00.5Z", kNoon + 500'000},
      {"2026-03-01T12:00:00,025Z", kNoon + 25'000},
      {"2026-03-01T12:00:00.123456789Z", kNoon + 123'456},
      {"1969-12-31T23:59:59.5Z", -500'000},
      {"2024-02-29T00:00:00Z", 1'709'164'800'000'000},
  };
  for (const auto& [text, micros] : cases) {
    EXPECT_EQ(ParseTimestamp(text), FromMicros(micros)) << text;
  }
}

TEST(Time, RefusesWhatIsNoInstant) {
  for (const std::string_view text :
       {"", "2026", "2026-03-01", "2026-02-29T00:00:00Z", "2026-13-01T00:00:00Z",
        "2026-00-01T00:00:00Z", "2026-03-00T00:00:00Z", "2026-03-01T24:00:00Z",
        "2026-03-01T12:60:00Z", "2026-03-01T12:00:0", "2026-03-01T12:00:00.Z", "2026-3-1T12:00:00Z",
        "2026-03-01T12:00:00+1", "2026-03-01T12:00:00 CET", "2026-03-01T12:00:00Zx",
        "12026-03-01T12:00:00Z", "2026-03-01T1/:00:00Z", "01/03/2026 12:00", "1772366400"}) {
    EXPECT_EQ(ParseTimestamp(text), std::nullopt) << text;
  }
}

TEST(Time, WritesWhatItReads) {
  for (const std::string_view text : {"2026-03-01T12:00:00Z", "2026-03-01T12:00:00.120Z",
                                      "1969-12-31T23:59:59.000001Z", "9999-12-31T23:59:59Z"}) {
    EXPECT_EQ(FormatTimestamp(ParseTimestamp(text).value()), text);
  }
  EXPECT_EQ(FormatDay(ParseDay("2024-02-29").value()), "2024-02-29");
  EXPECT_EQ(FormatMonth(ParseMonth("0999-01").value()), "0999-01");
  EXPECT_EQ(ParseDay("2026-04-31"), std::nullopt);
  EXPECT_EQ(ParseMonth("2026-03-01"), std::nullopt);
}

// A small `t` takes a time past the shortcut for the usual spelling.
TEST(Time, TheUsualSpellingIsReadLikeAnyOther) {
  for (const std::string usual : {"2024-02-29T23:59:59Z", "1999-12-31T00:00:00.25+01:30"}) {
    for (std::size_t at = 0; at < usual.size(); ++at) {
      for (int byte = 0; byte < 256 && usual[at] != 'T'; ++byte) {
        std::string text = usual;
        text[at] = static_cast<char>(byte);
        std::string other = text;
        other[usual.find('T')] = 't';
        ASSERT_EQ(ParseTimestamp(text), ParseTimestamp(other)) << text;
      }
    }
  }
}

TEST(Time, PeriodsEndAtTheNextOnesStart) {
  EXPECT_EQ(FormatTimestamp(EndOf(*ParseMonth("2025-12"))), "2026-01-01T00:00:00Z");
  EXPECT_EQ(FormatTimestamp(EndOf(*ParseDay("2024-02-28"))), "2024-02-29T00:00:00Z");
  EXPECT_EQ(FormatDay(DayOf(FromMicros(-1))), "1969-12-31");
  EXPECT_EQ(FormatMonth(MonthOf(*ParseTimestamp("2026-02-28T23:59:59.999999Z"))), "2026-02");
}

TEST(ParallelFor, RunsEachTaskOnce) {
  for (const int threads : {1, 4}) {
    std::vector<int> runs(100);
    ParallelFor(threads, runs.size(), [&](std::size_t i) { ++runs[i]; });
    EXPECT_THAT(runs, Each(1));
    ParallelFor(threads, 0, [](std::size_t) { FAIL(); });
  }
}

TEST(ParallelFor, RunsTasksSideBySide) {
  std::latch all_running(3);
  std::atomic<int> met = 0;
  ParallelFor(3, 3, [&](std::size_t) {
    all_running.arrive_and_wait();
    ++met;
  });
  EXPECT_EQ(met, 3);
}

TEST(ParallelFor, StopsAtAFailureAndRethrowsIt) {
  int started = 0;
  const auto run = [&] {
    ParallelFor(1, 100, [&](std::size_t i) {
      ++started;
      if (i == 2) throw BadInput("task {}", i);
    });
  };
  EXPECT_THAT(run, ThrowsMessage<Error>("task 2"));
  EXPECT_EQ(started, 3);
  EXPECT_THROW(ParallelFor(4, 100, [](std::size_t) { throw Failure("all"); }), Error);
}

// In a child process, as a request to stop cannot be taken back.
TEST(ParallelForDeathTest, EndsAsInterruptedOnRequest) {
  const auto run = [] {
    try {
      ParallelFor(1, 2, [](std::size_t) { RequestStop(); });
    } catch (const Error& error) {
      std::_Exit(static_cast<int>(error.kind()));
    }
  };
  EXPECT_EXIT(run(), ::testing::ExitedWithCode(130), "");
}

TEST(Arena, KeepsTextThroughGrowthAndMoves) {
  Arena arena;
  std::vector<std::string_view> kept(1000);
  for (std::size_t i = 0; i < kept.size(); ++i) kept[i] = arena.Keep(std::to_string(i));
  const Arena moved = std::move(arena);
  for (std::size_t i = 0; i < kept.size(); ++i) ASSERT_EQ(kept[i], std::to_string(i));
}

TEST(ScratchFile, ReadsBackWhatThreadsAppendAndLeavesNoFile) {
  const testing::TempDir folder;
  ScratchFile file(folder / "spill");
  std::vector<std::int64_t> offsets(50);
  const auto block = [](std::size_t i) { return std::string(100 + i, static_cast<char>(i)); };
  ParallelFor(4, offsets.size(), [&](std::size_t i) { offsets[i] = file.Append(block(i)); });
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    std::string found(100 + i, '?');
    file.Read(offsets[i], found);
    EXPECT_EQ(found, block(i));
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder / "spill"));
  std::string too_much(1 << 20, '?');
  EXPECT_THROW(file.Read(0, too_much), Error);
}

TEST(ScratchFile, NamesAFolderThatCannotBeMade) {
  const testing::TempDir folder;
  const std::string path = folder.Write("file", "") + "/spill";
  EXPECT_THAT([&] { ScratchFile{path}; }, ThrowsMessage<Error>(HasSubstr(path)));
}

TEST(Runtime, MakesVersion4UuidsFromItsRandomness) {
  Runtime runtime;
  EXPECT_NE(runtime.NewUuid(), runtime.NewUuid());
  runtime.random = [] { return std::uint64_t{0}; };
  EXPECT_EQ(runtime.NewUuid(), "00000000-0000-4000-8000-000000000000");
  runtime.random = [] { return ~std::uint64_t{0}; };
  EXPECT_EQ(runtime.NewUuid(), "ffffffff-ffff-4fff-bfff-ffffffffffff");
}

TEST(Errors, KeepTheirCauseWhenReworded) {
  const auto cause = [](std::errc code) {
    return SystemFailure(std::make_error_code(code), "reading")
        .Prefixed("x")
        .Or(Cause::kCorrupt)
        .cause();
  };
  EXPECT_EQ(cause(std::errc::no_such_file_or_directory), Cause::kNotFound);
  EXPECT_EQ(cause(std::errc::permission_denied), Cause::kRefused);
  EXPECT_EQ(cause(std::errc::no_space_on_device), Cause::kTransient);
  EXPECT_EQ(cause(std::errc::io_error), Cause::kTransient);
  EXPECT_TRUE(Failure("x").Or(Cause::kCorrupt).IsDataLoss());
}

TEST(Assertions, ThrowWhatNoRepairCatchesAndSayWhere) {
  EXPECT_NO_THROW(Assert(true, "it holds"));
  EXPECT_THAT([] { Assert(false, "keys ascend"); },
              ::testing::ThrowsMessage<std::logic_error>(
                  ::testing::HasSubstr("`keys ascend` does not hold at base_test.cc:")));
}

}  // namespace
}  // namespace mwhist
