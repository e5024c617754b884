#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "iceberg/spec/data_file.h"
#include "iceberg/spec/schema.h"
#include "iceberg/spec/value.h"

namespace mwhist::iceberg {

// A test of one primitive column. NULL and NaN pass none.
struct Predicate {
  enum class Op : std::uint8_t { kIn, kLess, kAtMost, kGreater, kAtLeast };

  int field_id = 0;
  Type type;
  Op op = Op::kIn;
  std::vector<Value> values;  // Ascending. Only kIn has other than one.

  static Predicate Equal(const Field& field, Value value);
  static Predicate In(const Field& field, std::vector<Value> values);
  static Predicate Less(const Field& field, Value value);
  static Predicate AtMost(const Field& field, Value value);
  static Predicate Greater(const Field& field, Value value);
  static Predicate AtLeast(const Field& field, Value value);

  // Whether a value between the inclusive bounds could pass. A NULL bound is unknown.
  bool MayMatch(const Value& lower, const Value& upper) const;

  // A test that the transformed value of every passing value passes, if there is a useful one.
  std::optional<Predicate> Project(const Transform& transform) const;
};

// All of the predicates. The empty filter passes every row.
using Filter = std::vector<Predicate>;

// False only if the file's column metrics show that none of its rows passes.
bool MayMatch(const DataFile& file, const Filter& filter);

// The least and the greatest value that the file records of the field. Both are null if it has
// none.
std::pair<Value, Value> BoundsOf(const DataFile& file, const Field& field);

// Whether the value may lie within a file's BoundsOf.
template <typename Bound>
bool Allows(const std::pair<Value, Value>& bounds, const auto& value) {
  const Bound* lower = std::get_if<Bound>(&bounds.first);
  const Bound* upper = std::get_if<Bound>(&bounds.second);
  return lower == nullptr || upper == nullptr || (*lower <= value && value <= *upper);
}

}  // namespace mwhist::iceberg
