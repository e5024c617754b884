#pragma once

// The revision index keeps fixed-width records in blocks that are searched without being unpacked.

#include <array>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>

#include "base/error.h"

namespace mwhist::store {

// The index cannot be trusted. It is only a cache, so the remedy is to build it again.
class IndexDamaged : public Error {
 public:
  explicit IndexDamaged(const std::string& message)
      : Error(ErrorKind::kFailed, message, Cause::kCorrupt) {}
};

// Its first number always stands for the wiki.
using RecordKey = std::array<std::int64_t, 4>;

struct Record {
  RecordKey key{};
  std::array<std::int64_t, 4> values{};
  std::string_view blob;

  // A tombstone hides the same key in older segments.
  static constexpr std::int64_t kTombstoneBit = 1;
  bool is_tombstone() const { return (values[0] & kTombstoneBit) != 0; }
};

// Each column of a block holds the distance from its least value, in as few bytes as all need.
class Block {
 public:
  static constexpr std::size_t kMostRecords = 128;

  static void Pack(std::span<const Record> records, std::string& out);

  // Room for a packed block, to be filled before Open.
  std::span<char> Reserve(std::size_t bytes);
  // False if the bytes are not what Pack wrote.
  [[nodiscard]] bool Open();

  std::size_t size() const { return header_.count; }
  std::int64_t Value(std::size_t row, std::size_t index) const {
    return Cell(row, kKeyColumns + index);
  }
  RecordKey KeyAt(std::size_t row) const {
    return {Cell(row, 0), Cell(row, 1), Cell(row, 2), Cell(row, 3)};
  }
  Record At(std::size_t row) const;
  // The first row whose key is not less, or size().
  std::size_t LowerBound(const RecordKey& key) const;

 private:
  static constexpr std::size_t kKeyColumns = 4;
  static constexpr std::size_t kBlobEndColumn = 8;
  static constexpr std::size_t kColumns = 9;

  struct Header {
    std::uint64_t checksum = 0;
    std::array<std::int64_t, kColumns> least{};
    std::array<std::uint8_t, kColumns + 3> offset{};  // Within a row; then the row's length.
    std::uint32_t count = 0;
  };

  std::int64_t Cell(std::size_t row, std::size_t column) const {
    std::uint64_t word = 0;
    std::memcpy(&word, bytes_.data() + RowStart(row) + header_.offset[column], sizeof word);
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(header_.least[column]) +
                                     (word & masks_[column]));
  }
  std::size_t RowStart(std::size_t row) const {
    return sizeof(Header) + (row * header_.offset[kColumns]);
  }

  std::string bytes_;
  Header header_;
  std::array<std::uint64_t, kColumns> masks_{};
};

}  // namespace mwhist::store
