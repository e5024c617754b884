#include "iceberg/parquet/byte_buffer.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/arrow_status.h"

namespace mwhist::iceberg {

void ByteBuffer::Grow(std::size_t count) {
  capacity_ = std::max({size_ + count, 2 * size_, expected_, std::size_t{112}}) + kSlack;
  auto larger = Unwrap(arrow::AllocateResizableBuffer(static_cast<std::int64_t>(capacity_)));
  char* const moved = larger->mutable_data_as<char>();
  std::copy_n(data_, size_, moved);
  data_ = moved;
  memory_ = std::move(larger);
}

std::shared_ptr<arrow::Buffer> ByteBuffer::Release() {
  Extend(0);
  Check(memory_->Resize(static_cast<std::int64_t>(size_), /*shrink_to_fit=*/false));
  expected_ = size_ + size_ / 8;
  data_ = nullptr;
  size_ = capacity_ = 0;
  return std::move(memory_);
}

}  // namespace mwhist::iceberg
