#pragma once

// The recording's files, and ways to write them again.

#include <arrow/buffer.h>
#include <arrow/io/compressed.h>
#include <arrow/io/memory.h>
#include <arrow/util/compression.h>
#include <gmock/gmock.h>

#include <string>
#include <string_view>

#include "base/arrow_status.h"
#include "io/input_files.h"

namespace mwhist::sources::samples {

inline std::string DumpPath(std::string_view wiki, std::string_view month = "2026-03") {
  return fmt::format("data/recording/dumps/{0}/{1}/{0}.{1}.all-time.tsv.bz2", month, wiki);
}

inline std::string Unpacked(const std::string& path) {
  std::string text(std::size_t{4} << 20, '\0');
  text.resize(io::InputStream({.path = path}).Read(text));
  return text;
}

// Level 1 gives bzip2 its smallest blocks, of 100 kB.
inline std::string Packed(std::string_view text,
                          arrow::Compression::type format = arrow::Compression::BZ2) {
  const auto codec = Unwrap(arrow::util::Codec::Create(format, 1));
  const auto bytes = Unwrap(arrow::io::BufferOutputStream::Create());
  const auto packer = Unwrap(arrow::io::CompressedOutputStream::Make(codec.get(), bytes));
  Check(packer->Write(text));
  Check(packer->Close());
  return Unwrap(bytes->Finish())->ToString();
}

// The message of the BadInput that `work` throws.
template <typename Work>
std::string Refusal(Work work) {
  try {
    work();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), ErrorKind::kBadInput) << error.what();
    return error.what();
  }
  return "(accepted)";
}

}  // namespace mwhist::sources::samples
