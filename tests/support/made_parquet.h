#pragma once

// Parquet files made byte by byte, so that they can be wrong in ways that no writer allows. Numbers
// are the field ids and enum values of parquet.thrift.

#include <arrow/util/compression.h>
#include <zlib.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/arrow_status.h"
#include "iceberg/spec/schema.h"

namespace mwhist::testing {

// A struct in Thrift's compact protocol.
class ThriftStruct {
 public:
  ThriftStruct& Int(int id, std::int32_t value) { return Field(id, 5, Zigzag(value)); }
  ThriftStruct& Long(int id, std::int64_t value) { return Field(id, 6, Zigzag(value)); }
  ThriftStruct& Text(int id, std::string_view text) {
    return Field(id, 8, Varint(text.size()).append(text));
  }
  ThriftStruct& Struct(int id, const ThriftStruct& inner) { return Field(id, 12, inner.bytes()); }
  ThriftStruct& Structs(int id, const std::vector<ThriftStruct>& items) {
    std::string list = "\xfc" + Varint(items.size());
    for (const ThriftStruct& item : items) list += item.bytes();
    return Field(id, 9, list);
  }
  ThriftStruct& Field(int id, char type, std::string_view encoded) {
    fields_ += type + Zigzag(id).append(encoded);
    return *this;
  }

  std::string bytes() const { return fields_ + '\0'; }

  static std::string Varint(std::uint64_t value) {
    std::string bytes;
    for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
    return bytes + static_cast<char>(value);
  }

 private:
  static std::string Zigzag(std::int64_t value) {
    return Varint((static_cast<std::uint64_t>(value) << 1) ^ (value >> 63));
  }

  std::string fields_;
};

// The bytes after their length, as Parquet stores levels and text.
inline std::string Counted(std::string_view bytes) {
  const auto size = static_cast<std::uint32_t>(bytes.size());
  return std::string(reinterpret_cast<const char*>(&size), sizeof size).append(bytes);
}

inline std::string ParquetFile(std::string_view body, const ThriftStruct& footer) {
  const std::string counted = Counted(footer.bytes());
  return fmt::format("PAR1{}{}{}PAR1", body, counted.substr(4), counted.substr(0, 4));
}

struct MadePage {
  std::string body;
  int values = 0;  // Counts levels, in a data page.
  int rows = 0;
  std::optional<int> claimed_size;  // Unpacked. By default the true one.
};

// A file of one column in one row group. Its checksums, sizes and offset index are sound.
struct MadeColumn {
  iceberg::TypeId type = iceberg::TypeId::kInt;  // Or kBoolean, kLong or kBinary.
  bool required = false;
  bool is_list = false;
  bool elements_required = false;
  arrow::Compression::type codec = arrow::Compression::UNCOMPRESSED;  // Or Snappy, gzip or zstd.
  std::optional<MadePage> dictionary;  // With one, pages hold indices.
  std::vector<MadePage> pages;

  iceberg::Schema Schema() const {
    iceberg::Type of_column{type};
    if (is_list) {
      of_column = {.id = iceberg::TypeId::kList,
                   .children = {{2, "element", of_column, elements_required}}};
    }
    return {.fields = {{1, "c", of_column, required}}};
  }

  std::string File() const {
    constexpr std::int64_t kStart = 4;
    std::string body = dictionary ? Stored(*dictionary, /*is_dictionary=*/true) : "";
    const std::int64_t first_page = kStart + std::ssize(body);
    std::vector<ThriftStruct> locations;
    std::int64_t rows = 0;
    std::int64_t values = 0;
    for (const MadePage& page : pages) {
      const std::string stored = Stored(page, /*is_dictionary=*/false);
      locations.emplace_back()
          .Long(1, kStart + std::ssize(body))
          .Int(2, Size(stored))
          .Long(3, rows);
      body += stored;
      rows += page.rows;
      values += page.values;
    }
    const std::string index = ThriftStruct().Structs(1, locations).bytes();

    ThriftStruct column;
    column.Int(1, Physical()).Field(2, 9, "\x05").Field(3, 9, "\x08").Int(4, Codec());
    column.Long(5, values).Long(6, Size(body)).Long(7, Size(body)).Long(9, first_page);
    if (dictionary) column.Long(11, kStart);
    ThriftStruct chunk;
    chunk.Long(2, 0).Struct(3, column).Long(4, kStart + Size(body)).Int(5, Size(index));
    const ThriftStruct group = ThriftStruct().Structs(1, {chunk}).Long(2, Size(body)).Long(3, rows);
    return ParquetFile(
        body + index,
        ThriftStruct().Int(1, 1).Structs(2, Nodes()).Long(3, rows).Structs(4, {group}));
  }

 private:
  static int Size(std::string_view bytes) { return static_cast<int>(bytes.size()); }

  int Physical() const {
    using enum iceberg::TypeId;
    return type == kBoolean ? 0 : type == kInt ? 1 : type == kLong ? 2 : 6;
  }

  int Codec() const {
    using enum arrow::Compression::type;
    return codec == UNCOMPRESSED ? 0 : codec == SNAPPY ? 1 : codec == GZIP ? 2 : 6;
  }

  std::vector<ThriftStruct> Nodes() const {
    const ThriftStruct root = ThriftStruct().Text(4, "table").Int(5, 1);
    ThriftStruct top = ThriftStruct().Int(3, required ? 0 : 1).Text(4, "c").Int(9, 1);
    if (!is_list) return {root, top.Int(1, Physical())};
    return {root, top.Int(5, 1).Int(6, 3), ThriftStruct().Int(3, 2).Text(4, "list").Int(5, 1),
            ThriftStruct().Int(1, Physical()).Int(3, elements_required ? 0 : 1).Text(4, "element")};
  }

  std::string Packed(std::string_view plain) const {
    if (codec == arrow::Compression::UNCOMPRESSED) return std::string(plain);
    const auto packer = Unwrap(arrow::util::Codec::Create(codec, arrow::util::CodecOptions()));
    const auto* from = reinterpret_cast<const std::uint8_t*>(plain.data());
    std::string packed(packer->MaxCompressedLen(Size(plain), from), '\0');
    packed.resize(Unwrap(packer->Compress(Size(plain), from, Size(packed),
                                          reinterpret_cast<std::uint8_t*>(packed.data()))));
    return packed;
  }

  std::string Stored(const MadePage& page, bool is_dictionary) const {
    const std::string packed = Packed(page.body);
    const auto checksum = crc32_z(0, reinterpret_cast<const Bytef*>(packed.data()), packed.size());
    ThriftStruct header;
    header.Int(1, is_dictionary ? 2 : 0).Int(2, page.claimed_size.value_or(Size(page.body)));
    header.Int(3, Size(packed)).Int(4, static_cast<std::int32_t>(checksum));
    ThriftStruct kind = ThriftStruct().Int(1, page.values);
    if (is_dictionary) return header.Struct(7, kind.Int(2, 0)).bytes() + packed;
    return header.Struct(5, kind.Int(2, dictionary ? 8 : 0).Int(3, 3).Int(4, 3)).bytes() + packed;
  }
};

}  // namespace mwhist::testing
