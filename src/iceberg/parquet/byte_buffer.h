#pragma once

#include <arrow/buffer.h>

#include <bit>
#include <cstddef>
#include <cstring>
#include <memory>
#include <string_view>

namespace mwhist::iceberg {

static_assert(std::endian::native == std::endian::little);

template <typename T>
T Load(const void* unaligned) {
  T value;
  std::memcpy(&value, unaligned, sizeof value);
  return value;
}

// Growing bytes in Arrow's memory pool, with appends cheap enough to make for every value.
class ByteBuffer {
 public:
  // This many bytes past the end may be read or overwritten, so that codecs can move whole words.
  static constexpr std::size_t kSlack = 32;

  // Returns the new bytes, which are not initialised. Ends the life of earlier pointers.
  char* Extend(std::size_t count) {
    if (size_ + count + kSlack > capacity_) [[unlikely]] {
      Grow(count);
    }
    size_ += count;
    return data_ + size_ - count;
  }
  void Append(std::string_view bytes) { bytes.copy(Extend(bytes.size()), bytes.size()); }
  template <typename T>
  void Put(T value) {
    std::memcpy(Extend(sizeof value), &value, sizeof value);
  }
  void Shorten(std::size_t count) { size_ -= count; }
  void Clear() { size_ = 0; }

  char* data() const { return data_; }
  std::size_t size() const { return size_; }
  std::string_view view() const { return {data_, size_}; }

  // Gives the bytes away and starts anew, expecting about as many again.
  std::shared_ptr<arrow::Buffer> Release();

 private:
  void Grow(std::size_t count);

  std::unique_ptr<arrow::ResizableBuffer> memory_;
  char* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  std::size_t expected_ = 0;
};

}  // namespace mwhist::iceberg
