#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <span>

#include "iceberg/parquet/byte_buffer.h"
#include "iceberg/parquet/encode/dictionary.h"

namespace parquet {
class ColumnDescriptor;
}

namespace mwhist::iceberg::encode {

// Appends a byte of 0 or 1 for each of `count` bits, from the `first` on.
void PutBitsAsBytes(const void* bits, std::int64_t first, std::int64_t count, ByteBuffer& into);

// One Parquet column of the row group that is being filled: its levels, a byte for each, and its
// values. Those are numbers in a dictionary for as long as that pays, and else plain.
class LeafValues {
 public:
  // The column must outlive this.
  LeafValues(const parquet::ColumnDescriptor& column, std::int64_t most_dictionary_bytes);

  const parquet::ColumnDescriptor& column() const { return *column_; }
  // Of a plain value, with a boolean as one byte. 0 if it varies.
  std::size_t width() const { return width_; }
  std::int64_t count() const { return count_; }
  // Of the levels and the values, were they plain.
  std::int64_t bytes() const {
    return plain_bytes_ + std::ssize(definitions) + std::ssize(repetitions);
  }

  // Takes those of a primitive array's values that are not NULL, from one row up to another.
  void Append(const arrow::ArrayData& array, std::int64_t begin, std::int64_t end);
  // Ends the appending, and decides on the dictionary.
  void Finish();
  void Clear();

  bool has_dictionary() const { return has_dictionary_; }
  const Dictionary& dictionary() const { return dictionary_; }
  std::span<const std::uint32_t> indices() const {
    return {reinterpret_cast<const std::uint32_t*>(values_.data()), values_.size() / 4};
  }
  // The values, or the dictionary's if there is one.
  std::string_view plain() const { return has_dictionary_ ? dictionary_.plain() : values_.view(); }

  // Each is empty if the column's greatest such level is 0.
  ByteBuffer definitions;
  ByteBuffer repetitions;

 private:
  // The rows count from the start of the array's buffers, and none is NULL.
  void AppendRun(const arrow::ArrayData& array, std::int64_t begin, std::int64_t rows);
  template <typename Word>
  void AppendWords(const Word* words, std::int64_t rows);
  void AppendBytes(const std::int32_t* offsets, const char* bytes, std::int64_t rows);
  void AppendDecimals(const char* decimals, std::int64_t rows);
  void DropDictionary();

  const parquet::ColumnDescriptor* column_;
  std::size_t width_;
  std::int64_t most_dictionary_bytes_;
  std::int64_t count_ = 0;
  std::int64_t plain_bytes_ = 0;
  bool has_dictionary_ = false;
  Dictionary dictionary_;
  ByteBuffer values_;
};

}  // namespace mwhist::iceberg::encode
