#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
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
  RangeReader(std::shared_ptr<arrow::io::RandomAccessFile> input, std::string path);

  const std::shared_ptr<arrow::io::RandomAccessFile>& input() const { return input_; }
  const std::string& path() const { return path_; }
  std::int64_t size() const { return size_; }

  // Throws Unfamiliar for a range that is not within the file.
  FetchedRanges Fetch(std::span<const ByteRange> ranges) const;

 private:
  std::shared_ptr<arrow::io::RandomAccessFile> input_;
  std::string path_;
  std::int64_t size_;
};

}  // namespace mwhist::iceberg::point
