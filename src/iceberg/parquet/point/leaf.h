#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "iceberg/parquet/point/footer.h"
#include "iceberg/spec/schema.h"

namespace mwhist::iceberg::point {

// A Parquet column whose plain values are byte for byte what Arrow holds.
struct Leaf {
  std::size_t chunk = 0;  // Its position in each row group.
  Physical physical = Physical::kBoolean;
  // The definition levels at which a value is present and, in a list or map, an element is.
  std::uint32_t value_level = 0;
  std::uint32_t element_level = 0;

  bool repeated() const { return element_level > 0; }
  // Of a plain value, with a boolean as one byte. 0 if it varies.
  std::size_t width() const;

  // Both are about the `rows` rows that the summary is of, and never hold for a repeated leaf.
  bool AllNull(const Summary& summary, std::int64_t rows) const;
  std::optional<std::string_view> Constant(const Summary& summary) const;
};

// How a file stores a top-level field.
struct StoredField {
  enum class Kind : std::uint8_t {
    kAbsent,
    kFamiliar,    // A primitive, or a list or map of them, in the usual way and of the same type.
    kUnfamiliar,  // Or the file has no field ids.
  };

  Kind kind = Kind::kAbsent;
  std::vector<Leaf> leaves;  // If familiar: one, or a map's two.
};

// One for each field of the schema.
std::vector<StoredField> LocateFields(const Footer& footer, const Schema& schema);

}  // namespace mwhist::iceberg::point
