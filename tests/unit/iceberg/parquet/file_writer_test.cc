#include <gmock/gmock.h>
#include <parquet/file_reader.h>

#include <set>

#include "data_files.h"
#include "iceberg/parquet/metrics.h"
#include "iceberg/parquet/parquet_scanner.h"

namespace mwhist::iceberg {
namespace {

using namespace fixture;  // NOLINT(google-build-using-namespace)
using ::testing::AnyOf;
using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

TEST_F(DataFiles, EveryTypeComesBackAsWritten) {
  const Schema schema = EveryType();
  const Batch rows = RandomRows(1).Make(schema, 1500)->Slice(7);
  const DataFilePtr file = Write(schema, rows, kSmallPages);
  EXPECT_TRUE(SameRows(Read({file}, schema), rows));
  EXPECT_EQ(FromArrow(*ReadStoredSchema(*this, *file).schema), schema);
  EXPECT_EQ(file->bytes, std::filesystem::file_size(file->path));
  CheckPointReads(*file, schema, rows);
}

TEST_F(DataFiles, FilesKeepToWhatEveryEngineReads) {
  const Schema schema = EveryType();
  const DataFilePtr file = Write(schema, RandomRows(2).Make(schema, 1000), kSmallPages);
  const auto footer = parquet::ReadMetaData(Open(file->path));
  std::map<std::string, int> ids;
  for (int i = 0; i < footer->num_columns(); ++i) {
    const parquet::ColumnDescriptor& column = *footer->schema()->Column(i);
    ids[column.path()->ToDotString()] = column.schema_node()->field_id();
    EXPECT_THAT(footer->RowGroup(0)->ColumnChunk(i)->encodings(),
                Each(AnyOf(parquet::Encoding::PLAIN, parquet::Encoding::RLE,
                           parquet::Encoding::RLE_DICTIONARY)));
    EXPECT_TRUE(footer->RowGroup(0)->ColumnChunk(i)->GetOffsetIndexLocation());
  }
  EXPECT_THAT(footer->RowGroup(0)->ColumnChunk(4)->encodings(),
              ::testing::Contains(parquet::Encoding::PLAIN));
  EXPECT_EQ(ids["texts.list.element"], schema.Find("texts")->type.children[0].id);
  EXPECT_EQ(ids["map.key_value.key"], schema.Find("map")->type.children[0].id);
  EXPECT_EQ(ids["map.key_value.value"], schema.Find("map")->type.children[1].id);
  EXPECT_THAT(footer->schema()->Column(2)->logical_type()->ToString(),
              HasSubstr("isAdjustedToUTC=true, timeUnit=microseconds"));
  ASSERT_GT(footer->num_row_groups(), 1);
  ASSERT_EQ(file->split_offsets.size(), footer->num_row_groups());
  for (int i = 0; i < footer->num_row_groups(); ++i) {
    const auto first = footer->RowGroup(i)->ColumnChunk(0);
    EXPECT_EQ(file->split_offsets[i], first->has_dictionary_page() ? first->dictionary_page_offset()
                                                                   : first->data_page_offset());
  }
}

TEST_F(DataFiles, AColumnHasADictionaryWhereThatPays) {
  const Schema schema =
      WithFreshIds({Column("few", TypeId::kString), Column("all", TypeId::kLong),
                    Column("long", TypeId::kString), Column("later", TypeId::kInt)});
  std::vector<std::string> json;
  json.reserve(9000);
  for (int i = 0; i < 9000; ++i) {
    json.push_back(
        fmt::format(R"(["w{}",{},"{:90}",{}])", i % 600, i, i % 3000 / 2, i < 500 ? 0 : i));
  }
  const Batch rows = Rows(schema, fmt::format("[{}]", fmt::join(json, ",")));
  const DataFilePtr file = Write(schema, rows, {.dictionary_bytes = 100'000});
  const auto footer = parquet::ReadMetaData(Open(file->path));
  for (int column = 0; column < 4; ++column) {
    EXPECT_EQ(footer->RowGroup(0)->ColumnChunk(column)->has_dictionary_page(), column == 0);
  }
  EXPECT_TRUE(SameRows(Read({file}, schema), rows));
}

TEST_F(DataFiles, RunsOfAnyLengthComeBack) {
  const Schema schema =
      WithFreshIds({Column("n", TypeId::kInt), Column("l", ListOf({TypeId::kBoolean}))});
  RandomRows random(9);
  std::vector<std::string> json;
  while (json.size() < 30'000) {
    const int pick = random.Below(700);
    const std::string list = std::array{"null", "[]", "[true]", "[null,false,true]"}.at(pick % 4);
    json.insert(json.end(), 1 + random.Below(1 << random.Below(11)),
                fmt::format("[{},{}]", pick % 5 == 0 ? "null" : std::to_string(pick), list));
  }
  const Batch rows = Rows(schema, fmt::format("[{}]", fmt::join(json, ",")))->Slice(3);
  EXPECT_TRUE(SameRows(Read({Write(schema, rows)}, schema), rows));
}

TEST_F(DataFiles, ANullInARequiredElementIsRefused) {
  const Schema optional = WithFreshIds({Column("l", ListOf({TypeId::kInt}))});
  const Schema required = WithFreshIds({Column("l", ListOf({TypeId::kInt}, true))});
  EXPECT_THAT([&] { Write(required, Rows(optional, "[[[1, null]]]")); },
              ThrowsMessage<Error>(HasSubstr("l.list.element is required")));
}

TEST_F(DataFiles, MetricsAreThoseOfTheRows) {
  const Schema schema = EveryType();
  const Batch rows = RandomRows(3).Make(schema, 1000);
  WriterOptions options = kSmallPages;
  options.metrics_modes = {{"write.metadata.metrics.default", "full"}};
  const DataFilePtr file = Write(schema, rows, options);
  for (const LeafField& leaf : LeafFields(schema)) {
    SCOPED_TRACE(leaf.name);
    const ColumnMetrics& metrics = *file->Metrics(leaf.field->id);
    if (leaf.repeated) {
      EXPECT_FALSE(metrics.lower || metrics.upper || metrics.nulls);
      continue;
    }
    const auto column = ColumnOf(*rows, schema, leaf.field->id);
    std::set<Value> values;
    for (int row = 0; row < column->length(); ++row) values.insert(ValueAt(*column, row));
    values.erase(Value());
    EXPECT_EQ(metrics.values, 1000);
    EXPECT_EQ(metrics.nulls, column->null_count());
    EXPECT_EQ(metrics.lower, EncodeValue(leaf.field->type, *values.begin()));
    EXPECT_EQ(metrics.upper, EncodeValue(leaf.field->type, *values.rbegin()));
  }
}

TEST_F(DataFiles, AwkwardValuesGetSafeBoundsOrNone) {
  const Schema schema =
      WithFreshIds({Column("nan", TypeId::kDouble), Column("cut", TypeId::kString),
                    Column("huge", TypeId::kString), Column("counted", TypeId::kInt)});
  const DataFilePtr file =
      Write(schema,
            Rows(schema, fmt::format(R"([[NaN, "ééééééééééééééééé", "a", 1],
                                         [2.5, null, "{}", null]])",
                                     std::string(5000, 'z'))),
            {.metrics_modes = {{"write.metadata.metrics.column.counted", "Counts"}}});
  EXPECT_EQ(file->Metrics(1)->nans, 1);
  EXPECT_EQ(file->Metrics(1)->upper, EncodeValue({TypeId::kDouble}, 2.5));
  EXPECT_EQ(file->Metrics(2)->lower, "éééééééééééééééé");
  EXPECT_EQ(file->Metrics(2)->upper, "éééééééééééééééê");
  EXPECT_FALSE(file->Metrics(3)->upper);
  EXPECT_EQ(file->Metrics(4)->nulls, 1);
  EXPECT_FALSE(file->Metrics(4)->lower);
}

TEST(UpperBound, IsRaisedByOneScalarValue) {
  const Type text{TypeId::kString};
  EXPECT_EQ(UpperBoundWithin(text, "ab", 2), "ab");
  EXPECT_EQ(UpperBoundWithin(text, "abc", 2), "ac");
  EXPECT_EQ(UpperBoundWithin(text, "a\x7fz", 2), "a\u0080");
  EXPECT_EQ(UpperBoundWithin(text, "a\ud7ffz", 2), "a\ue000");
  EXPECT_EQ(UpperBoundWithin(text, "a\uffffz", 2), "a\U00010000");
  EXPECT_EQ(UpperBoundWithin(text, "a\U0010ffffz", 2), "b");
  EXPECT_EQ(UpperBoundWithin(text, "\U0010ffff\U0010ffffz", 2), std::nullopt);
  EXPECT_EQ(UpperBoundWithin({TypeId::kBinary}, "a\xff\x01", 2), "b");
  EXPECT_EQ(UpperBoundWithin({TypeId::kBinary}, "\xff\xff\x01", 2), std::nullopt);
}

TEST_F(DataFiles, ARefusedFileLeavesNothingBehind) {
  const Schema optional = WithFreshIds({Column("id", TypeId::kLong)});
  const Schema required = WithFreshIds({Column("id", TypeId::kLong, true)});
  EXPECT_THAT([&] { Write(required, Rows(optional, "[[1], [null]]")); },
              ThrowsMessage<Error>(HasSubstr("column id is required")));
  EXPECT_TRUE(std::filesystem::is_empty(folder_.path()));
}

}  // namespace
}  // namespace mwhist::iceberg
