#include "iceberg/parquet/point/range_reader.h"

#include <arrow/io/interfaces.h>

#include <algorithm>
#include <numeric>
#include <ranges>
#include <utility>

#include "base/arrow_status.h"
#include "base/parallel.h"
#include "iceberg/parquet/point/byte_reader.h"
#include "io/uri.h"

namespace mwhist::iceberg::point {
namespace {

// On a local disk, copying this many unwanted bytes costs as much as another system call.
constexpr std::int64_t kGreatestLocalGap = 4096;
// Over a network, these take as long as another request.
constexpr std::int64_t kGreatestRemoteGap = 256 << 10;
constexpr int kRequestsAtOnce = 8;
// About what a core's cache holds beside the work on them.
constexpr std::int64_t kCachedBytes = 512 << 10;

}  // namespace

RangeReader::RangeReader(std::shared_ptr<arrow::io::RandomAccessFile> input, std::string path,
                         bool is_ours)
    : input_(std::move(input)),
      path_(std::move(path)),
      size_(Unwrap(input_->GetSize(), path_)),
      is_ours_(is_ours) {}

struct RangeReader::Plan {
  std::vector<ByteRange> reads;
  // Within the memory: where each read goes, where each range then lies, and where all end.
  std::vector<std::int64_t> read_starts;
  std::vector<std::int64_t> starts;
  std::int64_t bytes = 0;
};

RangeReader::Plan RangeReader::PlanReads(std::span<const ByteRange> ranges) const {
  std::vector<std::size_t> order(ranges.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return ranges[i].offset; });

  const std::int64_t gap = io::IsRemote(path_) ? kGreatestRemoteGap : kGreatestLocalGap;
  Plan plan{.starts = std::vector<std::int64_t>(ranges.size())};
  std::vector<ByteRange>& reads = plan.reads;
  for (const std::size_t i : order) {
    const auto [offset, length] = ranges[i];
    Expect(offset >= 0 && length >= 0 && length <= size_ - offset);
    if (length == 0) continue;
    if (reads.empty() || offset > reads.back().offset + reads.back().length + gap) {
      reads.push_back({offset, 0});
      plan.read_starts.push_back(plan.bytes);
    }
    ByteRange& read = reads.back();
    read.length = std::max(read.length, offset + length - read.offset);
    plan.starts[i] = plan.read_starts.back() + offset - read.offset;
    plan.bytes = plan.read_starts.back() + read.length;
  }
  return plan;
}

// What is not in the system's cache then comes from the disk all at once.
void RangeReader::Foresee(const Plan& plan) const {
  // Linux heeds only the start of a longer request.
  constexpr std::int64_t kLongestRequest = 128 << 10;
  if (io::IsRemote(path_) || plan.reads.size() < 2) return;
  std::vector<arrow::io::ReadRange> needed;
  for (const auto [offset, length] : plan.reads) {
    for (std::int64_t done = 0; done < length; done += kLongestRequest) {
      needed.push_back({offset + done, std::min(kLongestRequest, length - done)});
    }
  }
  std::ignore = input_->WillNeed(needed);
}

FetchedRanges RangeReader::Read(const Plan& plan, std::span<const ByteRange> ranges) const {
  FetchedRanges fetched;
  char* into = fetched.memory.Extend(plan.bytes);
  ParallelFor(io::IsRemote(path_) ? kRequestsAtOnce : 1, plan.reads.size(), [&](std::size_t i) {
    const auto [offset, length] = plan.reads[i];
    // This says nothing of the stored bytes, so it must not pass for damage.
    if (Unwrap(input_->ReadAt(offset, length, into + plan.read_starts[i]), path_) != length) {
      throw Failure(Cause::kTransient, "{}: a read ended before the file's end; try again", path_);
    }
  });
  fetched.views.reserve(ranges.size());
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    fetched.views.emplace_back(fetched.memory.data() + plan.starts[i], ranges[i].length);
  }
  return fetched;
}

FetchedRanges RangeReader::Fetch(std::span<const ByteRange> ranges) const {
  const Plan plan = PlanReads(ranges);
  Foresee(plan);
  return Read(plan, ranges);
}

void RangeReader::FetchEach(std::span<const std::vector<ByteRange>> lists,
                            const Visitor& visit) const {
  const std::vector all(std::from_range, lists | std::views::join);
  const Plan plan = PlanReads(all);
  Foresee(plan);
  if (!io::IsRemote(path_) && plan.bytes > kCachedBytes) {
    for (std::size_t i = 0; i < lists.size(); ++i)
      visit(i, Read(PlanReads(lists[i]), lists[i]).views);
    return;
  }
  const FetchedRanges fetched = Read(plan, all);
  std::span<const std::string_view> rest = fetched.views;
  for (std::size_t i = 0; i < lists.size(); rest = rest.subspan(lists[i++].size())) {
    visit(i, rest.first(lists[i].size()));
  }
}

}  // namespace mwhist::iceberg::point
