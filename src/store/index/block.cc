#include "store/index/block.h"

#include <arrow/util/compression.h>
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <limits>

#include "base/arrow_status.h"
#include "model/codec.h"

// A block is a checksum; its number of records, the size of its blobs, its unit of time, and
// whether its keys end in digests; which columns are not all zeros, and each such one's line and
// width; their bits; and the blobs.

namespace mwhist::store {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t kWord = sizeof(std::uint64_t);
// Wider cells could straddle a word, so they take all of one.
constexpr std::size_t kWidestPacked = 56;
// This column has times, in microseconds. Most are whole seconds or milliseconds.
constexpr std::size_t kTimeColumn = Block::kKeyColumns + 1;
constexpr std::array<std::int64_t, 3> kUnits = {1, 1'000, 1'000'000};

using Cells = std::span<std::int64_t>;

std::uint64_t Checksum(std::string_view block) {
  return XXH3_64bits(block.data() + kWord, block.size() - kWord);
}

// Divides the cells by the largest unit that leaves no rest, and returns its place in kUnits.
std::size_t DivideByUnit(Cells cells) {
  std::size_t unit = 0;
  const auto is_whole = [](std::int64_t cell) { return cell % kUnits[1] == 0; };
  for (; unit + 1 < kUnits.size() && std::ranges::all_of(cells, is_whole); ++unit) {
    for (std::int64_t& cell : cells) cell /= kUnits[1];
  }
  return unit;
}

Block::Column LineWith(std::uint64_t slope, Cells cells) {
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  std::int64_t most = std::numeric_limits<std::int64_t>::min();
  for (std::uint64_t rise = 0; const std::int64_t cell : cells) {
    const auto distance = static_cast<std::int64_t>(static_cast<std::uint64_t>(cell) - rise);
    least = std::min(least, distance);
    most = std::max(most, distance);
    rise += slope;
  }
  const auto base = static_cast<std::uint64_t>(least);
  const std::size_t width = std::bit_width(static_cast<std::uint64_t>(most) - base);
  return {.base = base, .slope = slope, .width = width > kWidestPacked ? 64 : width};
}

// The level one, or that from the first cell to the last.
Block::Column BestLine(Cells cells) {
  const Block::Column level = LineWith(0, cells);
  if (level.width == 0 || cells.back() <= cells.front()) return level;
  const std::uint64_t slope =
      (static_cast<std::uint64_t>(cells.back()) - static_cast<std::uint64_t>(cells.front())) /
      (cells.size() - 1);
  const Block::Column sloping = slope > 0 ? LineWith(slope, cells) : level;
  return sloping.width < level.width ? sloping : level;
}

std::size_t BytesOf(const Block::Column& column, std::size_t rows) {
  return ((rows * column.width) + 7) / 8;
}

void PutCells(Cells cells, const Block::Column& column, char* at) {
  std::uint64_t bits = 0;
  std::size_t count = 0;
  for (std::uint64_t line = column.base; const std::int64_t cell : cells) {
    bits |= (static_cast<std::uint64_t>(cell) - line) << count;
    line += column.slope;
    count += column.width;
    std::memcpy(at, &bits, kWord);
    at += count / 8;
    bits = count == 64 ? 0 : bits >> (count / 8 * 8);
    count %= 8;
  }
}

// Returns the distinct blobs, each after its size, and gives each record's number. That of the
// empty one is 0.
std::string JoinBlobs(std::span<const Record> records, Cells numbers) {
  std::string blobs;
  std::int64_t count = 0;
  std::array<std::uint8_t, 8 * Block::kMostRecords> last_with_hash{};
  for (std::size_t row = 0; row < records.size(); ++row) {
    const std::string_view blob = records[row].blob;
    numbers[row] = 0;
    if (blob.empty()) continue;
    std::uint8_t& last =
        last_with_hash[XXH3_64bits(blob.data(), blob.size()) % last_with_hash.size()];
    if (last < row && records[last].blob == blob) {
      numbers[row] = numbers[last];
    } else {
      model::Encoder(blobs).Text(blob);
      numbers[row] = ++count;
      last = static_cast<std::uint8_t>(row);
    }
  }
  return blobs;
}

arrow::util::Codec& BlobCodec() {
  thread_local const auto kCodec = Unwrap(arrow::util::Codec::Create(arrow::Compression::LZ4));
  return *kCodec;
}

std::string CompressBlobs(std::string_view blobs) {
  if (blobs.empty()) return {};
  const auto* from = reinterpret_cast<const std::uint8_t*>(blobs.data());
  std::string packed(BlobCodec().MaxCompressedLen(std::ssize(blobs), from), '\0');
  packed.resize(Unwrap(BlobCodec().Compress(std::ssize(blobs), from, std::ssize(packed),
                                            reinterpret_cast<std::uint8_t*>(packed.data()))));
  return packed;
}

// Fills all of `blobs`, or returns false.
bool DecompressBlobs(std::string_view packed, std::span<char> blobs) {
  return blobs.empty() ||
         BlobCodec()
                 .Decompress(std::ssize(packed),
                             reinterpret_cast<const std::uint8_t*>(packed.data()),
                             std::ssize(blobs), reinterpret_cast<std::uint8_t*>(blobs.data()))
                 .ValueOr(-1) == std::ssize(blobs);
}

}  // namespace

std::int64_t DigestOf(const Record& record) {
  const std::uint64_t of_values = XXH3_64bits(&record.values[1], 3 * sizeof(std::int64_t));
  return static_cast<std::int64_t>(
      record.blob.empty()
          ? of_values
          : XXH3_64bits_withSeed(record.blob.data(), record.blob.size(), of_values));
}

void Block::Pack(std::span<const Record> records, std::string& out) {
  Assert(!records.empty() && records.size() <= kMostRecords, "the records fit one block");
  const std::size_t rows = records.size();
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init)
  std::array<std::array<std::int64_t, kMostRecords>, kColumns> table;
  const auto cells = [&](std::size_t column) { return Cells(table[column]).first(rows); };
  for (std::size_t row = 0; row < rows; ++row) {
#pragma GCC unroll 4
    for (std::size_t i = 0; i < kKeyColumns; ++i) {
      table[i][row] = records[row].key[i];
      table[kKeyColumns + i][row] = records[row].values[i];
    }
  }
  const std::string blobs = JoinBlobs(records, cells(kBlobColumn));
  const bool has_digests = std::ranges::all_of(records, [](const Record& record) {
    return record.key[kKeyColumns - 1] == DigestOf(record);
  });
  if (has_digests) std::ranges::fill(cells(kKeyColumns - 1), 0);

  const std::size_t start = out.size();
  model::Encoder header(out.append(kWord, '\0'));
  header.Unsigned(rows);
  header.Unsigned(blobs.size());
  header.Unsigned((2 * DivideByUnit(cells(kTimeColumn))) + (has_digests ? 1 : 0));
  std::array<Column, kColumns> columns;
  std::uint64_t used = 0;
  for (std::size_t i = 0; i < kColumns; ++i) {
    const Column& column = columns[i] = BestLine(cells(i));
    if (column.width != 0 || column.base != 0 || column.slope != 0) used |= 1U << i;
  }
  header.Unsigned(used);
  for (std::size_t i = 0; i < kColumns; ++i) {
    if ((used >> i) % 2 == 0) continue;
    header.Unsigned(columns[i].width);
    header.Signed(static_cast<std::int64_t>(columns[i].base));
    header.Unsigned(columns[i].slope);
  }
  for (std::size_t i = 0; i < kColumns; ++i) {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init)
    std::array<char, (kMostRecords + 1) * kWord> bits;
    if (columns[i].width == 0) continue;
    PutCells(cells(i), columns[i], bits.data());
    out.append(bits.data(), BytesOf(columns[i], rows));
  }
  out += CompressBlobs(blobs);
  const std::uint64_t checksum = Checksum(std::string_view(out).substr(start));
  std::memcpy(out.data() + start, &checksum, kWord);
}

std::span<char> Block::Reserve(std::size_t bytes) {
  // Cells are read as whole words.
  bytes_.resize(bytes + kWord);
  return std::span(bytes_).first(bytes);
}

bool Block::Open() {
  const std::string_view block = std::string_view(bytes_).substr(0, bytes_.size() - kWord);
  std::uint64_t checksum = 0;
  std::memcpy(&checksum, bytes_.data(), kWord);
  if (block.size() < kWord || checksum != Checksum(block)) return false;

  model::Decoder header(block.substr(kWord));
  count_ = header.Unsigned();
  blob_text_.resize(header.Unsigned());
  const std::uint64_t form = header.Unsigned();
  has_digests_ = form % 2 != 0;
  columns_ = {};
  columns_[kTimeColumn].unit = kUnits.at(form / 2);
  for (std::uint64_t used = header.Unsigned(); used != 0; used &= used - 1) {
    Column& column = columns_.at(std::countr_zero(used));
    column.width = header.Unsigned();
    column.mask = column.width == 64 ? ~std::uint64_t{0} : (std::uint64_t{1} << column.width) - 1;
    column.base = static_cast<std::uint64_t>(header.Signed());
    column.slope = header.Unsigned();
  }
  std::size_t start = block.size() - header.rest().size();
  for (Column& column : columns_) {
    column.start = start;
    start += BytesOf(column, count_);
  }
  if (!DecompressBlobs(block.substr(start), blob_text_)) return false;
  blobs_.assign(1, {});
  for (model::Decoder in({blob_text_.data(), blob_text_.size()}); !in.rest().empty();)
    blobs_.push_back(in.Text());
  return true;
}

std::size_t Block::LowerBound(const RecordKey& key) const {
  const auto is_less = [&](std::size_t row) {
    for (std::size_t column = 0; column + 1 < kKeyColumns; ++column) {
      if (const std::int64_t cell = Cell(row, column); cell != key[column]) {
        return cell < key[column];
      }
    }
    return LastOfKey(row) < key[kKeyColumns - 1];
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
