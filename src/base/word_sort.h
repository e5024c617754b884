#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "base/prefetch.h"

namespace mwhist {

// Orders items by keys of several signed words, without comparing whole keys or moving the items.
// On a million, that takes a fraction of std::sort's time. Items with equal keys keep their order.
// `word_of(item, place)` gives a word of an item's key.
template <typename WordOf>
class WordSort {
 public:
  struct Entry {
    std::int64_t word;
    std::size_t item;
  };

  WordSort(std::size_t items, std::size_t words, WordOf word_of)
      : words_(words), word_of_(std::move(word_of)), entries_(items) {
    for (std::size_t i = 0; i < items; ++i) entries_[i].item = i;
    SortFrom(entries_, 0);
    spare_ = std::vector<Entry>();
  }

  std::size_t size() const { return entries_.size(); }
  // The item that comes at that place.
  std::size_t operator[](std::size_t place) const { return entries_[place].item; }

 private:
  static constexpr int kDigitBits = 11;
  static constexpr std::size_t kFewEntries = 128;

  void SortFrom(std::span<Entry> entries, std::size_t place) {
    if (entries.size() < 2 || place == words_) return;
    for (Entry& entry : entries) entry.word = word_of_(entry.item, place);
    SortByWord(entries);
    ForEachTie(
        entries, [](std::int64_t word) { return word; },
        [&](std::span<Entry> tie) { SortFrom(tie, place + 1); });
  }

  // By the words' two highest digits that differ, and then by the rest where those are equal.
  void SortByWord(std::span<Entry> entries) {
    if (std::ranges::is_sorted(entries, {}, &Entry::word)) return;
    if (entries.size() <= kFewEntries) {
      std::ranges::sort(entries, [](const Entry& a, const Entry& b) {
        return a.word != b.word ? a.word < b.word : a.item < b.item;
      });
      return;
    }
    const auto [least, most] = std::ranges::minmax(entries, {}, &Entry::word);
    const auto distance = [from = static_cast<std::uint64_t>(least.word)](std::int64_t word) {
      return static_cast<std::uint64_t>(word) - from;
    };
    const int bits = std::bit_width(distance(most.word));
    const int digit =
        std::min({kDigitBits, (bits + 1) / 2, (std::bit_width(entries.size()) / 2) + 2});
    const int shift = std::max(bits - (2 * digit), 0);
    const auto top = [&](std::int64_t word) { return distance(word) >> shift; };
    if (spare_.size() < entries.size()) spare_.resize(entries.size());
    const std::span spare = std::span(spare_).first(entries.size());
    Distribute(entries, spare, digit,
               [&](std::int64_t word) { return top(word) & ((1U << digit) - 1); });
    Distribute(spare, entries, digit, [&](std::int64_t word) { return top(word) >> digit; });
    if (shift > 0) ForEachTie(entries, top, [&](std::span<Entry> tie) { SortByWord(tie); });
  }

  static void Distribute(std::span<const Entry> from, std::span<Entry> into, int bits,
                         auto digit_of) {
    std::vector<std::size_t> starts(std::size_t{1} << bits);
    for (const Entry& entry : from) ++starts[digit_of(entry.word)];
    std::size_t sum = 0;
    for (std::size_t& start : starts) sum += std::exchange(start, sum);
    for (const Entry& entry : from) into[starts[digit_of(entry.word)]++] = entry;
  }

  static void ForEachTie(std::span<Entry> entries, auto part_of, auto visit) {
    for (std::size_t first = 0, end = 1; first < entries.size(); first = end++) {
      const auto part = part_of(entries[first].word);
      while (end < entries.size() && part_of(entries[end].word) == part) ++end;
      if (end - first > 1) visit(entries.subspan(first, end - first));
    }
  }

  std::size_t words_;
  WordOf word_of_;
  std::vector<Entry> entries_;
  std::vector<Entry> spare_;
};

// Sorts the items themselves that way.
template <typename Item>
void SortByWords(std::vector<Item>& items, std::size_t words, auto word_of) {
  const WordSort order(items.size(), words, [&](std::size_t item, std::size_t place) {
    return word_of(items[item], place);
  });
  std::vector<Item> sorted;
  sorted.reserve(items.capacity());
  for (std::size_t i = 0; i < order.size(); ++i) {
    if (i + kPrefetchDistance < order.size()) Prefetch(&items[order[i + kPrefetchDistance]]);
    sorted.push_back(std::move(items[order[i]]));
  }
  items = std::move(sorted);
}

}  // namespace mwhist
