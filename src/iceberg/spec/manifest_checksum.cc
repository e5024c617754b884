#include "iceberg/spec/manifest_checksum.h"

#include <xxhash.h>

#include <array>
#include <bit>
#include <ranges>

#include "base/error.h"

namespace mwhist::iceberg {
namespace {

constexpr std::size_t kMarkerBytes = 16;
constexpr std::string_view kMarkerStart{"mwhist\0\1", 8};

// The marker ends the header and each block.
std::string_view MarkerOf(std::string_view avro) {
  return avro.substr(avro.size() - std::min(avro.size(), kMarkerBytes));
}

std::string RightMarker(std::string_view avro) {
  std::uint64_t hash = 0;
  for (const auto part : std::views::split(avro, MarkerOf(avro))) {
    hash = XXH3_64bits_withSeed(part.data(), part.size(), hash);
  }
  const auto bytes = std::bit_cast<std::array<char, sizeof hash>>(hash);
  return std::string(kMarkerStart).append(bytes.data(), bytes.size());
}

}  // namespace

std::string WithChecksum(std::string avro) {
  const std::string old(MarkerOf(avro));
  const std::string marker = RightMarker(avro);
  for (std::size_t at = 0; (at = avro.find(old, at)) != std::string::npos; at += kMarkerBytes) {
    avro.replace(at, kMarkerBytes, marker);
  }
  return avro;
}

void VerifyChecksum(std::string_view avro) {
  const std::string_view marker = MarkerOf(avro);
  if (marker.starts_with(kMarkerStart) && marker != RightMarker(avro)) {
    throw Corrupt("it fails its checksum");
  }
}

}  // namespace mwhist::iceberg
