// A partitioning must survive being printed and read again, and no partition that holds a filter's
// own value may be ruled out by it.

#include "fuzzer.h"
#include "iceberg/actions/clauses.h"

namespace mwhist::fuzz {
namespace {

using iceberg::Predicate;
using iceberg::Transform;

iceberg::Schema MakeSchema() {
  std::vector<iceberg::Field> fields;
  for (const std::string type : {"boolean", "int", "long", "float", "double", "date", "time",
                                 "timestamp", "timestamptz", "string", "uuid", "binary"}) {
    fields.push_back({.name = type, .type = iceberg::ParsePrimitiveType(type)});
  }
  fields.push_back({.name = "decimal", .type = iceberg::ParsePrimitiveType("decimal(38, 2)")});
  fields.push_back({.name = "fixed", .type = iceberg::ParsePrimitiveType("fixed[2]")});
  for (const char* name : {"7", "a b", "`", "INT"}) {
    fields.push_back({.name = name, .type = {iceberg::TypeId::kLong}});
  }
  fields.push_back(
      {.name = "s", .type = {.id = iceberg::TypeId::kStruct, .children = {fields[1]}}});
  return WithFreshIds(std::move(fields));
}

void TryPartitioning(const iceberg::Schema& schema, std::string_view text) {
  const auto fields = ToPartitionFields(schema, iceberg::ParseTerms(text));
  const std::string printed = FormatPartitioning(schema, {0, fields});
  Require(Succeeds(
      [&] { Require(ToPartitionFields(schema, iceberg::ParseTerms(printed)) == fields); }));
}

void TryFilter(const iceberg::Schema& schema, std::string_view text) {
  using enum Transform::Kind;
  for (const Predicate& test : ParseFilter(schema, text)) {
    for (const Transform transform : {Transform{kYear},
                                      {kMonth},
                                      {kDay},
                                      {kHour},
                                      {kBucket, 7},
                                      {kTruncate, 1},
                                      {kTruncate, 1000}}) {
      if (!Succeeds([&] { transform.ResultType(test.type); })) continue;
      const std::optional<Predicate> projected = test.Project(transform);
      for (const iceberg::Value& value : test.values) {
        if (!projected || !test.MayMatch(value, value)) continue;
        const iceberg::Value partition = transform.Apply(test.type, value);
        Require(projected->MayMatch(partition, partition));
      }
    }
  }
}

}  // namespace

void Try(std::string_view input) {
  static const iceberg::Schema schema = MakeSchema();
  // The first byte chooses the kind of clause, since refusing one is slower than reading it.
  if (input.starts_with('P')) TryPartitioning(schema, input.substr(1));
  if (input.starts_with('F')) TryFilter(schema, input.substr(1));
  if (input.starts_with('S')) Require(!ParseSortOrder(schema, input.substr(1)).fields.empty());
}

}  // namespace mwhist::fuzz
