#pragma once

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <algorithm>
#include <functional>
#include <memory>

namespace mwhist::io {

// A file of known size, whose every read is one call of `fetch(offset, length)`.
class RangedFile final : public arrow::io::RandomAccessFile {
 public:
  using Bytes = arrow::Result<std::shared_ptr<arrow::Buffer>>;
  using Fetch = std::function<Bytes(std::int64_t offset, std::int64_t length)>;

  RangedFile(std::int64_t size, Fetch fetch) : size_(size), fetch_(std::move(fetch)) {}

  using RandomAccessFile::ReadAt;
  Bytes ReadAt(std::int64_t offset, std::int64_t length, bool may_be_short) override {
    if (offset < 0 || length < 0 || offset > size_ || (!may_be_short && length > size_ - offset)) {
      return arrow::Status::IOError("a read lies outside the file");
    }
    length = std::min(length, size_ - offset);
    return length == 0 ? arrow::Buffer::FromString("") : fetch_(offset, length);
  }
  arrow::Result<std::int64_t> ReadAt(std::int64_t offset, std::int64_t length, bool may_be_short,
                                     void* into) override {
    ARROW_ASSIGN_OR_RAISE(const auto bytes, ReadAt(offset, length, may_be_short));
    std::copy_n(bytes->data(), bytes->size(), static_cast<std::uint8_t*>(into));
    return bytes->size();
  }

  Bytes Read(std::int64_t length) override {
    ARROW_ASSIGN_OR_RAISE(auto bytes, ReadAt(position_, length, true));
    position_ += bytes->size();
    return bytes;
  }
  arrow::Result<std::int64_t> Read(std::int64_t length, void* into) override {
    ARROW_ASSIGN_OR_RAISE(const std::int64_t count, ReadAt(position_, length, true, into));
    position_ += count;
    return count;
  }

  arrow::Status Seek(std::int64_t position) override {
    position_ = position;
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Result<std::int64_t> GetSize() override { return size_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  std::int64_t size_;
  Fetch fetch_;
  std::int64_t position_ = 0;
};

}  // namespace mwhist::io
