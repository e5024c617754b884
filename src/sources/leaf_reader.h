#pragma once

#include <parquet/types.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/arena.h"

namespace parquet {
class ColumnReader;
class RowGroupReader;
}  // namespace parquet

namespace mwhist::sources {

// Reads one Parquet column of one row group, some rows at a time. Text stays where it lies in its
// page or dictionary: copying it into Arrow's arrays would take longer than parsing JSON does.
// Throws parquet::ParquetException if the column is damaged.
class LeafReader {
 public:
  enum class Kind : std::uint8_t { kText, kFlag, kInteger, kTime, kFloat, kDouble };

  LeafReader(parquet::RowGroupReader& group, int column);
  LeafReader(const LeafReader&) = delete;
  LeafReader& operator=(const LeafReader&) = delete;
  ~LeafReader();

  Kind kind() const { return kind_; }

  // Turns to the next rows. What follows is about those, until the next call.
  void Read(std::int64_t rows);

  std::span<const std::int16_t> definitions() const { return {definitions_.data(), levels_}; }
  // Empty unless it lies within a list or a map.
  std::span<const std::int16_t> repetitions() const {
    return {repetitions_.data(), std::min(levels_, repetitions_.size())};
  }
  bool IsUtf8() const;

  // Values are numbered without the NULLs. A time is in microseconds, and a flag is 0 or 1.
  std::size_t values() const { return values_; }
  std::string_view Text(std::size_t value) const { return std::string_view(texts_[value]); }
  std::int64_t Integer(std::size_t value) const { return integers_[value]; }
  double Real(std::size_t value) const { return reals_[value]; }

 private:
  void ReadLevels(std::size_t count);
  template <typename Physical>
  std::size_t ReadAs(std::size_t count);
  void Keep(std::span<const std::int64_t> numbers);
  void KeepBytes(std::string_view bytes);
  void KeepText(std::string_view text);
  void CopyTexts();

  const parquet::ColumnDescriptor* column_;
  Kind kind_;
  std::shared_ptr<parquet::ColumnReader> reader_;
  std::int64_t levels_left_ = 0;
  bool texts_last_a_page_ = true;  // Or else only until the library reads more.

  // Each may go on past the current rows, as a list ends only where the next row starts.
  std::vector<std::int16_t> definitions_;
  std::vector<std::int16_t> repetitions_;
  std::vector<parquet::ByteArray> texts_;  // With room for more.
  std::size_t text_count_ = 0;
  std::vector<std::int64_t> integers_;
  std::vector<double> reals_;
  std::size_t levels_ = 0;
  std::size_t values_ = 0;
  Arena copies_;
};

}  // namespace mwhist::sources
