#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "iceberg/parquet/byte_buffer.h"
#include "iceberg/parquet/point/byte_reader.h"
#include "iceberg/parquet/point/leaf.h"
#include "iceberg/parquet/point/plain_values.h"

namespace mwhist::iceberg::point {

struct StoredChunk {
  std::string_view path;  // For messages.
  std::int64_t codec = 0;
  // Only in our own files does a page's number of frames tell where each value is.
  bool is_ours = false;
  std::string_view dictionary_page;  // May be empty. It is unpacked when first needed.
};

// Moves forward through pages of one column chunk, decoding only the values asked for. It knows
// version 1 pages of PLAIN and dictionary values. Values are in their plain form, and live until
// the next page is opened. A page that fails its checksum is Corrupt; any other surprise is
// Unfamiliar.
class PageDecoder {
 public:
  void OpenChunk(const StoredChunk& chunk, const Leaf& leaf);
  // `rows` is how many the offset index gives the page. Callers must not go past them.
  void OpenPage(std::string_view bytes, std::int64_t rows);

  void SkipRows(std::int64_t rows);

  // For a leaf that is not repeated: the next row's value.
  std::optional<std::string_view> NextValue();
  // The same for many rows. Calls `visit(value, first row, rows)` for those that are not NULL,
  // together where they come cheaply. The first of all is row 0.
  void VisitValues(std::int64_t rows, auto visit) {
    Assert(!leaf_.repeated() && leaf_.physical != Physical::kBoolean, "a key is a flat column");
    PassRows(rows);
    for (std::int64_t row = 0; row < rows;) {
      const auto [level, count] =
          leaf_.value_level > 0 ? definitions_.NextRun(rows - row) : HybridReader::Run{0, rows};
      const std::int64_t end = row + count;
      while (level == leaf_.value_level && row < end) {
        if (indices_) {
          const auto [index, repeats] = indices_->NextRun(end - row);
          visit(Lookup(index), std::exchange(row, row + repeats), repeats);
        } else {
          visit(plain_.At(next_value_++), row++, 1);
        }
      }
      row = end;
    }
  }

  // For a repeated leaf: the next row's elements, or false if the row is NULL.
  bool NextList(std::vector<std::optional<std::string_view>>& elements);

 private:
  // Passes the repetition levels of this many rows, and returns how many there were.
  std::int64_t PassRows(std::int64_t rows);
  std::string_view NextPresent();
  void OpenDictionary();
  std::string_view Lookup(std::uint32_t index) {
    if (!has_dictionary_) OpenDictionary();
    return dictionary_.At(index);
  }

  StoredChunk chunk_;
  Leaf leaf_;

  bool has_dictionary_ = false;  // It has been opened.
  ByteBuffer dictionary_memory_;
  PlainValues dictionary_;

  ByteBuffer page_memory_;
  std::int64_t levels_left_ = 0;
  HybridReader repetitions_;  // One level ahead: a row ends only where the next one starts.
  HybridReader definitions_;
  std::optional<HybridReader> indices_;
  PlainValues plain_;
  std::string_view booleans_;
  std::int64_t next_value_ = 0;  // Of either of those.
};

}  // namespace mwhist::iceberg::point
