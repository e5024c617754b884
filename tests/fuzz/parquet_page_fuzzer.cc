// The content of a page and its dictionary, which is then packed and given sound checksums. Any
// rows that our decoder gives or finds must be those that the Parquet library reads.
//
// Input: a byte each for the column's shape, the rows, the levels, which eighths of the rows to
// take, and the dictionary's entries and length; then the dictionary, and the page.

#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/exception.h>

#include <numeric>
#include <optional>

#include "fuzzer.h"
#include "sample_parquet.h"
#include "support/paged_file.h"

namespace mwhist::fuzz {
namespace {

using Positions = std::vector<std::int64_t>;

template <typename Read>
auto IfFamiliar(Read read) -> std::optional<decltype(read())> {
  try {
    return read();
  } catch (const iceberg::point::Unfamiliar&) {
    return std::nullopt;
  }
}

// Null if it refuses the file.
std::shared_ptr<arrow::Array> ReadByLibrary(std::string_view file) try {
  const auto input =
      std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(file));
  const auto reader = parquet::arrow::OpenFile(input, arrow::default_memory_pool());
  Require(reader.ok());
  std::shared_ptr<arrow::ChunkedArray> column;
  return (*reader)->ReadColumn(0, &column).ok() ? column->chunk(0) : nullptr;
} catch (const parquet::ParquetException&) {
  return nullptr;
}

void RequireRowsOf(const arrow::Array& all, const Positions& positions, const arrow::Array& taken) {
  Require(taken.ValidateFull().ok() && taken.length() == std::ssize(positions));
  for (std::int64_t i = 0; i < taken.length(); ++i) {
    Require(positions[i] < all.length() && taken.RangeEquals(all, i, i + 1, positions[i]));
  }
}

void RequireFound(testing::PagedFile& file, const arrow::Array& all, std::int64_t row) {
  if (all.IsNull(row)) return;
  const iceberg::Value key = iceberg::ValueAt(all, row);
  Positions expected;
  for (std::int64_t i = 0; i < all.length(); ++i) {
    if (iceberg::ValueAt(all, i) == key) expected.push_back(i);
  }
  Require(IfFamiliar([&] { return file.Find(0, file.footer().row_groups[0], key); }) == expected);
}

}  // namespace

void Try(std::string_view input) {
  constexpr std::size_t kHeaderBytes = 6;
  if (input.size() < kHeaderBytes) return;
  const auto [shape, rows, levels, mask, entries, dictionary_bytes] =
      iceberg::Load<std::array<std::uint8_t, kHeaderBytes>>(input.data());
  input.remove_prefix(kHeaderBytes);
  if (rows == 0 || dictionary_bytes > input.size()) return;

  testing::MadeColumn column = ColumnOfShape(shape);
  if (entries > 0) column.dictionary = {std::string(input.substr(0, dictionary_bytes)), entries};
  column.pages = {{std::string(input.substr(dictionary_bytes)), levels, rows}};
  const std::string bytes = column.File();
  Positions every(rows);
  std::ranges::iota(every, 0);
  Positions some = every;
  std::erase_if(some, [&](std::int64_t row) { return ((mask >> (row * 8 / rows)) & 1) == 0; });

  // Nothing is wrong with the file but what its pages hold, so nothing may be called damage.
  Require(Succeeds([&] {
    testing::PagedFile file(bytes, column.Schema());
    const iceberg::point::RowGroup& group = file.footer().row_groups[0];
    const auto all = IfFamiliar([&] { return file.Take(0, group, every); });
    const auto taken = IfFamiliar([&] { return file.Take(0, group, some); });
    if (all) {
      Require(taken && (*all)->ValidateFull().ok());
      RequireRowsOf(**all, some, **taken);
      if (!column.is_list && column.type != iceberg::TypeId::kBoolean) {
        RequireFound(file, **all, mask % rows);
      }
    }
    if (!all && (!taken || some.empty())) return;
    if (const auto expected = ReadByLibrary(bytes)) {
      RequireRowsOf(*expected, all ? every : some, all ? **all : **taken);
    }
  }));
}

}  // namespace mwhist::fuzz
