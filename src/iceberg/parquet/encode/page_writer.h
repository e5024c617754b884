#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/util/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

#include "iceberg/parquet/byte_buffer.h"
#include "iceberg/parquet/writer_options.h"

namespace mwhist::iceberg::encode {

struct Page {
  enum class Kind : std::uint8_t { kPlain, kIndices, kDictionary };

  Kind kind = Kind::kPlain;
  std::int64_t count = 0;  // Of its levels, or a dictionary's values.
  std::string_view levels;
  // Its values, which lie end to end. Under zstd, each part becomes a frame: see frames.h.
  std::span<const std::string_view> parts;
  // They look random, so only the cheapest compression is tried.
  bool is_dense = false;
};

// Compresses version 1 pages and writes them, each with its header and checksum.
class PageWriter {
 public:
  // The file must outlive the writer. Throws if the options name no codec.
  PageWriter(const WriterOptions& options, arrow::io::OutputStream& file);
  ~PageWriter();

  arrow::Compression::type codec() const { return codec_; }
  // Where the next page goes.
  std::int64_t position() const;

  // Returns the page's size, were it not compressed.
  std::int64_t Write(const Page& page);

 private:
  void CompressFrames(const Page& page);
  void CompressWhole(const Page& page);

  arrow::io::OutputStream* file_;
  arrow::Compression::type codec_;
  int zstd_level_;
  std::unique_ptr<arrow::util::Codec> other_codec_;
  ByteBuffer joined_;
  ByteBuffer body_;
  ByteBuffer header_;
};

}  // namespace mwhist::iceberg::encode
