#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace mwhist::iceberg {

// No metadata file may hold more than this, once decompressed.
inline constexpr std::size_t kMaxMetadataBytes = std::size_t{512} << 20;

// `codec` is `gzip`, or one of Avro's: `null`, `deflate`, `snappy` and `zstandard`. Throws if the
// bytes are damaged or hold more than `limit`.
std::string Decompress(std::string_view codec, std::string_view bytes, std::size_t limit);

// Avro's `deflate`, the only compression that every Iceberg library reads.
std::string Deflate(std::string_view bytes);

}  // namespace mwhist::iceberg
