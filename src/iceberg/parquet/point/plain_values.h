#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "iceberg/parquet/byte_buffer.h"
#include "iceberg/parquet/frames.h"
#include "iceberg/parquet/point/byte_reader.h"

namespace mwhist::iceberg::point {

// Decompresses exactly `size` bytes. `codec` is a value of parquet.thrift's enum.
void Decompress(std::int64_t codec, std::string_view from, char* into, std::int64_t size);
inline constexpr std::int64_t kUncompressed = 0, kSnappy = 1, kGzip = 2, kZstd = 6;

// Some of a page's bytes, compressed alone.
struct Frame {
  std::string_view stored;
  std::int64_t size = 0;

  // The first of some zstd frames, which must tell its size.
  static Frame First(std::string_view frames);
};

// A page's plain values, by number. If they are in frames, each is unpacked when first needed.
// Values live until the next Open. Any member may throw Unfamiliar.
class PlainValues {
 public:
  // `width` is 0 if each value follows its length. The bytes must outlive their use.
  void Open(std::string_view bytes, std::int64_t count, std::size_t width);
  // For frames as frames.h has them, which hold `size` bytes in all.
  void OpenFrames(std::string_view frames, std::int64_t size, std::int64_t count,
                  std::size_t width);

  std::string_view At(std::int64_t number) {
    if (number < ready_.begin || number >= ready_.end) [[unlikely]] {
      MakeReady(number);
    }
    if (width_ > 0) return {bytes_ + (number * width_), width_};
    const char* const start = bytes_ + starts_[number];
    return {start + sizeof(std::uint32_t), Load<std::uint32_t>(start)};
  }

 private:
  struct Part {
    Frame frame;
    std::int64_t start = 0;  // Within the bytes.
    bool is_unpacked = false;
  };
  struct Numbers {
    std::int64_t begin = 0;
    std::int64_t end = 0;
  };

  void Start(const char* bytes, std::int64_t size, std::int64_t count, std::size_t width);
  void MakeReady(std::int64_t number);
  // Finds the values in so many bytes, and returns how many of those they take.
  std::int64_t Locate(Numbers values, std::int64_t start, std::int64_t size);

  const char* bytes_ = nullptr;
  std::int64_t count_ = 0;
  std::size_t width_ = 0;
  Numbers ready_;
  std::vector<Part> parts_;
  std::vector<std::uint32_t> starts_;  // Of values whose widths vary.
  ByteBuffer memory_;
};

}  // namespace mwhist::iceberg::point
