#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/parquet/byte_buffer.h"

namespace mwhist::iceberg::point {

struct ByteRange {
  std::int64_t offset = 0;
  std::int64_t length = 0;
};

struct FetchedRanges {
  ByteBuffer memory;
  std::vector<std::string_view> views;  // One for each range, in the order asked.
};

// The one way by which a point fetch reads its file. Callers ask for all that they can foresee at
// once, and ranges that lie close together are read as one.
class RangeReader {
 public:
  // `is_ours` says that mwhist wrote the file.
  RangeReader(std::shared_ptr<arrow::io::RandomAccessFile> input, std::string path,
              bool is_ours = false);

  const std::shared_ptr<arrow::io::RandomAccessFile>& input() const { return input_; }
  const std::string& path() const { return path_; }
  std::int64_t size() const { return size_; }
  bool is_ours() const { return is_ours_; }

  // Throws Unfamiliar for a range that is not within the file.
  FetchedRanges Fetch(std::span<const ByteRange> ranges) const;
  // The same for several lists, each of which it then shows to `visit(list's number, its bytes)`.
  // From a local file it holds one list's bytes at a time, which then stay in the core's cache.
  using Visitor = std::function<void(std::size_t, std::span<const std::string_view>)>;
  void FetchEach(std::span<const std::vector<ByteRange>> lists, const Visitor& visit) const;

 private:
  struct Plan;

  Plan PlanReads(std::span<const ByteRange> ranges) const;
  void Foresee(const Plan& plan) const;
  FetchedRanges Read(const Plan& plan, std::span<const ByteRange> ranges) const;

  std::shared_ptr<arrow::io::RandomAccessFile> input_;
  std::string path_;
  std::int64_t size_;
  bool is_ours_;
};

}  // namespace mwhist::iceberg::point
