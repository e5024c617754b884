#include "iceberg/parquet/point/footer.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "iceberg/parquet/point/byte_reader.h"

namespace mwhist::iceberg::point {
namespace {

// Enough for the footer of most files, which then takes one read.
constexpr std::int64_t kTailBytes = 16 << 10;
constexpr std::int64_t kTrailerBytes = 8;

// Whether a LogicalType leaves times in microseconds.
bool IsInUsualUnit(ThriftReader& thrift) {
  bool usual = true;
  thrift.Struct([&](std::int64_t kind) {
    if (kind != 7 && kind != 8) return thrift.Skip();
    thrift.Struct([&](std::int64_t id) {
      if (id != 2) return thrift.Skip();
      thrift.Struct([&](std::int64_t unit) {
        usual = unit == 2;
        thrift.Skip();
      });
    });
  });
  return usual;
}

SchemaNode ParseSchemaNode(ThriftReader& thrift) {
  // The ConvertedTypes of milliseconds and unsigned integers.
  constexpr std::array kUnusual = {7, 9, 11, 12, 13, 14};
  SchemaNode node;
  thrift.Struct([&](std::int64_t id) {
    if (id == 1) {
      node.physical = static_cast<Physical>(
          std::min<std::uint32_t>(thrift.Int32(), std::to_underlying(Physical::kUnknown)));
    } else if (id == 3) {
      const std::uint32_t repetition = thrift.Int32();
      Expect(repetition <= std::to_underlying(Repetition::kRepeated));
      node.repetition = static_cast<Repetition>(repetition);
    } else if (id == 5) {
      node.children = thrift.Int32();
    } else if (id == 6) {
      if (std::ranges::contains(kUnusual, thrift.Int32())) node.usual_meaning = false;
    } else if (id == 9) {
      node.field_id = thrift.Int32();
    } else if (id == 10) {
      if (!IsInUsualUnit(thrift)) node.usual_meaning = false;
    } else {
      thrift.Skip();
    }
  });
  return node;
}

void ParseStatistics(ThriftReader& thrift, Summary& summary) {
  thrift.Struct([&](std::int64_t id) {
    if (id == 3) {
      summary.nulls = thrift.Int64();
    } else if (id == 5) {
      summary.max = thrift.Binary();
    } else if (id == 6) {
      summary.min = thrift.Binary();
    } else {
      thrift.Skip();
    }
  });
}

void ParseColumnMetadata(ThriftReader& thrift, Chunk& chunk) {
  thrift.Struct([&](std::int64_t id) {
    if (id == 4) {
      chunk.codec = thrift.Int32();
    } else if (id == 9 || id == 11) {
      // Some writers give the dictionary's offset as 0, or as that of the first data page.
      const std::int64_t offset = thrift.Int64();
      if (offset > 0 && (chunk.start == 0 || offset < chunk.start)) chunk.start = offset;
    } else if (id == 12) {
      ParseStatistics(thrift, chunk.summary);
    } else if (id == 2 || id == 3) {
      thrift.SkipListOf(id == 2 ? ThriftReader::kInt32 : ThriftReader::kBinary);
    } else if (id == 8 || id == 13) {
      thrift.SkipListOf(ThriftReader::kStruct);
    } else if (id == 16 || id == 17) {
      thrift.Struct([&](std::int64_t inner) {
        const bool is_list = inner == 2 || (id == 16 && inner == 3);
        is_list ? thrift.SkipListOf(ThriftReader::kInt64) : thrift.Skip();
      });
    } else {
      thrift.Skip();
    }
  });
}

void ParseChunk(ThriftReader& thrift, Chunk& chunk) {
  thrift.Struct([&](std::int64_t id) {
    if (id == 3) {
      ParseColumnMetadata(thrift, chunk);
    } else if (id >= 4 && id <= 7) {
      ByteRange& index = id <= 5 ? chunk.offset_index : chunk.column_index;
      if (id % 2 == 0) {
        index.offset = thrift.Int64();
      } else {
        index.length = thrift.Int32();
      }
    } else {
      thrift.Skip();
    }
  });
}

void ParseRowGroup(ThriftReader& thrift, RowGroup& group) {
  thrift.Struct([&](std::int64_t id) {
    if (id == 1) {
      thrift.List([&](std::uint64_t) { ParseChunk(thrift, group.chunks.emplace_back()); });
    } else if (id == 3) {
      group.rows = thrift.Int64();
    } else if (id == 4) {
      thrift.SkipListOf(ThriftReader::kStruct);
    } else {
      thrift.Skip();
    }
  });
}

void CheckShape(const Footer& footer) {
  std::int64_t awaited = 1;
  for (const SchemaNode& node : footer.schema) {
    Expect(awaited > 0 && node.children >= 0);
    awaited += node.children - 1;
  }
  Expect(awaited == 0);
  const auto leaves =
      std::ranges::count_if(std::span(footer.schema).subspan(1), &SchemaNode::is_leaf);
  for (const RowGroup& group : footer.row_groups) Expect(std::ssize(group.chunks) == leaves);
}

Footer ParseFooter(const RangeReader& file) {
  const auto read_tail = [&](std::int64_t length) {
    return file.Fetch(std::array{ByteRange{file.size() - length, length}}).memory;
  };
  Footer footer{.memory = read_tail(std::clamp(file.size(), kTrailerBytes, kTailBytes))};
  if (footer.memory.view().ends_with("PARE")) {
    throw Unsupported("{} is encrypted, and only plain Parquet files can be read", file.path());
  }
  Expect(footer.memory.view().ends_with("PAR1"));
  const std::size_t length =
      Load<std::uint32_t>(footer.memory.view().end() - kTrailerBytes) + kTrailerBytes;
  if (length > footer.memory.size()) footer.memory = read_tail(static_cast<std::int64_t>(length));

  ThriftReader thrift(footer.memory.view().substr(footer.memory.size() - length));
  std::int64_t rows = 0;
  thrift.Struct([&](std::int64_t id) {
    if (id == 2) {
      thrift.List([&](std::uint64_t) { footer.schema.push_back(ParseSchemaNode(thrift)); });
    } else if (id == 4) {
      thrift.List([&](std::uint64_t) {
        // Going by the schema each time would let a small footer claim room quadratically.
        const std::size_t expected_chunks = footer.row_groups.empty()
                                                ? footer.schema.size()
                                                : footer.row_groups.back().chunks.size();
        RowGroup& group = footer.row_groups.emplace_back(rows);
        group.chunks.reserve(expected_chunks);
        ParseRowGroup(thrift, group);
        Expect(group.rows >= 0 && group.rows <= std::numeric_limits<std::int64_t>::max() - rows);
        rows += group.rows;
      });
    } else if (id == 5 || id == 7) {
      thrift.SkipListOf(ThriftReader::kStruct);
    } else {
      thrift.Skip();
    }
  });
  CheckShape(footer);
  return footer;
}

}  // namespace

Footer ReadFooter(const RangeReader& file) {
  try {
    return ParseFooter(file);
  } catch (const Unfamiliar&) {
    throw Corrupt("{} is not a whole Parquet file: its footer is missing or damaged", file.path());
  }
}

std::vector<PageLocation> ParseOffsetIndex(std::string_view bytes, std::int64_t rows) {
  std::vector<PageLocation> pages;
  pages.reserve(bytes.size() / 8);
  ThriftReader thrift(bytes);
  const auto parse_page = [&](std::uint64_t) {
    PageLocation page{.end_row = rows};
    thrift.Struct([&](std::int64_t id) {
      if (id == 1 || id == 3) {
        (id == 1 ? page.bytes.offset : page.first_row) = thrift.Int64();
      } else if (id == 2) {
        page.bytes.length = thrift.Int32();
      } else {
        thrift.Skip();
      }
    });
    Expect(page.bytes.offset > 0 && page.first_row < rows &&
           (pages.empty() ? page.first_row == 0 : page.first_row > pages.back().first_row));
    if (!pages.empty()) pages.back().end_row = page.first_row;
    pages.push_back(page);
  };
  thrift.Struct([&](std::int64_t id) { id == 1 ? thrift.List(parse_page) : thrift.Skip(); });
  Expect(!pages.empty());
  return pages;
}

std::vector<Summary> ParseColumnIndex(std::string_view bytes,
                                      const std::vector<PageLocation>& pages) {
  std::vector<Summary> summaries(pages.size());
  std::vector<bool> only_nulls(pages.size());
  ThriftReader thrift(bytes);
  thrift.Struct([&](std::int64_t id) {
    if (id < 1 || id == 4 || id > 5) return thrift.Skip();
    thrift.List([&](std::uint64_t page) {
      Expect(page < pages.size());
      if (id == 1) {
        only_nulls[page] = thrift.Bool();
      } else if (id == 5) {
        summaries[page].nulls = thrift.Int64();
      } else {
        (id == 2 ? summaries[page].min : summaries[page].max) = thrift.Binary();
      }
    });
  });
  for (std::size_t i = 0; i < pages.size(); ++i) {
    if (!only_nulls[i]) continue;
    // Java marks pages as NULL, with a count of -1, where it has no statistics for them.
    const std::int64_t rows = pages[i].end_row - pages[i].first_row;
    summaries[i] = summaries[i].nulls == rows ? Summary{.nulls = rows} : Summary{};
  }
  return summaries;
}

}  // namespace mwhist::iceberg::point
