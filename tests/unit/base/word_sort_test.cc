#include "base/word_sort.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace mwhist {
namespace {

TEST(WordSort, GivesTheOrderOfAStableSort) {
  std::mt19937_64 random(3);  // NOLINT(bugprone-random-generator-seed): it must replay.
  using Item = std::pair<std::array<std::int64_t, 3>, int>;
  for (const int size : {0, 1, 2, 128, 129, 5000}) {
    for (const int bits : {1, 9, 23, 64}) {
      std::vector<Item> items;
      for (int i = 0; i < size; ++i) {
        const auto word = [&] { return static_cast<std::int64_t>(random()) >> (64 - bits); };
        // Clusters far apart, as wikis' numbers are.
        const auto cluster = static_cast<std::int64_t>((random() % 4 << 62) + (random() % 3));
        items.push_back({{cluster, word(), word()}, i});
      }
      std::vector<Item> expected = items;
      std::ranges::stable_sort(expected, {}, &Item::first);
      SortByWords(items, 3, [](const Item& item, std::size_t place) { return item.first[place]; });
      ASSERT_EQ(items, expected) << size << " of " << bits << " bits";
    }
  }
}

}  // namespace
}  // namespace mwhist
