#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "iceberg/parquet/byte_buffer.h"
#include "iceberg/parquet/point/byte_reader.h"
#include "iceberg/parquet/point/leaf.h"

namespace mwhist::iceberg::point {

// Moves forward through pages of one column chunk, decoding only the values asked for. It knows
// version 1 pages of PLAIN and dictionary values. Values are in their plain form, and live until
// the next page is opened. A page that fails its checksum is Corrupt; any other surprise is
// Unfamiliar.
class PageDecoder {
 public:
  // Turns to another chunk. `dictionary_page`, which may be empty, is unpacked when first needed.
  // `path` is for messages.
  void OpenChunk(std::string_view path, const Leaf& leaf, std::int64_t codec,
                 std::string_view dictionary_page);
  // `rows` is how many the offset index gives the page. Callers must not go past them.
  void OpenPage(std::string_view page, std::int64_t rows);

  void SkipRows(std::int64_t rows);

  struct Run {
    std::optional<std::string_view> value;
    std::int64_t rows = 0;
  };
  // For a leaf that is not repeated: the next row, and those like it that come cheaply, up to
  // `limit` in all. Once it has been given a limit above 1, the page cannot skip rows.
  Run NextRun(std::int64_t limit);

  // For a repeated leaf: the next row's elements, or false if the row is NULL.
  bool NextList(std::vector<std::optional<std::string_view>>& elements);

 private:
  // Passes the repetition levels of this many rows, and returns how many there were.
  std::int64_t PassRows(std::int64_t rows);
  Run NextValues(std::int64_t limit);
  std::string_view Lookup(std::uint32_t index);

  std::string_view path_;
  Leaf leaf_;
  std::size_t width_ = 0;
  std::int64_t codec_ = 0;

  std::string_view dictionary_page_;
  ByteBuffer dictionary_memory_;
  std::optional<ByteReader> dictionary_;  // Where widths vary: what `entries_` has yet to take in.
  std::int64_t dictionary_size_ = 0;
  std::vector<std::string_view> entries_;

  ByteBuffer page_memory_;
  std::int64_t levels_left_ = 0;
  HybridReader repetitions_;  // One level ahead: a row ends only where the next one starts.
  HybridReader definitions_;
  std::int64_t present_ = 0;  // Rows whose definition levels are read, but not their values.
  std::optional<HybridReader> indices_;
  ByteReader plain_;
  std::int64_t next_bit_ = 0;  // Of plain booleans.
};

}  // namespace mwhist::iceberg::point
