#include "iceberg/parquet/point/row_fetch.h"

#include <algorithm>
#include <functional>
#include <vector>

namespace mwhist::iceberg::point {
namespace {

// A leaf whose values statistics do not give away.
struct LeafRead {
  const Leaf* leaf = nullptr;
  ColumnBuilder* values = nullptr;
  // The list or map, and a map's entries, if this is the leaf that gives their shape.
  ColumnBuilder* collection = nullptr;
  ColumnBuilder* entries = nullptr;
  std::vector<PageLocation> pages;  // Those that hold wanted rows.
};

void Append(ColumnBuilder& builder, const std::optional<std::string_view>& value) {
  value ? builder.AppendValue(*value) : builder.AppendNull();
}

// Fills in the fields that are constant or NULL throughout the row group, and returns the others.
std::vector<LeafRead> PlanReads(const RowGroup& group, std::size_t rows,
                                std::span<const WantedField> fields) {
  std::vector<LeafRead> reads;
  reads.reserve(2 * fields.size());
  for (const auto& [stored, builder] : fields) {
    const Leaf& leaf = stored->leaves[0];
    const Summary& summary = group.chunks[leaf.chunk].summary;
    if (const auto constant = leaf.Constant(summary);
        constant || leaf.AllNull(summary, group.rows)) {
      for (std::size_t i = 0; i < rows; ++i) Append(*builder, constant);
    } else if (!leaf.repeated()) {
      reads.push_back({&leaf, builder});
    } else if (ColumnBuilder& element = builder->children()[0]; stored->leaves.size() == 1) {
      reads.push_back({&leaf, &element, builder});
    } else {
      reads.push_back({&leaf, &element.children()[0], builder, &element});
      reads.push_back({&stored->leaves[1], &element.children()[1]});
    }
  }
  return reads;
}

// Returns how many elements the row has, or -1 if it is NULL.
std::int64_t AppendList(const LeafRead& read, PageDecoder& decoder,
                        std::vector<std::optional<std::string_view>>& elements) {
  const bool present = decoder.NextList(elements);
  for (const auto& element : elements) {
    Append(*read.values, element);
    if (read.entries == nullptr) continue;
    Expect(element.has_value());  // Arrow aborts on a map with a NULL key.
    read.entries->AppendStruct();
  }
  if (read.collection != nullptr) {
    present ? read.collection->AppendList(elements.size()) : read.collection->AppendNull();
  }
  return present ? std::ssize(elements) : -1;
}

}  // namespace

void FetchRows(const RangeReader& file, const RowGroup& group,
               std::span<const std::int64_t> positions, std::span<const WantedField> fields,
               PageDecoder& decoder) {
  Assert(std::ranges::adjacent_find(positions, std::greater_equal()) == positions.end(),
         "the positions ascend");
  Assert(positions.empty() || (positions.front() >= group.first_row &&
                               positions.back() - group.first_row < group.rows),
         "the positions are within the row group");
  std::vector<LeafRead> reads = PlanReads(group, positions.size(), fields);
  std::vector<ByteRange> ranges;
  ranges.reserve(reads.size());
  for (const LeafRead& read : reads) ranges.push_back(group.chunks[read.leaf->chunk].offset_index);
  const FetchedRanges indexes = file.Fetch(ranges);

  // For each leaf: its dictionary, and then its pages.
  std::vector<std::vector<ByteRange>> wanted(reads.size());
  for (std::size_t i = 0; i < reads.size(); ++i) {
    std::vector<PageLocation>& pages = reads[i].pages;
    pages = ParseOffsetIndex(indexes.views[i], group.rows);
    const std::int64_t start = group.chunks[reads[i].leaf->chunk].start;
    wanted[i].push_back({start, pages[0].bytes.offset - start});
    auto next = positions.begin();
    std::size_t kept = 0;
    for (const PageLocation& page : pages) {
      const auto first = next;
      while (next != positions.end() && *next - group.first_row < page.end_row) ++next;
      if (next == first) continue;
      wanted[i].push_back(page.bytes);
      pages[kept++] = page;
    }
    pages.resize(kept);
  }

  std::vector<std::optional<std::string_view>> elements;
  std::vector<std::int64_t> sizes(positions.size());  // Of each row of the last list or map.
  file.FetchEach(wanted, [&](std::size_t i, std::span<const std::string_view> fetched) {
    const LeafRead& read = reads[i];
    auto bytes = fetched.begin();
    decoder.OpenChunk({file.path(), group.chunks[read.leaf->chunk].codec, file.is_ours(), *bytes++},
                      *read.leaf);
    auto position = positions.begin();
    for (const PageLocation& page : read.pages) {
      decoder.OpenPage(*bytes++, page.end_row - page.first_row);
      std::int64_t next = group.first_row + page.first_row;
      for (; position != positions.end() && *position < group.first_row + page.end_row;
           ++position) {
        decoder.SkipRows(*position - next);
        std::int64_t& size = sizes[position - positions.begin()];
        if (!read.leaf->repeated()) {
          Append(*read.values, decoder.NextValue());
        } else if (read.collection != nullptr) {
          size = AppendList(read, decoder, elements);
        } else {
          // A map's values, which must pair with its keys.
          Expect(AppendList(read, decoder, elements) == size);
        }
        next = *position + 1;
      }
    }
  });
}

}  // namespace mwhist::iceberg::point
