#pragma once

// The revision index keeps records of numbers in blocks that are searched without being unpacked.

#include <array>
#include <compare>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace mwhist::store {

// The index cannot be trusted. It is only a cache, so the remedy is to build it again.
class IndexDamaged : public Error {
 public:
  explicit IndexDamaged(const std::string& message)
      : Error(ErrorKind::kFailed, message, Cause::kCorrupt) {}
};

// Its first number always stands for the wiki.
struct RecordKey {
  static constexpr std::size_t kSize = 4;

  constexpr std::int64_t& operator[](std::size_t place) { return numbers[place]; }
  constexpr std::int64_t operator[](std::size_t place) const { return numbers[place]; }
  auto operator<=>(const RecordKey&) const = default;

  // NOLINTNEXTLINE(modernize-avoid-c-arrays): std::array would compare by calls to the library.
  std::int64_t numbers[kSize];
};

struct Record {
  RecordKey key{};
  std::array<std::int64_t, 4> values{};
  std::string_view blob;

  // A tombstone hides the same key in older segments.
  static constexpr std::int64_t kTombstoneBit = 1;
  bool is_tombstone() const { return (values[0] & kTombstoneBit) != 0; }
};

// Of its blob and all but its first value. A key may end in this, which then takes no room.
std::int64_t DigestOf(const Record& record);

// Each column of a block holds its cells' distances from a straight line, in as few bits as all
// need: none for ids that count up. Equal blobs are held once, and compressed.
class Block {
 public:
  static constexpr std::size_t kMostRecords = 128;

  static void Pack(std::span<const Record> records, std::string& out);

  // Room for a packed block, to be filled before Open.
  std::span<char> Reserve(std::size_t bytes);
  // False if the bytes are not what Pack wrote.
  [[nodiscard]] bool Open();

  std::size_t size() const { return count_; }
  std::int64_t Value(std::size_t row, std::size_t index) const {
    return Cell(row, kKeyColumns + index);
  }
  RecordKey KeyAt(std::size_t row) const {
    return {Cell(row, 0), Cell(row, 1), Cell(row, 2), LastOfKey(row)};
  }
  // `key` is the row's.
  Record At(std::size_t row, const RecordKey& key) const {
    return {key, {Value(row, 0), Value(row, 1), Value(row, 2), Value(row, 3)}, BlobAt(row)};
  }
  // The first row whose key is not less, or size().
  std::size_t LowerBound(const RecordKey& key) const;

  // The key's, the values, and the blob's number.
  static constexpr std::size_t kKeyColumns = RecordKey::kSize;
  static constexpr std::size_t kBlobColumn = 8;
  static constexpr std::size_t kColumns = 9;

  // A cell is `unit * (base + slope * row + its bits)`, in arithmetic that wraps around.
  struct Column {
    std::uint64_t unit = 1;
    std::uint64_t base = 0;
    std::uint64_t slope = 0;
    std::size_t width = 0;  // In bits.
    std::uint64_t mask = 0;
    std::size_t start = 0;  // Of its bits, in bytes.
  };

 private:
  std::int64_t Cell(std::size_t row, std::size_t index) const {
    const Column& column = columns_[index];
    const std::size_t bit = row * column.width;
    std::uint64_t word = 0;
    std::memcpy(&word, bytes_.data() + column.start + (bit / 8), sizeof word);
    return static_cast<std::int64_t>(
        column.unit * (column.base + (column.slope * row) + ((word >> (bit % 8)) & column.mask)));
  }
  std::string_view BlobAt(std::size_t row) const { return blobs_[Cell(row, kBlobColumn)]; }
  std::int64_t LastOfKey(std::size_t row) const {
    if (!has_digests_) return Cell(row, kKeyColumns - 1);
    return DigestOf(
        {.values = {0, Value(row, 1), Value(row, 2), Value(row, 3)}, .blob = BlobAt(row)});
  }

  std::string bytes_;
  std::size_t count_ = 0;
  bool has_digests_ = false;
  std::vector<char> blob_text_;
  std::vector<std::string_view> blobs_;
  std::array<Column, kColumns> columns_;
};

}  // namespace mwhist::store
