#pragma once

// The parts of a Parquet file's metadata that a point fetch needs. Numbers in the parsers are the
// field ids of parquet.thrift.

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "iceberg/parquet/point/range_reader.h"

namespace mwhist::iceberg::point {

enum class Physical : std::uint8_t {
  kBoolean,
  kInt32,
  kInt64,
  kInt96,
  kFloat,
  kDouble,
  kByteArray,
  kFixed,
  kUnknown,
};

enum class Repetition : std::uint8_t { kRequired, kOptional, kRepeated };

struct SchemaNode {
  std::optional<int> field_id;
  std::optional<Physical> physical;
  Repetition repetition = Repetition::kRequired;
  std::int64_t children = 0;
  // False if its numbers are unsigned, or times in another unit than Iceberg's.
  bool usual_meaning = true;

  // Whether each row group has a chunk for it. A group may be empty.
  bool is_leaf() const { return children == 0 && physical; }
};

// What statistics say of a column chunk or a page. Bounds are plain values, and may be loose.
struct Summary {
  std::optional<std::int64_t> nulls;
  std::optional<std::string_view> min;
  std::optional<std::string_view> max;
};

struct Chunk {
  std::int64_t codec = 0;
  std::int64_t start = 0;  // Of its dictionary, if it has one, else of its first page.
  Summary summary;
  ByteRange offset_index;
  ByteRange column_index;
};

struct RowGroup {
  std::int64_t first_row = 0;
  std::int64_t rows = 0;
  std::vector<Chunk> chunks;
};

struct Footer {
  ByteBuffer memory;
  std::vector<SchemaNode> schema;  // Depth first, from the root.
  std::vector<RowGroup> row_groups;
};

// Its nodes make one tree, and each row group has a chunk for each leaf. Throws Corrupt, or for an
// encrypted footer Unsupported, but never Unfamiliar.
Footer ReadFooter(const RangeReader& file);

struct PageLocation {
  ByteRange bytes;
  std::int64_t first_row = 0;  // Both count from the start of the row group.
  std::int64_t end_row = 0;
};

// The pages cover the row group's `rows` without a gap, and none is empty.
std::vector<PageLocation> ParseOffsetIndex(std::string_view bytes, std::int64_t rows);
std::vector<Summary> ParseColumnIndex(std::string_view bytes,
                                      const std::vector<PageLocation>& pages);

}  // namespace mwhist::iceberg::point
