#pragma once

// The functions of Spark that DuckDB can be made to agree with. All others are refused.

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "query/spark/value.h"

namespace mwhist::query::spark {

struct Call {
  std::string name;  // In lower case.
  std::vector<Value> arguments;
  bool is_distinct = false;
  // DuckDB's clauses FILTER and OVER, or empty.
  std::string filter;
  std::string window;
};

Value Apply(Call call);

bool IsAggregate(std::string_view name);
// Nothing unless it calls an aggregate or a window function.
std::optional<Value> ApplyOverRows(const Call& call);

Error WrongArguments(const Call& call);

}  // namespace mwhist::query::spark
