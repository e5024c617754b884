#include "sources/baseline/text_column.h"

#include <arrow/array/array_binary.h>
#include <arrow/buffer.h>
#include <arrow/util/bitmap_generate.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>

#include <cstring>
#include <utility>

#include "base/arrow_status.h"

namespace mwhist::sources {
namespace {

// Copies of a fixed size need no call, and two that overlap cover a range of sizes.
void CopyShort(std::string_view text, char* into) {
  const auto copy_ends = [&](std::size_t size) {
    std::memcpy(into, text.begin(), size);
    std::memcpy(into + text.size() - size, text.end() - size, size);
  };
  if (text.size() >= 16 && text.size() <= 32) return copy_ends(16);
  if (text.size() >= 8 && text.size() < 16) return copy_ends(8);
  if (text.size() >= 4 && text.size() < 8) return copy_ends(4);
  text.copy(into, text.size());
}

}  // namespace

bool TextColumn::CanRead(const parquet::ColumnDescriptor& column) {
  return column.logical_type()->is_string() && column.max_repetition_level() == 0 &&
         column.path()->ToDotVector().size() == 1;
}

TextColumn::TextColumn(parquet::RowGroupReader& group, int column)
    : leaf_(group, column),
      defined_(group.metadata()->schema()->Column(column)->max_definition_level()) {}

std::shared_ptr<arrow::Array> TextColumn::Next(std::int64_t rows) {
  leaf_.Read(rows);
  std::int64_t size = 0;
  for (std::size_t value = 0; value < leaf_.values(); ++value)
    size += std::ssize(leaf_.Text(value));
  if (!std::in_range<std::int32_t>(size))
    throw parquet::ParquetException("a few rows hold over 2 GB");

  const std::shared_ptr<arrow::Buffer> text = Unwrap(arrow::AllocateBuffer(size));
  const std::shared_ptr<arrow::Buffer> offsets = Unwrap(arrow::AllocateBuffer(4 * (rows + 1)));
  char* const bytes = text->mutable_data_as<char>();
  auto* offset = offsets->mutable_data_as<std::int32_t>();
  std::int32_t end = *offset = 0;
  for (std::size_t value = 0; const std::int16_t level : leaf_.definitions()) {
    if (level == defined_) {
      const std::string_view own = leaf_.Text(value++);
      CopyShort(own, bytes + end);
      end += static_cast<std::int32_t>(own.size());
    }
    *++offset = end;
  }

  const std::int64_t nulls = rows - static_cast<std::int64_t>(leaf_.values());
  std::shared_ptr<arrow::Buffer> valid;
  if (nulls > 0) {
    valid = Unwrap(arrow::AllocateEmptyBitmap(rows));
    arrow::internal::GenerateBitsUnrolled(
        valid->mutable_data(), 0, rows,
        [&, level = leaf_.definitions().begin()] mutable { return *level++ == defined_; });
  }
  return std::make_shared<arrow::StringArray>(rows, offsets, text, valid, nulls);
}

}  // namespace mwhist::sources
