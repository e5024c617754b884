#pragma once

// Partitionings, sort orders and filters as users write them in Spark's SQL. Names and keywords may
// be in any letter case. Each function throws a usage error that shows the right form.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/spec/filter.h"
#include "iceberg/spec/partition.h"
#include "iceberg/spec/schema.h"

namespace mwhist::iceberg {

// A column, or a transform of one, not yet looked up in a schema.
struct Term {
  std::string column;
  Transform transform;
};

// Such as `months(day), bucket(16, user_id), wiki`.
std::vector<Term> ParseTerms(std::string_view text);
// The fields have no ids yet, and are named as Java names them.
std::vector<PartitionField> ToPartitionFields(const Schema& schema, const std::vector<Term>& terms);
// The reverse of both, without the void fields that format 1 leaves behind.
std::string FormatPartitioning(const Schema& schema, const PartitionSpec& spec);

// Such as `wiki, days(ts) DESC NULLS FIRST`. Its id is 0.
SortOrder ParseSortOrder(const Schema& schema, std::string_view text);

// Such as `day >= '2026-01-01' AND wiki IN ('enwiki', 'dewiki')`.
Filter ParseFilter(const Schema& schema, std::string_view text);

// The primitive column of this name, outside lists and maps.
const Field& ColumnNamed(const Schema& schema, std::string_view name);

// Nothing if the text is no value of the primitive type. A day stands for its first instant.
std::optional<Value> ParseLiteral(const Type& type, std::string_view text);

}  // namespace mwhist::iceberg
