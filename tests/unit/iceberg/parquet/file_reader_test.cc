#include <gmock/gmock.h>

#include <numeric>

#include "data_files.h"
#include "iceberg/parquet/parquet_scanner.h"
#include "iceberg/parquet/position_deletes.h"

namespace mwhist::iceberg {
namespace {

using namespace fixture;  // NOLINT(google-build-using-namespace)
using ::testing::ElementsAre;

TEST_F(DataFiles, ColumnsAreFoundByIdAfterTheSchemaChanges) {
  const Schema old_schema = WithFreshIds(
      {Column("n", TypeId::kInt), Column("f", TypeId::kFloat),
       Column("d", {TypeId::kDecimal, 5, 1}), Column("dropped", TypeId::kString),
       Column("items",
              ListOf(StructOf({Column("a", TypeId::kInt), Column("b", TypeId::kString)})))});
  const DataFilePtr file = Write(old_schema, Rows(old_schema, R"([
      [1, 0.5, "1.5", "x", [[7, "p"], null]], [null, null, null, null, null]])"));
  Schema schema = old_schema;
  schema.fields[0] = {1, "renamed", {TypeId::kLong}};
  schema.fields[1].type.id = TypeId::kDouble;
  schema.fields[2].type.width = 20;
  schema.fields[3].id = 50;
  std::vector<Field>& item = schema.fields[4].type.children[0].type.children;
  item = {item[1], {51, "c", {TypeId::kDate}}, {item[0].id, "a", {TypeId::kLong}}};
  std::ranges::reverse(schema.fields);
  const Batch expected = Rows(schema, R"([
      [[["p", null, 7], null], null, "1.5", 0.5, 1], [null, null, null, null, null]])");
  EXPECT_TRUE(SameRows(Read({file}, schema), expected));
  const Projection projection(schema);
  PointReader reader(*this, *file, projection);
  EXPECT_TRUE(SameRows(reader.Take(Positions{0, 1}), expected));
  EXPECT_THAT(reader.Find(std::array{1, 50}, std::vector<Probe>{{1L, {}}, {1L, "x"}}),
              ElementsAre(Positions{0}, Positions{}));
  EXPECT_EQ(Read({file}, schema.Select({"dropped"}))->column(0)->null_count(), 2);
}

TEST_F(DataFiles, ImportedFilesFollowTheNameMappingAndTheirPartition) {
  const Schema stored = WithFreshIds({Column("Old_Name", TypeId::kInt)});
  auto file = std::make_shared<DataFile>(*WriteForeign(Rows(stored, "[[4], [5]]"), nullptr));
  file->partition = {"enwiki"};
  const Schema schema = WithFreshIds({Column("wiki", TypeId::kString), Column("n", TypeId::kLong)});
  const TableMetadata table{.specs = {{0, {{1, 1000, "wiki"}}}},
                            .properties = {{"schema.name-mapping.default",
                                            R"([{"field-id": 1, "names": ["wiki"]},
                          {"field-id": 2, "names": ["n", "old_name"]}])"}}};
  const Projection projection(table, schema);
  const Batch expected = Rows(schema, R"([["enwiki", 4], ["enwiki", 5]])");
  EXPECT_TRUE(SameRows(fixture::ReadAll(*this, {{file}}, projection), expected));
  EXPECT_TRUE(SameRows(PointReader(*this, *file, projection).Take(Positions{0, 1}), expected));
}

TEST_F(DataFiles, DeletesCountPositionsFromTheStartOfTheFile) {
  const Schema schema = WithFreshIds(CommonFields());
  const Batch rows = RandomRows(7).Make(schema, 2000);
  const DataFilePtr file = WriteFile(*this, {NewPath(), 3, {612L}}, schema, rows, kSmallPages);
  Positions many(1500);
  std::ranges::iota(many, 2);
  const auto own = std::make_shared<DataFile>(WritePositionDeletes(*this, NewPath(), *file, many));
  EXPECT_EQ(own->spec_id, 3);
  EXPECT_EQ(own->partition, file->partition);
  EXPECT_EQ(own->Metrics(kDeletePathFieldId)->lower, file->path);
  EXPECT_EQ(own->Metrics(kDeletePathFieldId)->upper, file->path);
  const Schema delete_schema{.fields = {{2147483546, "file_path", {TypeId::kString}, true},
                                        {2147483545, "pos", {TypeId::kLong}, true}}};
  EXPECT_TRUE(ReadStoredSchema(*this, *own).schema->Equals(ToArrow(delete_schema)));

  auto shared = std::make_shared<DataFile>(*WriteForeign(
      Rows(delete_schema,
           fmt::format(R"([["{0}", 1999], ["/other", 0], ["{0}", 5], ["{0}", 2000]])", file->path)),
      &delete_schema, parquet::WriterProperties::Builder().disable_write_page_index()->build()));
  shared->content = Content::kPositionDeletes;
  const ScanTask task{file, {shared, own}};
  many.push_back(1999);
  EXPECT_EQ(ReadDeletedPositions(*this, task), many);

  const Projection projection(schema);
  FileReader reader(*this, task, projection);
  Positions seen;
  while (const auto batch = reader.Next()) {
    const Positions& at = batch->positions;
    EXPECT_TRUE(SameRows(batch->rows, TakeRows(rows, {at.begin(), at.end()})));
    seen.insert(seen.end(), at.begin(), at.end());
  }
  Positions live(499);
  std::ranges::iota(live, 1500);
  live[0] = 0;
  live[1] = 1;
  EXPECT_EQ(seen, live);
  for (const Positions& wrong : {Positions{}, Positions{2, 2}, Positions{2000}}) {
    EXPECT_THROW(WritePositionDeletes(*this, NewPath(), *file, wrong), std::logic_error);
  }
}

}  // namespace
}  // namespace mwhist::iceberg
