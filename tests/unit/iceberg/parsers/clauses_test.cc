#include "iceberg/actions/clauses.h"

#include <gtest/gtest.h>

namespace mwhist::iceberg {
namespace {

TEST(Clauses, APartitioningIsPrintedSoThatItCanBeReadAgain) {
  std::vector<Field> columns;
  for (const char* name : {"plain", "a b", "a`b", "7", "x, y"}) {
    columns.push_back({.name = name, .type = {TypeId::kLong}});
  }
  const Schema schema = WithFreshIds(columns);
  const std::string text = "plain, bucket(4, `a b`), `a``b`, truncate(2, 7), `x, y`";
  EXPECT_EQ(FormatPartitioning(schema, {0, ToPartitionFields(schema, ParseTerms(text))}), text);
}

}  // namespace
}  // namespace mwhist::iceberg
