#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/arena.h"
#include "base/error.h"
#include "base/parallel.h"
#include "base/scratch_file.h"
#include "base/spilled_run.h"
#include "base/word_sort.h"

namespace mwhist {

// What one sorter may use.
struct SortSpace {
  std::int64_t memory_bytes = std::int64_t{64} << 20;
  std::filesystem::path scratch_dir;
};

// Sorts any number of keys, each with some bytes, in bounded memory. While they fit it is a vector
// and touches no file. Equal keys come in no set order. Not thread-safe. A key that
// gives its order as `kWords` and `Word(place)` is sorted faster, but in thrice the memory.
template <typename Key, typename Less = std::less<>>
  requires std::is_trivially_copyable_v<Key>
class ExternalSorter {
 public:
  struct Entry {
    Key key;
    std::string_view payload;
  };

  explicit ExternalSorter(SortSpace space)
      : scratch_dir_(std::move(space.scratch_dir)),
        budget_(static_cast<std::size_t>(std::min(space.memory_bytes, kMostMemoryBytes))),
        block_bytes_(std::clamp(budget_ / kRunsAtOnce, kLeastBlockBytes, kMostBlockBytes)) {}
  ExternalSorter(const ExternalSorter&) = delete;
  ExternalSorter& operator=(const ExternalSorter&) = delete;

  // Copies the payload.
  void Add(const Key& key, std::string_view payload = {}) {
    Assert(!is_sorted_, "a sorter is filled before it is read");
    // Doubling would hold the entries twice. Room that stays untouched costs nothing.
    if (held_.size() == kFewEntries) held_.reserve((budget_ / sizeof(Entry)) + 1);
    held_.push_back({key, payloads_.Keep(payload)});
    held_bytes_ += sizeof(Entry) + payload.size();
    if (held_bytes_ >= budget_) Spill();
  }

  // The least entry that is left, or null. It lives until Pop. The first call ends the adding.
  const Entry* Peek() {
    if (!is_sorted_) Sort();
    if (merger_) return merger_->Peek();
    return next_ < held_.size() ? &held_[next_] : nullptr;
  }

  void Pop() {
    Assert(Peek() != nullptr, "a sorter has an entry left");
    merger_ ? merger_->Pop() : void(++next_);
  }

  // Makes it empty, and ready to be filled again.
  void Clear() {
    merger_.reset();
    runs_.clear();
    file_.reset();
    ClearHeld();
    next_ = 0;
    is_sorted_ = false;
  }

 private:
  // Longer runs would save nothing that can be measured.
  static constexpr std::int64_t kMostMemoryBytes = std::int64_t{256} << 20;
  static constexpr std::size_t kRunsAtOnce = 512;
  static constexpr std::size_t kLeastBlockBytes = 256;
  static constexpr std::size_t kMostBlockBytes = std::size_t{256} << 10;
  static constexpr std::size_t kFewEntries = 4096;

  // Reads several runs as one, holding a block of each.
  class Merger {
   public:
    Merger(const ScratchFile& file, std::span<const SpilledRun> runs, std::size_t block_bytes) {
      for (const SpilledRun& run : runs) cursors_.push_back({{file, run, block_bytes}});
      for (Cursor& cursor : cursors_) Advance(cursor);
    }

    const Entry* Peek() const { return heap_.empty() ? nullptr : &heap_.front()->entry; }

    void Pop() {
      std::ranges::pop_heap(heap_, ComesLater());
      Cursor& cursor = *heap_.back();
      heap_.pop_back();
      Advance(cursor);
    }

   private:
    struct Cursor {
      SpilledRunReader reader;
      Entry entry;
    };
    struct ComesLater {
      bool operator()(const Cursor* a, const Cursor* b) const {
        return Less()(b->entry.key, a->entry.key);
      }
    };

    void Advance(Cursor& cursor) {
      const std::optional<std::string_view> record = cursor.reader.Next();
      if (!record) return;
      cursor.entry.payload = record->substr(sizeof(Key));
      record->copy(reinterpret_cast<char*>(&cursor.entry.key), sizeof(Key));
      heap_.push_back(&cursor);
      std::ranges::push_heap(heap_, ComesLater());
    }

    std::vector<Cursor> cursors_;
    std::vector<Cursor*> heap_;
  };

  static void Write(const Entry& entry, SpilledRunWriter& run) {
    run.Add({reinterpret_cast<const char*>(&entry.key), sizeof(Key)}, entry.payload);
  }

  void SortHeld() {
    if constexpr (requires { Key::kWords; }) {
      SortByWords(held_, Key::kWords,
                  [](const Entry& entry, std::size_t place) { return entry.key.Word(place); });
    } else {
      std::ranges::sort(held_, [](const Entry& a, const Entry& b) { return Less()(a.key, b.key); });
    }
  }

  void ClearHeld() {
    held_.clear();
    payloads_.Clear();
    held_bytes_ = 0;
  }

  void Spill() {
    ThrowIfStopRequested();
    if (!file_) file_.emplace(scratch_dir_);
    SortHeld();
    SpilledRunWriter run(*file_, block_bytes_);
    for (const Entry& entry : held_) Write(entry, run);
    runs_.push_back(run.Finish());
    ClearHeld();
  }

  void Sort() {
    is_sorted_ = true;
    if (runs_.empty()) return SortHeld();
    Spill();
    held_.shrink_to_fit();
    const std::size_t at_once = std::max<std::size_t>(budget_ / block_bytes_, 2);
    while (runs_.size() > at_once) {
      ThrowIfStopRequested();
      const std::size_t count = std::min(at_once, runs_.size() - at_once + 1);
      SpilledRunWriter merged(*file_, block_bytes_);
      Merger merger(*file_, std::span(runs_).first(count), block_bytes_);
      for (; merger.Peek() != nullptr; merger.Pop()) Write(*merger.Peek(), merged);
      runs_.erase(runs_.begin(), runs_.begin() + static_cast<std::ptrdiff_t>(count));
      runs_.push_back(merged.Finish());
    }
    merger_.emplace(*file_, runs_, block_bytes_);
  }

  std::filesystem::path scratch_dir_;
  std::size_t budget_;
  std::size_t block_bytes_;

  std::vector<Entry> held_;
  Arena payloads_;
  std::size_t held_bytes_ = 0;
  std::size_t next_ = 0;
  bool is_sorted_ = false;

  std::optional<ScratchFile> file_;
  std::vector<SpilledRun> runs_;
  std::optional<Merger> merger_;
};

}  // namespace mwhist
