#include "iceberg/parquet/page_checksums.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>
#include <parquet/metadata.h>
#include <parquet/schema.h>

#include <algorithm>

#include "iceberg/parquet/parquet_errors.h"

namespace mwhist::iceberg {
namespace {

constexpr std::int64_t kHeaderStartBytes = 24;

// In Thrift's compact form, a page header starts with three numbers, and the checksum is a fourth.
bool StartsWithChecksum(std::string_view header) {
  constexpr char kNextNumber = 0x15;
  const auto ends_number = [](char byte) { return (byte & 0x80) == 0; };
  for (int field = 0; field < 3 && header.starts_with(kNextNumber); ++field) {
    const auto last = std::ranges::find_if(header.substr(1), ends_number) - header.begin();
    header.remove_prefix(std::min<std::size_t>(last + 1, header.size()));
  }
  return header.starts_with(kNextNumber);
}

ColumnChunk ChunkOf(const parquet::ColumnChunkMetaData& column) {
  ColumnChunk chunk{column.data_page_offset(), column.total_compressed_size(), column.num_values()};
  if (column.has_dictionary_page() && column.dictionary_page_offset() > 0) {
    chunk.offset = std::min(chunk.offset, column.dictionary_page_offset());
  }
  if (column.encoding_stats().empty()) return chunk;
  chunk.plain_pages = 0;
  for (const auto& [type, encoding, pages] : column.encoding_stats()) {
    if (type != parquet::PageType::DICTIONARY_PAGE && encoding == parquet::Encoding::PLAIN) {
      chunk.plain_pages += pages;
    }
  }
  return chunk;
}

}  // namespace

std::vector<ColumnChunk> ChecksummedChunks(arrow::io::RandomAccessFile& input,
                                           const ParquetFooter& footer, const std::string& path) {
  return Decoding(path, [&] {
    std::vector<ColumnChunk> chunks;
    for (int i = 0; i < footer.metadata->num_row_groups(); ++i) {
      const auto group = footer.metadata->RowGroup(i);
      for (int column = 0; group->num_rows() > 0 && column < group->num_columns(); ++column) {
        chunks.push_back(ChunkOf(*group->ColumnChunk(column)));
      }
    }
    const std::int64_t size = Unwrap(input.GetSize(), path);
    for (const ColumnChunk& chunk : chunks) {
      if (chunk.offset < 0 || chunk.bytes < 0 || chunk.bytes > size - chunk.offset) {
        throw Corrupt("{} is damaged: its footer lists pages outside it", path);
      }
    }
    if (chunks.empty() || footer.has_checksum) return chunks;
    const auto header = Unwrap(input.ReadAt(chunks[0].offset, kHeaderStartBytes), path);
    if (!StartsWithChecksum(std::string_view(*header))) chunks.clear();
    return chunks;
  });
}

bool HasFrameChecksums(const ParquetFooter& footer) {
  return footer.has_checksum && footer.metadata->num_row_groups() > 0 &&
         footer.metadata->RowGroup(0)->ColumnChunk(0)->compression() == arrow::Compression::ZSTD;
}

void VerifyPages(const ColumnChunk& chunk, std::shared_ptr<arrow::Buffer> bytes,
                 const std::string& path) {
  Decoding(path, [&] {
    parquet::ReaderProperties verifying;
    verifying.set_page_checksum_verification(true);
    static const parquet::ColumnDescriptor kAnyColumn(parquet::schema::Int32("any"), 0, 0);
    // Checksums are of the packed bytes, which the library leaves packed if told of no codec.
    const auto pages = parquet::PageReader::Open(
        std::make_shared<arrow::io::BufferReader>(std::move(bytes)), chunk.values,
        arrow::Compression::UNCOMPRESSED, verifying, kAnyColumn);
    std::int64_t values = 0;
    std::int64_t plain_pages = 0;
    while (const auto page = pages->NextPage()) {
      if (page->type() == parquet::PageType::DICTIONARY_PAGE) continue;
      const auto& data = static_cast<const parquet::DataPage&>(*page);
      values += data.num_values();
      plain_pages += data.encoding() == parquet::Encoding::PLAIN ? 1 : 0;
    }
    if (values != chunk.values || (chunk.plain_pages >= 0 && plain_pages != chunk.plain_pages)) {
      throw Corrupt("{} is damaged: the pages at byte {} are not those that its footer lists", path,
                    chunk.offset);
    }
  });
}

}  // namespace mwhist::iceberg
