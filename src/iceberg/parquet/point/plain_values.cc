#include "iceberg/parquet/point/plain_values.h"

#include <arrow/util/compression.h>
#include <zstd.h>

#include <algorithm>
#include <memory>
#include <utility>

#include "base/arrow_status.h"

namespace mwhist::iceberg::point {

// Decompressors are kept: making one costs more than a small page does.
void Decompress(std::int64_t codec, std::string_view from, char* into, std::int64_t size) {
  if (codec == kZstd) {
    thread_local const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> kContext(
        ZSTD_createDCtx(), ZSTD_freeDCtx);
    Expect(kContext && std::cmp_equal(size, ZSTD_decompressDCtx(kContext.get(), into, size,
                                                                from.data(), from.size())));
    return;
  }
  Expect(codec == kSnappy || codec == kGzip);
  using arrow::util::Codec;
  thread_local const auto kSnappyCodec = Unwrap(Codec::Create(arrow::Compression::SNAPPY));
  thread_local const auto kGzipCodec = Unwrap(Codec::Create(arrow::Compression::GZIP));
  Expect((codec == kSnappy ? kSnappyCodec : kGzipCodec)
             ->Decompress(std::ssize(from), reinterpret_cast<const std::uint8_t*>(from.data()),
                          size, reinterpret_cast<std::uint8_t*>(into))
             .ValueOr(-1) == size);
}

Frame Frame::First(std::string_view frames) {
  const std::size_t stored = ZSTD_findFrameCompressedSize(frames.data(), frames.size());
  const std::uint64_t size = ZSTD_getFrameContentSize(frames.data(), frames.size());
  Expect(ZSTD_isError(stored) == 0 && std::in_range<std::int32_t>(size));
  return {frames.substr(0, stored), static_cast<std::int64_t>(size)};
}

void PlainValues::Start(const char* bytes, std::int64_t size, std::int64_t count,
                        std::size_t width) {
  ready_ = {};
  count_ = 0;
  parts_.clear();
  Expect(count * static_cast<std::int64_t>(width > 0 ? width : sizeof(std::uint32_t)) <= size);
  bytes_ = bytes;
  count_ = count;
  width_ = width;
  if (width == 0 && std::ssize(starts_) < count) starts_.resize(count);
}

void PlainValues::Open(std::string_view bytes, std::int64_t count, std::size_t width) {
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size goes with it.
  Start(bytes.data(), std::ssize(bytes), count, width);
  Locate({0, count}, 0, std::ssize(bytes));
  ready_ = {0, count};
}

void PlainValues::OpenFrames(std::string_view frames, std::int64_t size, std::int64_t count,
                             std::size_t width) {
  memory_.Clear();
  Start(memory_.Extend(size), size, count, width);
  std::int64_t start = 0;
  while (!frames.empty()) {
    const Frame frame = parts_.emplace_back(Frame::First(frames), start).frame;
    frames.remove_prefix(frame.stored.size());
    start += frame.size;
  }
  Expect(start == size);
}

void PlainValues::MakeReady(std::int64_t number) {
  Expect(number < count_ && !parts_.empty());
  const std::int64_t frames = std::ssize(parts_);
  const std::int64_t frame = FrameOfValue(number, frames, count_);
  const Numbers values = {FirstValueOfFrame(frame, frames, count_),
                          FirstValueOfFrame(frame + 1, frames, count_)};
  if (Part& part = parts_[frame]; !part.is_unpacked) {
    Decompress(kZstd, part.frame.stored, memory_.data() + part.start, part.frame.size);
    Expect(Locate(values, part.start, part.frame.size) == part.frame.size);
    part.is_unpacked = true;
  }
  ready_ = values;
}

std::int64_t PlainValues::Locate(Numbers values, std::int64_t start, std::int64_t size) {
  if (const auto width = static_cast<std::int64_t>(width_); width > 0) {
    Expect(start == values.begin * width);
    return (values.end - values.begin) * width;
  }
  ByteReader rest({bytes_ + start, static_cast<std::size_t>(size)});
  for (std::int64_t number = values.begin; number < values.end; ++number) {
    starts_[number] = static_cast<std::uint32_t>(rest.rest().begin() - bytes_);
    rest.Counted();
  }
  return size - std::ssize(rest.rest());
}

}  // namespace mwhist::iceberg::point
