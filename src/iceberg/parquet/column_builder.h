#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "iceberg/parquet/byte_buffer.h"

namespace mwhist::iceberg {

// How Arrow lays out one of the types that ToArrow gives. A map is a list of structs.
enum class Layout : std::uint8_t { kBool, kFourBytes, kEightBytes, kFixed, kBytes, kList, kStruct };

Layout LayoutOf(const arrow::DataType& type);

// Builds an Arrow array of any such type from raw values. Unlike Arrow's own builders, it needs
// neither a virtual call nor a class for each type, so one loop can fill a whole row.
class ColumnBuilder {
 public:
  explicit ColumnBuilder(std::shared_ptr<arrow::DataType> type, bool nullable = true);

  Layout layout() const { return layout_; }
  int width() const { return width_; }
  std::vector<ColumnBuilder>& children() { return children_; }

  void AppendNull() { AppendBlank(false); }
  // For kBool, of std::uint8_t; for kFourBytes and kEightBytes, of that size.
  template <typename T>
  void AppendNumber(T value) {
    valid_.Put(true);
    values_.Put(value);
  }
  // A primitive value's bytes, as many as its layout needs. A boolean is one byte.
  void AppendValue(std::string_view bytes) {
    valid_.Put(true);
    values_.Append(bytes);
    if (layout_ == Layout::kBytes) offsets_.Put(end_ += bytes.size());
  }
  // The same for many, NULLs too: room for a byte of 0 or 1 and a number for each.
  struct Room {
    char* valid;
    char* values;
  };
  Room ExtendNumbers(std::size_t count) {
    return {valid_.Extend(count), values_.Extend(count * width_)};
  }
  // For kBytes: `value_of(0)` and so on, which lie in a ByteBuffer and take at most `most_bytes`.
  void AppendBytes(std::size_t count, std::size_t most_bytes, auto value_of) {
    char* const valid = valid_.Extend(count);
    char* const ends = offsets_.Extend(count * sizeof end_);
    char* at = values_.Extend(most_bytes);
    std::uint32_t end = end_;
    for (std::size_t i = 0; i < count; ++i) {
      const std::optional<std::string_view> value = value_of(i);
      valid[i] = value ? 1 : 0;
      if (value) {
        // A copy of a fixed size needs no call.
        if (value->size() <= ByteBuffer::kSlack) {
          std::memcpy(at, value->begin(), ByteBuffer::kSlack);
        } else {
          value->copy(at, value->size());
        }
        at += value->size();
        end += value->size();
      }
      std::memcpy(ends + (i * sizeof end), &end, sizeof end);
    }
    values_.Shorten(values_.data() + values_.size() - at);
    end_ = end;
  }
  // The elements or fields are appended to the children, before or after.
  void AppendList(std::uint32_t elements) {
    valid_.Put(true);
    offsets_.Put(end_ += elements);
  }
  void AppendStruct() { valid_.Put(true); }

  // Leaves the builder empty.
  std::shared_ptr<arrow::ArrayData> Finish();

 private:
  void AppendBlank(bool valid) {
    valid_.Put(valid);
    switch (layout_) {
      case Layout::kBool:
      case Layout::kFourBytes:
      case Layout::kEightBytes:
        std::memset(values_.Extend(width_), 0, 8);
        break;
      case Layout::kBytes:
      case Layout::kList:
        offsets_.Put(end_);
        break;
      default:
        AppendWideBlank();
    }
  }
  void AppendWideBlank();

  Layout layout_;
  bool nullable_;
  int width_ = 0;
  std::uint32_t end_ = 0;  // The last offset.
  ByteBuffer valid_;       // A byte for each value.
  ByteBuffer values_;
  ByteBuffer offsets_;
  std::vector<ColumnBuilder> children_;
  std::shared_ptr<arrow::DataType> type_;
};

}  // namespace mwhist::iceberg
