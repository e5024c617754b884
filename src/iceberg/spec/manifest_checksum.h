#pragma once

// Avro's deflate has no checksum, so a flipped bit could change a file's bounds or a delete's
// target unnoticed. But an Avro writer may choose the 16 bytes of its sync marker, and ours are a
// mark and a hash of the rest. A key in the header would not do, as tools copy those.

#include <string>
#include <string_view>

namespace mwhist::iceberg {

// Takes and returns a whole Avro file.
std::string WithChecksum(std::string avro);

// Throws if the file has our mark and fails its checksum.
void VerifyChecksum(std::string_view avro);

}  // namespace mwhist::iceberg
