#pragma once

// Unpacking is most of a reconcile from dumps, and libbz2 spends most of that waiting for memory,
// as it undoes the block's sorting one byte after another. This decoder follows many stretches of
// the block at once.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace mwhist::sources {

// The content of the bzip2 block that takes exactly those bits, from its checksum on. Bits count
// from the top one of the first byte. Nothing if they are no such block, or it is randomised, or
// fails its checksum.
std::optional<std::string> DecodeBzip2Block(std::string_view bytes, std::size_t first_bit,
                                            std::size_t end_bit);

}  // namespace mwhist::sources
