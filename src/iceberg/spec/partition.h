#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/spec/schema.h"
#include "iceberg/spec/value.h"

namespace mwhist::iceberg {

struct Transform {
  enum class Kind : std::uint8_t {
    kIdentity,
    kYear,
    kMonth,
    kDay,
    kHour,
    kBucket,
    kTruncate,
    kVoid,
  };

  Kind kind = Kind::kIdentity;
  int argument = 0;  // The number of buckets, or the width to truncate to.

  // As table metadata spells it, such as `bucket[16]`. Throws for an unknown transform.
  static Transform Parse(std::string_view text);
  std::string ToString() const;

  Type ResultType(const Type& source) const;
  Value Apply(const Type& source, const Value& value) const;
  // A result for people, such as `2026-03` for a month.
  std::string Format(const Type& source, const Value& result) const;

  bool operator==(const Transform&) const = default;
};

struct PartitionField {
  int source_id = 0;
  int field_id = 0;
  std::string name;
  Transform transform;
  UnknownKeys unknown;

  bool operator==(const PartitionField&) const = default;
};

struct PartitionSpec {
  int id = 0;
  std::vector<PartitionField> fields;
  UnknownKeys unknown;

  bool operator==(const PartitionSpec&) const = default;
};

// One value for each field of a spec.
using Partition = std::vector<Value>;

// The folder of a partition's files, such as `event_timestamp_month=2026-03`, escaped and of
// bounded length. Empty for an unpartitioned spec.
std::string PartitionPath(const Schema& schema, const PartitionSpec& spec,
                          const Partition& partition);

struct SortField {
  int source_id = 0;
  Transform transform;
  bool descending = false;
  bool nulls_first = true;
  UnknownKeys unknown;

  bool operator==(const SortField&) const = default;
};

struct SortOrder {
  int id = 0;  // 0 is unsorted.
  std::vector<SortField> fields;
  UnknownKeys unknown;

  bool operator==(const SortOrder&) const = default;
};

}  // namespace mwhist::iceberg
