#pragma once

// Segments stacked oldest first make one sorted set: for each key, the newest record counts.

#include <algorithm>
#include <filesystem>
#include <functional>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "base/arena.h"
#include "base/heap.h"
#include "store/index/segment.h"

namespace mwhist::store {

using SegmentStack = std::vector<SegmentPtr>;

// Reads a stack. Ranges asked in ascending order cost at most one pass over each segment.
class StackCursor {
 public:
  // With a wiki, reads only the segments that have records under that first number.
  explicit StackCursor(std::span<const SegmentPtr> stack, std::optional<std::int64_t> wiki = {});

  bool empty() const { return cursors_.empty(); }

  // The first of the segments read that has a second value of at least `latest`, or their number.
  std::size_t OldestReaching(std::int64_t latest) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(latest_so_far_, latest) -
                                    latest_so_far_.begin());
  }

  // Calls `visit(record, hidden)` for the newest record of each key from `low` to `high`, in order,
  // tombstones too, then again with `hidden` set for each older one. Skips the `oldest` segments.
  template <typename Visitor>
  void VisitAll(const RecordKey& low, const RecordKey& high, std::size_t oldest, Visitor visit);

  // Calls `visit(record)` for each live record from `low` to `high`, in order.
  template <typename Visitor>
  void Visit(const RecordKey& low, const RecordKey& high, Visitor visit, std::size_t oldest = 0) {
    VisitAll(low, high, oldest, [&](const Record& record, bool hidden) {
      if (!hidden && !record.is_tombstone()) visit(record);
    });
  }

 private:
  std::vector<SegmentCursor> cursors_;
  std::vector<std::int64_t> latest_so_far_;
  std::vector<SegmentCursor*> heap_;
  // No segment has a record from the first key up to the second.
  RecordKey vacant_from_ = kLastKey;
  RecordKey vacant_until_ = kFirstKey;
};

template <typename Visitor>
void StackCursor::VisitAll(const RecordKey& low, const RecordKey& high, std::size_t oldest,
                           Visitor visit) {
  if (low >= vacant_from_ && high < vacant_until_) return;
  const auto in_range = [&](const SegmentCursor& cursor) {
    return cursor.key() <= high && cursor.key() != kLastKey;
  };
  heap_.clear();
  RecordKey next = kLastKey;
  for (SegmentCursor& cursor : std::span(cursors_).subspan(oldest)) {
    cursor.Seek(low);
    next = std::min(next, cursor.key());
    if (in_range(cursor)) heap_.push_back(&cursor);
  }
  if (oldest == 0) {
    vacant_from_ = low;
    vacant_until_ = next;
  }

  const auto comes_later = [](const SegmentCursor* a, const SegmentCursor* b) {
    const auto order = a->key() <=> b->key();
    return order != 0 ? order > 0 : a < b;
  };
  std::ranges::make_heap(heap_, comes_later);
  for (RecordKey previous = kLastKey; !heap_.empty();) {
    SegmentCursor& cursor = *heap_.front();
    visit(cursor.record(), cursor.key() == previous);
    previous = cursor.key();
    cursor.Next();
    if (!in_range(cursor)) {
      heap_.front() = heap_.back();
      heap_.pop_back();
    }
    SinkTop(heap_, comes_later);
  }
}

inline constexpr std::size_t kMostRepeatsListed = 1'000'000;

// Sorts any number of records into one segment, in bounded memory. Safe to use from several
// threads.
class SegmentBuilder {
 public:
  // Each adding thread may hold `run_bytes` of records while it sorts them.
  SegmentBuilder(std::filesystem::path folder, std::int64_t run_bytes)
      : folder_(std::move(folder)), run_bytes_(run_bytes) {}

  void Add(std::span<const Record> records);
  // Takes those that `write` gives to its argument.
  void AddRun(const std::function<void(SegmentWriter&)>& write);
  // Null if there were no records. Of records with one key, it holds any one.
  SegmentPtr Finish();
  // After Finish: each key once for every time that it was added again, up to kMostRepeatsListed.
  const std::vector<RecordKey>& repeated() const { return repeated_; }

 private:
  struct Run {
    struct Numbers {
      RecordKey key;
      decltype(Record::values) values;
    };

    std::vector<Numbers> records;
    std::vector<std::string_view> blobs;  // Up to the last record that has one.
    Arena text;
    std::int64_t bytes = 0;
  };

  void Write(Run run);
  void NoteRepeat(const RecordKey& key);
  // Makes one run of the smallest few.
  void MergeRuns(std::size_t count);

  std::filesystem::path folder_;
  std::int64_t run_bytes_;
  std::mutex mutex_;
  Run open_;
  SegmentStack runs_;
  std::vector<RecordKey> repeated_;
};

// Writes each segment again that is mostly of wikis that `is_live` denies, without those.
void DropDeadWikis(SegmentStack& stack, const std::function<bool(std::int64_t wiki)>& is_live,
                   const std::filesystem::path& folder);

// Merges segments of like size, so that a stack stays a few dozen deep and each record is
// rewritten a few times in its life.
void Compact(SegmentStack& stack, const std::function<bool(std::int64_t wiki)>& is_live,
             const std::filesystem::path& folder);

}  // namespace mwhist::store
