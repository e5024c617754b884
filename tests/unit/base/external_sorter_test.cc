#include "base/external_sorter.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "support/temp_dir.h"

namespace mwhist {
namespace {

using KeyedTexts = std::vector<std::pair<std::uint64_t, std::string>>;

KeyedTexts Drain(ExternalSorter<std::uint64_t>& sorter) {
  KeyedTexts entries;
  for (; sorter.Peek() != nullptr; sorter.Pop()) {
    entries.emplace_back(sorter.Peek()->key, sorter.Peek()->payload);
  }
  return entries;
}

TEST(ExternalSorter, GivesTheSameOrderInAnyMemory) {
  const testing::TempDir folder;
  std::mt19937_64 random(3);  // NOLINT(bugprone-random-generator-seed): it must replay.
  // A run for each entry, runs merged in several passes, in one, and no runs.
  for (const std::int64_t memory : {1, 2'000, 30'000, 10'000'000}) {
    ExternalSorter<std::uint64_t> sorter({memory, folder.path()});
    for (const int count : {3000, 0, 1, 200}) {
      std::map<std::uint64_t, std::string> expected;
      for (int i = 0; i < count; ++i) {
        const std::uint64_t key = random();
        // Some are empty, and some longer than a block.
        expected[key].assign(i % 50 == 1 ? 1000 : i % 7, static_cast<char>(key));
        sorter.Add(key, expected[key]);
      }
      ASSERT_EQ(Drain(sorter), KeyedTexts(expected.begin(), expected.end())) << memory;
      sorter.Clear();
    }
  }
}

TEST(ExternalSorter, NeedsItsFolderOnlyOnceItSpills) {
  ExternalSorter<std::uint64_t> sorter({1000, "/dev/null/scratch"});
  sorter.Add(2, "b");
  sorter.Add(1, "a");
  EXPECT_EQ(Drain(sorter), (KeyedTexts{{1, "a"}, {2, "b"}}));
  sorter.Clear();
  EXPECT_THROW(sorter.Add(3, std::string(1000, 'c')), Error);
}

TEST(ExternalSorter, RefusesAnEntryOnceItIsRead) {
  ExternalSorter<std::uint64_t> sorter({});
  EXPECT_EQ(sorter.Peek(), nullptr);
  EXPECT_THROW(sorter.Add(1), std::logic_error);
}

}  // namespace
}  // namespace mwhist
