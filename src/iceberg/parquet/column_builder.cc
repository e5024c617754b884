#include "iceberg/parquet/column_builder.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/bitmap_ops.h>

#include <limits>
#include <utility>

#include "base/error.h"

namespace mwhist::iceberg {
namespace {

// Turns bytes of 0 or 1 into a bitmap, and clears them.
std::shared_ptr<arrow::Buffer> PackBits(ByteBuffer& bytes) {
  const std::size_t size = (bytes.size() + 7) / 8;
  std::memset(bytes.Extend(0), 0, 8);
  ByteBuffer bits;
  char* const packed = bits.Extend(size);
  for (std::size_t i = 0; i < size; ++i) {
    // The product gathers the low bit of each byte in its top byte.
    packed[i] =
        static_cast<char>((Load<std::uint64_t>(bytes.data() + 8 * i) * 0x0102040810204080) >> 56);
  }
  bytes.Clear();
  return bits.Release();
}

}  // namespace

Layout LayoutOf(const arrow::DataType& type) {
  switch (type.id()) {
    case arrow::Type::BOOL:
      return Layout::kBool;
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return Layout::kBytes;
    case arrow::Type::LIST:
    case arrow::Type::MAP:
      return Layout::kList;
    case arrow::Type::STRUCT:
      return Layout::kStruct;
    default:
      if (type.byte_width() == 4) return Layout::kFourBytes;
      return type.byte_width() == 8 ? Layout::kEightBytes : Layout::kFixed;
  }
}

ColumnBuilder::ColumnBuilder(std::shared_ptr<arrow::DataType> type, bool nullable)
    : layout_(LayoutOf(*type)),
      nullable_(nullable),
      width_(layout_ == Layout::kBool ? 1 : type->byte_width()),
      type_(std::move(type)) {
  for (const auto& field : type_->fields())
    children_.emplace_back(field->type(), field->nullable());
  if (layout_ == Layout::kBytes || layout_ == Layout::kList) offsets_.Put(end_);
}

void ColumnBuilder::AppendWideBlank() {
  if (layout_ == Layout::kFixed) std::memset(values_.Extend(width_), 0, width_);
  // Parquet's writer refuses a NULL in a required field, even below a NULL struct.
  for (ColumnBuilder& child : children_) child.AppendBlank(!child.nullable_);
}

std::shared_ptr<arrow::ArrayData> ColumnBuilder::Finish() {
  if (values_.size() > std::numeric_limits<std::int32_t>::max()) {
    throw Failure("one batch of rows holds over 2 GB in a column");
  }
  const auto length = static_cast<std::int64_t>(valid_.size());
  arrow::BufferVector buffers;
  buffers.reserve(3);
  buffers.push_back(PackBits(valid_));
  const std::int64_t nulls = length - arrow::internal::CountSetBits(buffers[0]->data(), 0, length);
  if (nulls == 0) buffers[0] = nullptr;
  if (layout_ == Layout::kBytes || layout_ == Layout::kList) {
    buffers.push_back(offsets_.Release());
    offsets_.Put(end_ = 0);
  }
  if (layout_ < Layout::kList) {
    buffers.push_back(layout_ == Layout::kBool ? PackBits(values_) : values_.Release());
  }
  arrow::ArrayDataVector children;
  for (ColumnBuilder& child : children_) children.push_back(child.Finish());
  return arrow::ArrayData::Make(type_, length, std::move(buffers), std::move(children), nulls);
}

}  // namespace mwhist::iceberg
