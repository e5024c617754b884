// A query in Spark's SQL is translated or refused, and none of its text becomes a statement.

#include <algorithm>

#include "fuzzer.h"
#include "query/spark/translate.h"
#include "query/text.h"

namespace mwhist::fuzz {

void Try(std::string_view input) {
  query::spark::NamesWideTable(input);
  const std::string script = query::spark::Translate(input).script;
  const auto statements = query::SplitStatements(script);
  Require(std::ssize(statements) <= std::ranges::count(input, ';') + 1);
}

}  // namespace mwhist::fuzz
