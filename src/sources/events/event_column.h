#pragma once

// A Parquet file's nested columns, as values for EventMapper.

#include <cmath>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "sources/leaf_reader.h"

namespace parquet::arrow {
struct SchemaField;
}

namespace mwhist::sources {

// A field of one row group, with the fields within it, some rows at a time.
struct EventColumn {
  enum class Shape : std::uint8_t { kLeaf, kStruct, kList, kMap };
  static constexpr std::int32_t kNull = -1;

  // With only the leaves listed, of which it must have one.
  EventColumn(const parquet::arrow::SchemaField& field, std::span<const int> leaves,
              parquet::RowGroupReader& group);

  // Turns to the next rows. Throws parquet::ParquetException if the file is damaged.
  void Read(std::int64_t rows);
  bool IsUtf8() const;

  Shape shape = Shape::kLeaf;
  LeafReader::Kind kind = LeafReader::Kind::kText;  // Of a leaf.
  std::string key;
  std::vector<EventColumn> children;
  std::unique_ptr<LeafReader> leaf;
  // For each row, or each element of the list above: kNull, or else a leaf's value's number.
  std::vector<std::int32_t> slots;
  std::vector<std::int32_t> starts;  // Of each list's elements, and then the end of the last.

 private:
  void FindSlots(const LeafReader& levels);

  const parquet::arrow::SchemaField* field_;
  bool is_dense_ = false;  // Each slot is its own number.
};

struct Cell {
  using Kind = LeafReader::Kind;
  using Shape = EventColumn::Shape;

  const EventColumn* column;
  std::int64_t row;

  bool is_null() const { return column->slots[row] == EventColumn::kNull; }

  bool Get(std::string_view& text) const {
    if (!Is(Kind::kText)) return false;
    text = column->leaf->Text(column->slots[row]);
    return true;
  }
  bool Get(bool& flag) const { return GetInteger(Kind::kFlag, flag); }
  bool Get(std::int64_t& number) const { return GetInteger(Kind::kInteger, number); }
  bool Get(Timestamp& time) const {
    std::int64_t micros = 0;
    if (!GetInteger(Kind::kTime, micros)) return false;
    time = FromMicros(micros);
    return true;
  }
  // A float past 2^24 may have been rounded, and is no id.
  bool Get(double& real) const {
    if (!Is(Kind::kDouble) && !Is(Kind::kFloat)) return false;
    real = column->leaf->Real(column->slots[row]);
    return Is(Kind::kDouble) || std::abs(real) < 0x1p24;
  }

  bool ForEachItem(auto visit) const {
    if (column->shape != Shape::kList && column->shape != Shape::kMap) return false;
    for (std::int64_t item = column->starts[row]; item < column->starts[row + 1]; ++item) {
      visit(Cell{column->children.data(), item});
    }
    return true;
  }

  bool ForEachMember(auto visit) const {
    if (column->shape == Shape::kStruct) [[likely]] {
      for (const EventColumn& member : column->children) visit(member.key, Cell{&member, row});
      return true;
    }
    // PHP writes an empty object as a list.
    if (column->shape == Shape::kList) return column->starts[row] == column->starts[row + 1];
    return ForEachItem([&](Cell entry) {
      std::string_view key;
      Cell{&entry.column->children.front(), entry.row}.Get(key);
      visit(key, Cell{&entry.column->children.back(), entry.row});
    });
  }

  std::string ToJson() const;

 private:
  bool Is(Kind kind) const {
    return column->shape == Shape::kLeaf && column->kind == kind && !is_null();
  }
  template <typename T>
  bool GetInteger(Kind kind, T& number) const {
    if (!Is(kind)) return false;
    number = static_cast<T>(column->leaf->Integer(column->slots[row]));
    return true;
  }
};

}  // namespace mwhist::sources
