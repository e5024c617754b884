#include "store/index/segment_stack.h"

#include <numeric>
#include <utility>

#include "base/prefetch.h"
#include "base/word_sort.h"

namespace mwhist::store {
namespace {

constexpr std::int64_t kFanout = 8;
// Segments below this many records are so cheap to merge that they count as one size.
constexpr std::int64_t kSmallRecords = 4096;
// Keeps the open files and the merge's heap small, however large the input.
constexpr std::size_t kMostRuns = 128;

int SizeClass(std::int64_t records) {
  int size_class = 0;
  for (; records >= kSmallRecords; records /= kFanout) ++size_class;
  return size_class;
}

template <typename Predicate>
SegmentPtr Merge(std::span<const SegmentPtr> segments, const std::filesystem::path& folder,
                 Predicate keep) {
  SegmentWriter writer(folder);
  StackCursor(segments).VisitAll(kFirstKey, kLastKey, 0, [&](const Record& record, bool hidden) {
    if (keep(record, hidden)) writer.Add(record);
  });
  return writer.Finish();
}

// For Merge. Tombstones are needed only while there are older segments.
auto LiveRecords(const std::function<bool(std::int64_t wiki)>& is_live, bool keeps_tombstones) {
  return [&is_live, keeps_tombstones, wiki = std::pair(kLeast, false)](const Record& record,
                                                                       bool hidden) mutable {
    if (record.key[0] != wiki.first) wiki = {record.key[0], is_live(record.key[0])};
    return wiki.second && !hidden && (keeps_tombstones || !record.is_tombstone());
  };
}

std::int64_t CountRecords(const Segment& segment) {
  const auto& counts = segment.summary().wiki_records.values();
  return std::reduce(counts.begin(), counts.end());
}

}  // namespace

StackCursor::StackCursor(std::span<const SegmentPtr> stack, std::optional<std::int64_t> wiki) {
  std::int64_t latest = kLeast;
  for (const SegmentPtr& segment : stack) {
    if (wiki && !segment->summary().wiki_records.contains(*wiki)) continue;
    cursors_.emplace_back(*segment);
    latest = std::max(latest, segment->summary().latest);
    latest_so_far_.push_back(latest);
  }
}

void SegmentBuilder::Add(std::span<const Record> records) {
  std::unique_lock lock(mutex_);
  constexpr std::int64_t kRecordBytes = sizeof(Run::Numbers);
  for (const Record& record : records) {
    // Doubling would hold the records twice. Room that stays untouched costs nothing.
    if (open_.records.size() == kSmallRecords)
      open_.records.reserve((run_bytes_ / kRecordBytes) + kSmallRecords);
    if (!record.blob.empty()) {
      open_.blobs.resize(open_.records.size());
      open_.blobs.push_back(open_.text.Keep(record.blob));
      open_.bytes += static_cast<std::int64_t>(sizeof(std::string_view) + record.blob.size());
    }
    open_.records.push_back({record.key, record.values});
    open_.bytes += kRecordBytes;
  }
  if (open_.bytes < run_bytes_) return;
  Run full = std::exchange(open_, {});
  lock.unlock();
  Write(std::move(full));
}

void SegmentBuilder::Write(Run run) {
  const WordSort order(run.records.size(), RecordKey::kSize,
                       [&](std::size_t i, std::size_t place) { return run.records[i].key[place]; });
  AddRun([&](SegmentWriter& writer) {
    for (std::size_t place = 0; place < order.size(); ++place) {
      if (place + kPrefetchDistance < order.size())
        Prefetch(&run.records[order[place + kPrefetchDistance]]);
      const std::size_t i = order[place];
      const auto& [key, values] = run.records[i];
      if (place > 0 && key == run.records[order[place - 1]].key) {
        const std::scoped_lock lock(mutex_);
        NoteRepeat(key);
      } else {
        writer.Add({key, values, i < run.blobs.size() ? run.blobs[i] : ""});
      }
    }
  });
}

void SegmentBuilder::AddRun(const std::function<void(SegmentWriter&)>& write) {
  SegmentWriter writer(folder_);
  write(writer);
  SegmentPtr segment = writer.Finish();
  const std::scoped_lock lock(mutex_);
  if (segment) runs_.push_back(std::move(segment));
  if (runs_.size() == kMostRuns) MergeRuns(kMostRuns / 2);
}

void SegmentBuilder::NoteRepeat(const RecordKey& key) {
  if (repeated_.size() < kMostRepeatsListed) repeated_.push_back(key);
}

void SegmentBuilder::MergeRuns(std::size_t count) {
  std::ranges::sort(runs_, std::greater(),
                    [](const SegmentPtr& run) { return run->summary().root.offset; });
  SegmentPtr merged =
      Merge(std::span(runs_).last(count), folder_, [&](const Record& record, bool hidden) {
        if (hidden) NoteRepeat(record.key);
        return !hidden;
      });
  runs_.resize(runs_.size() - count);
  runs_.push_back(std::move(merged));
}

SegmentPtr SegmentBuilder::Finish() {
  if (!open_.records.empty()) Write(std::exchange(open_, {}));
  if (runs_.size() > 1) MergeRuns(runs_.size());
  return runs_.empty() ? nullptr : runs_.front();
}

void DropDeadWikis(SegmentStack& stack, const std::function<bool(std::int64_t wiki)>& is_live,
                   const std::filesystem::path& folder) {
  for (SegmentPtr& segment : stack) {
    std::int64_t live = 0;
    for (const auto [wiki, held] : segment->summary().wiki_records)
      live += is_live(wiki) ? held : 0;
    if (2 * live >= CountRecords(*segment)) continue;
    segment = live == 0
                  ? nullptr
                  : Merge({&segment, 1}, folder, LiveRecords(is_live, &segment != stack.data()));
  }
  std::erase(stack, nullptr);
}

void Compact(SegmentStack& stack, const std::function<bool(std::int64_t wiki)>& is_live,
             const std::filesystem::path& folder) {
  // Merges the shortest top of the stack in which the largest size occurs kFanout times.
  int largest = -1;
  std::int64_t times = 0;
  for (std::size_t from = stack.size(); from-- > 0;) {
    const int size_class = SizeClass(CountRecords(*stack[from]));
    if (size_class > largest) times = 0;
    largest = std::max(largest, size_class);
    if (size_class < largest || ++times < kFanout) continue;
    SegmentPtr merged =
        Merge(std::span(stack).subspan(from), folder, LiveRecords(is_live, from > 0));
    stack.resize(from);
    if (merged) stack.push_back(std::move(merged));
    from = stack.size();
    largest = -1;
  }
}

}  // namespace mwhist::store
