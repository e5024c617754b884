#pragma once

// A page that zstd compresses may be several frames end to end, which any reader unpacks as one
// text. Our large pages of plain values are: a frame of their levels, if they have any, and then
// frames that share the values evenly. So a scan gets large pages, and a fetch of one row unpacks
// one small frame of each. Files are stored this way, so the sharing must not change.

#include <cstdint>

namespace mwhist::iceberg {

constexpr std::int64_t FirstValueOfFrame(std::int64_t frame, std::int64_t frames,
                                         std::int64_t values) {
  return frame * values / frames;
}

constexpr std::int64_t FrameOfValue(std::int64_t value, std::int64_t frames, std::int64_t values) {
  return (((value + 1) * frames) - 1) / values;
}

}  // namespace mwhist::iceberg
