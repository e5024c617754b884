#include "iceberg/parquet/point/range_reader.h"

#include <arrow/io/interfaces.h>

#include <algorithm>
#include <numeric>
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

}  // namespace

RangeReader::RangeReader(std::shared_ptr<arrow::io::RandomAccessFile> input, std::string path)
    : input_(std::move(input)), path_(std::move(path)), size_(Unwrap(input_->GetSize(), path_)) {}

FetchedRanges RangeReader::Fetch(std::span<const ByteRange> ranges) const {
  std::vector<std::size_t> order(ranges.size());
  std::ranges::iota(order, 0);
  std::ranges::sort(order, {}, [&](std::size_t i) { return ranges[i].offset; });

  const bool is_remote = io::IsRemote(path_);
  const std::int64_t gap = is_remote ? kGreatestRemoteGap : kGreatestLocalGap;
  std::vector<ByteRange> reads;
  std::vector<std::int64_t> read_starts;
  std::vector<std::int64_t> starts(ranges.size());  // Within the memory.
  std::int64_t before_last_read = 0;
  for (const std::size_t i : order) {
    const auto [offset, length] = ranges[i];
    Expect(offset >= 0 && length >= 0 && length <= size_ - offset);
    if (length == 0) continue;
    if (reads.empty() || offset > reads.back().offset + reads.back().length + gap) {
      if (!reads.empty()) before_last_read += reads.back().length;
      reads.push_back({offset, 0});
      read_starts.push_back(before_last_read);
    }
    ByteRange& read = reads.back();
    read.length = std::max(read.length, offset + length - read.offset);
    starts[i] = before_last_read + offset - read.offset;
  }

  FetchedRanges fetched;
  char* into = fetched.memory.Extend(before_last_read + (reads.empty() ? 0 : reads.back().length));
  ParallelFor(is_remote ? kRequestsAtOnce : 1, reads.size(), [&](std::size_t i) {
    const auto [offset, length] = reads[i];
    // This says nothing of the stored bytes, so it must not pass for damage.
    if (Unwrap(input_->ReadAt(offset, length, into + read_starts[i]), path_) != length) {
      throw Failure(Cause::kTransient, "{}: a read ended before the file's end; try again", path_);
    }
  });
  fetched.views.reserve(ranges.size());
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    fetched.views.emplace_back(fetched.memory.data() + starts[i], ranges[i].length);
  }
  return fetched;
}

}  // namespace mwhist::iceberg::point
