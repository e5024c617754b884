#pragma once

// Parquet's encoding of small numbers, in runs that are either repeated or bit-packed.

#include <cstdint>
#include <span>

#include "iceberg/parquet/byte_buffer.h"

namespace mwhist::iceberg::encode {

void PutVarint(std::uint64_t number, ByteBuffer& into);

// Each number takes `width` bits, and the last eight are filled up with zeros.
void PutBitPacked(std::span<const std::uint8_t> numbers, int width, ByteBuffer& into);

void PutHybrid(std::span<const std::uint8_t> levels, int width, ByteBuffer& into);
void PutHybrid(std::span<const std::uint32_t> indices, int width, ByteBuffer& into);

}  // namespace mwhist::iceberg::encode
