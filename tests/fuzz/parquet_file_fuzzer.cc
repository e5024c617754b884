// A whole Parquet file: its footer, page indexes and page headers. Most seeds have no checksums. A
// footer must read as the Parquet library reads it, rows must be well formed, and memory must be
// bounded by the input.

#include <parquet/exception.h>
#include <parquet/file_reader.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <algorithm>
#include <optional>

#include "fuzzer.h"
#include "sample_parquet.h"
#include "support/paged_file.h"

namespace mwhist::fuzz {
namespace {

namespace point = iceberg::point;

// Few bytes can soundly stand for any number of equal rows, and each match is listed.
constexpr std::int64_t kMostRowsSearched = 4096;

void RequireSameNodes(const parquet::schema::Node& node, std::span<const point::SchemaNode>& ours) {
  Require(!ours.empty());
  const point::SchemaNode own = ours.front();
  ours = ours.subspan(1);
  if (node.parent() != nullptr) {
    Require(std::max(own.field_id.value_or(-1), -1) == std::max(node.field_id(), -1));
    Require(std::to_underlying(own.repetition) == node.repetition());
  }
  if (const auto* group = dynamic_cast<const parquet::schema::GroupNode*>(&node)) {
    Require(own.children == group->field_count());
    for (int i = 0; i < group->field_count(); ++i) RequireSameNodes(*group->field(i), ours);
  } else {
    const auto type = dynamic_cast<const parquet::schema::PrimitiveNode&>(node).physical_type();
    Require(own.physical && std::to_underlying(*own.physical) == type);
  }
}

void RequireSameRange(point::ByteRange own, std::optional<parquet::IndexLocation> location) {
  Require(!location || (own.offset == location->offset && own.length == location->length));
}

void RequireSameAsLibrarys(const point::Footer& footer, std::string_view file) try {
  parquet::ReaderProperties modest;
  modest.set_thrift_string_size_limit(static_cast<std::int32_t>(file.size()));
  modest.set_thrift_container_size_limit(static_cast<std::int32_t>(file.size()));
  const auto input =
      std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(file));
  const auto metadata = parquet::ParquetFileReader::Open(input, modest)->metadata();

  std::span<const point::SchemaNode> nodes = footer.schema;
  RequireSameNodes(*metadata->schema()->schema_root(), nodes);
  Require(std::ssize(footer.row_groups) == metadata->num_row_groups());
  for (int i = 0; i < metadata->num_row_groups(); ++i) {
    const auto group = metadata->RowGroup(i);
    const point::RowGroup& own = footer.row_groups[i];
    Require(own.rows == group->num_rows() && std::ssize(own.chunks) == group->num_columns());
    for (int column = 0; column < group->num_columns(); ++column) {
      const auto chunk = group->ColumnChunk(column);
      RequireSameRange(own.chunks[column].offset_index, chunk->GetOffsetIndexLocation());
      RequireSameRange(own.chunks[column].column_index, chunk->GetColumnIndexLocation());
    }
  }
} catch (const parquet::ParquetException&) {  // NOLINT(bugprone-empty-catch): it checks far more.
}

void Take(testing::PagedFile& file, std::size_t field, const point::RowGroup& group) {
  std::vector<std::int64_t> positions;
  for (const std::int64_t row : {0L, 1L, 2L, 5L, 9L, group.rows / 2, group.rows - 1}) {
    if (row < group.rows && (positions.empty() || group.first_row + row > positions.back())) {
      positions.push_back(group.first_row + row);
    }
  }
  const auto rows = file.Take(field, group, positions);
  Require(rows->length() == std::ssize(positions) && rows->ValidateFull().ok());
}

void Find(testing::PagedFile& file, std::size_t field, const point::RowGroup& group) {
  const auto found = file.Find(field, group, field == 2 ? iceberg::Value("a") : iceberg::Value(1L));
  Require(std::ranges::adjacent_find(found, std::greater_equal()) == found.end());
  Require(found.empty() ||
          (found.front() >= group.first_row && found.back() < group.first_row + group.rows));
}

// Goes on to the next column where PointReader would turn to the library, or give up.
template <typename Read>
void Attempt(Read read) {
  try {
    Succeeds(read);
  } catch (const point::Unfamiliar&) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace

void Try(std::string_view input) {
  static const iceberg::Schema schema = SampleParquetSchema();
  std::optional<testing::PagedFile> file;
  RequireAllocationsWithin((64 << 10) + (1024 * input.size()),
                           [&] { Succeeds([&] { file.emplace(input, schema); }); });
  if (!file) return;
  RequireSameAsLibrarys(file->footer(), input);
  for (const point::RowGroup& group : file->footer().row_groups) {
    for (std::size_t field = 0; group.rows > 0 && field < schema.fields.size(); ++field) {
      // zstd can unpack to 32,768 times its size.
      RequireAllocationsWithin((32 << 20) + ((64 << 10) * input.size()), [&] {
        Attempt([&] { Take(*file, field, group); });
        if (field < 3 && group.rows <= kMostRowsSearched) {
          Attempt([&] { Find(*file, field, group); });
        }
      });
    }
  }
}

}  // namespace mwhist::fuzz
