#include "iceberg/parquet/encode/shredder.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <parquet/schema.h>

#include <vector>

#include "base/error.h"

namespace mwhist::iceberg::encode {
namespace {

// An array on the way from a top-level field down to a leaf.
struct Node {
  const arrow::ArrayData* array = nullptr;
  const std::uint8_t* valid = nullptr;    // Null if all are.
  const std::int32_t* offsets = nullptr;  // Of a list or a map.
  bool is_optional = false;
  std::uint8_t definition = 0;  // The level of a value that is not NULL.
  std::uint8_t repetition = 0;  // The level of each but a list's first, among its elements.

  bool IsNull(std::int64_t row) const {
    return valid != nullptr && !arrow::bit_util::GetBit(valid, array->offset + row);
  }
};

class LeafShredder {
 public:
  LeafShredder(std::span<const Node> path, LeafValues& leaf)
      : path_(path), leaf_(leaf), repeats_(path.back().repetition > 0) {}

  void Run(std::int64_t rows) {
    const Node& top = path_.front();
    if (top.is_optional && top.array->GetNullCount() == rows) {
      std::memset(leaf_.definitions.Extend(rows), 0, rows);
      if (repeats_) std::memset(leaf_.repetitions.Extend(rows), 0, rows);
      return;
    }
    if (path_.size() > 1) {
      Walk(&top, 0, rows, 0);
      return TakeValues();
    }
    if (top.is_optional && top.valid != nullptr) {
      PutBitsAsBytes(top.valid, top.array->offset, rows, leaf_.definitions);
    } else if (top.is_optional) {
      std::memset(leaf_.definitions.Extend(rows), 1, rows);
    }
    leaf_.Append(*top.array, 0, rows);
  }

 private:
  void PutLevels(std::uint8_t definition, std::uint8_t repetition) {
    if (path_.back().definition > 0) leaf_.definitions.Put(definition);
    if (repeats_) leaf_.repetitions.Put(repetition);
  }

  // `repetition` is that of the first row.
  void Walk(const Node* node, std::int64_t row, std::int64_t end, std::uint8_t repetition) {
    const bool is_leaf = node == &path_.back();
    if (is_leaf) {
      if (row != values_end_) {
        TakeValues();
        values_begin_ = row;
      }
      values_end_ = end;
    }
    for (; row < end; ++row, repetition = node->repetition) {
      if (node->IsNull(row)) {
        if (!node->is_optional) {
          throw BadInput("column {} is required, but a row holds NULL there",
                         leaf_.column().path()->ToDotString());
        }
        PutLevels(node->definition - 1, repetition);
      } else if (is_leaf ||
                 (node->offsets != nullptr && node->offsets[row] == node->offsets[row + 1])) {
        PutLevels(node->definition, repetition);
      } else if (node->offsets != nullptr) {
        Walk(node + 1, node->offsets[row], node->offsets[row + 1], repetition);
      } else {
        Walk(node + 1, node->array->offset + row, node->array->offset + row + 1, repetition);
      }
    }
  }

  void TakeValues() { leaf_.Append(*path_.back().array, values_begin_, values_end_); }

  std::span<const Node> path_;
  LeafValues& leaf_;
  bool repeats_;
  // The leaf's rows whose levels are put, but not their values. Mostly all lie together.
  std::int64_t values_begin_ = 0;
  std::int64_t values_end_ = 0;
};

void ShredField(const arrow::Field& field, const arrow::ArrayData& array, std::int64_t rows,
                std::vector<Node>& path, std::span<LeafValues>& leaves) {
  const Node parent = path.empty() ? Node() : path.back();
  const int in_list = parent.offsets != nullptr ? 1 : 0;
  const bool is_list =
      array.type->id() == arrow::Type::LIST || array.type->id() == arrow::Type::MAP;
  path.push_back({.array = &array,
                  .valid = array.MayHaveNulls() ? array.buffers[0]->data() : nullptr,
                  .offsets = is_list ? array.GetValues<std::int32_t>(1) : nullptr,
                  .is_optional = field.nullable(),
                  .definition = static_cast<std::uint8_t>(parent.definition + in_list +
                                                          (field.nullable() ? 1 : 0)),
                  .repetition = static_cast<std::uint8_t>(parent.repetition + in_list)});
  if (!arrow::is_nested(array.type->id())) {
    LeafShredder(path, leaves.front()).Run(rows);
    leaves = leaves.subspan(1);
  }
  for (int i = 0; i < field.type()->num_fields(); ++i) {
    ShredField(*field.type()->field(i), *array.child_data[i], rows, path, leaves);
  }
  path.pop_back();
}

}  // namespace

void Shred(const arrow::RecordBatch& rows, std::span<LeafValues> leaves) {
  std::vector<Node> path;
  for (int i = 0; i < rows.num_columns(); ++i) {
    ShredField(*rows.schema()->field(i), *rows.column_data()[i], rows.num_rows(), path, leaves);
  }
  Assert(leaves.empty(), "each Parquet column has a field");
}

}  // namespace mwhist::iceberg::encode
