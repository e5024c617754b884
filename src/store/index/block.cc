#include "store/index/block.h"

#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <limits>

namespace mwhist::store {
namespace {

static_assert(std::endian::native == std::endian::little);

// Cells are read and written as whole words, so a block ends with one to spare.
constexpr std::size_t kWord = sizeof(std::uint64_t);

std::uint64_t Checksum(std::string_view block) {
  return XXH3_64bits(block.data() + kWord, block.size() - kWord);
}

}  // namespace

void Block::Pack(std::span<const Record> records, std::string& out) {
  Assert(!records.empty() && records.size() <= kMostRecords, "the records fit one block");
  using Cells = std::array<std::int64_t, kColumns>;
  std::array<Cells, kMostRecords> rows;  // NOLINT(cppcoreguidelines-pro-type-member-init)
  Header header{.count = static_cast<std::uint32_t>(records.size())};
  Cells most;
  header.least.fill(std::numeric_limits<std::int64_t>::max());
  most.fill(std::numeric_limits<std::int64_t>::min());
  std::size_t blob_bytes = 0;
  for (std::size_t row = 0; row < records.size(); ++row) {
    Cells& cells = rows.at(row);
    std::ranges::copy(records[row].key, cells.begin());
    std::ranges::copy(records[row].values, cells.begin() + kKeyColumns);
    blob_bytes += records[row].blob.size();
    cells[kBlobEndColumn] = static_cast<std::int64_t>(blob_bytes);
    for (std::size_t column = 0; column < kColumns; ++column) {
      header.least[column] = std::min(header.least[column], cells[column]);
      most[column] = std::max(most[column], cells[column]);
    }
  }
  const auto distance = [&](std::int64_t value, std::size_t column) {
    return static_cast<std::uint64_t>(value) - static_cast<std::uint64_t>(header.least[column]);
  };
  for (std::size_t column = 0; column < kColumns; ++column) {
    const int width = (std::bit_width(distance(most[column], column)) + 7) / 8;
    header.offset[column + 1] = static_cast<std::uint8_t>(header.offset[column] + width);
  }

  const std::size_t start = out.size();
  const std::size_t row_bytes = header.offset[kColumns];
  out.resize(start + sizeof header + (records.size() * row_bytes) + blob_bytes + kWord);
  char* at = out.data() + start + sizeof header;
  for (std::size_t row = 0; row < records.size(); ++row, at += row_bytes) {
    for (std::size_t column = 0; column < kColumns; ++column) {
      const std::uint64_t word = distance(rows[row][column], column);
      std::memcpy(at + header.offset[column], &word, kWord);
    }
  }
  for (const Record& record : records) at = std::ranges::copy(record.blob, at).out;
  std::memcpy(out.data() + start, &header, sizeof header);
  const std::uint64_t checksum = Checksum(std::string_view(out).substr(start));
  std::memcpy(out.data() + start, &checksum, kWord);
}

std::span<char> Block::Reserve(std::size_t bytes) {
  bytes_.resize(bytes);
  return bytes_;
}

bool Block::Open() {
  if (bytes_.size() < sizeof header_) return false;
  std::memcpy(&header_, bytes_.data(), sizeof header_);
  for (std::size_t column = 0; column < kColumns; ++column) {
    const auto width =
        static_cast<std::size_t>(header_.offset[column + 1] - header_.offset[column]);
    masks_[column] = width >= kWord ? ~std::uint64_t{0} : (std::uint64_t{1} << (8 * width)) - 1;
  }
  return header_.checksum == Checksum(bytes_);
}

Record Block::At(std::size_t row) const {
  const auto from = static_cast<std::size_t>(row == 0 ? 0 : Cell(row - 1, kBlobEndColumn));
  const auto to = static_cast<std::size_t>(Cell(row, kBlobEndColumn));
  return {KeyAt(row),
          {Value(row, 0), Value(row, 1), Value(row, 2), Value(row, 3)},
          {bytes_.data() + RowStart(size()) + from, to - from}};
}

std::size_t Block::LowerBound(const RecordKey& key) const {
  const auto is_less = [&](std::size_t row) {
    for (std::size_t column = 0; column < kKeyColumns; ++column) {
      if (const std::int64_t cell = Cell(row, column); cell != key[column]) {
        return cell < key[column];
      }
    }
    return false;
  };
  std::size_t low = 0;
  for (std::size_t high = size(); low < high;) {
    const std::size_t middle = (low + high) / 2;
    if (is_less(middle)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

}  // namespace mwhist::store
