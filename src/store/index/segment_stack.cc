#include "store/index/segment_stack.h"

#include <utility>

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
  for (Record record : records) {
    record.blob = open_.blobs.Keep(record.blob);
    open_.records.push_back(record);
    open_.bytes += static_cast<std::int64_t>(sizeof record + record.blob.size());
  }
  if (open_.bytes < run_bytes_) return;
  Run full = std::exchange(open_, {});
  lock.unlock();
  Write(std::move(full));
}

void SegmentBuilder::Write(Run run) {
  std::ranges::sort(run.records, {}, &Record::key);
  std::vector<const RecordKey*> repeated;
  SegmentWriter writer(folder_);
  for (std::size_t i = 0; i < run.records.size(); ++i) {
    if (i > 0 && run.records[i].key == run.records[i - 1].key) {
      repeated.push_back(&run.records[i].key);
    } else {
      writer.Add(run.records[i]);
    }
  }
  SegmentPtr segment = writer.Finish();
  const std::scoped_lock lock(mutex_);
  for (const RecordKey* key : repeated) NoteRepeat(*key);
  runs_.push_back(std::move(segment));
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

void Compact(SegmentStack& stack, const std::function<bool(std::int64_t wiki)>& is_live,
             const std::filesystem::path& folder) {
  const auto count = [&](const SegmentPtr& segment, bool live) {
    std::int64_t records = 0;
    for (const auto& [wiki, held] : segment->summary().wiki_records) {
      if (is_live(wiki) == live) records += held;
    }
    return records;
  };
  const auto merge = [&](std::size_t from, std::size_t to) {
    std::pair<std::int64_t, bool> wiki = {kLeast, false};
    return Merge(std::span(stack).subspan(from, to - from), folder,
                 [&](const Record& record, bool hidden) {
                   if (record.key[0] != wiki.first) wiki = {record.key[0], is_live(record.key[0])};
                   return wiki.second && !hidden && (from > 0 || !record.is_tombstone());
                 });
  };

  std::erase_if(stack, [&](const SegmentPtr& segment) { return count(segment, true) == 0; });
  for (std::size_t i = 0; i < stack.size(); ++i) {
    if (count(stack[i], false) > count(stack[i], true)) stack[i] = merge(i, i + 1);
  }
  std::erase(stack, nullptr);

  // Merges the shortest top of the stack in which the largest size occurs kFanout times.
  int largest = -1;
  std::int64_t times = 0;
  for (std::size_t from = stack.size(); from-- > 0;) {
    const int size_class = SizeClass(count(stack[from], true));
    if (size_class > largest) times = 0;
    largest = std::max(largest, size_class);
    if (size_class < largest || ++times < kFanout) continue;
    SegmentPtr merged = merge(from, stack.size());
    stack.resize(from);
    if (merged) stack.push_back(std::move(merged));
    from = stack.size();
    largest = -1;
  }
}

}  // namespace mwhist::store
