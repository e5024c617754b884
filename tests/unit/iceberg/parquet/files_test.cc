#include <arrow/io/interfaces.h>
#include <arrow/table.h>
#include <arrow/util/compression.h>
#include <arrow/util/key_value_metadata.h>
#include <gmock/gmock.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_reader.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "fixture.h"
#include "iceberg/parquet/frames.h"
#include "iceberg/parquet/metrics.h"
#include "iceberg/parquet/parquet_scanner.h"
#include "iceberg/parquet/point_reader.h"
#include "iceberg/parquet/position_deletes.h"
#include "support/paged_file.h"
#include "support/temp_dir.h"

namespace mwhist::iceberg {
namespace {

using namespace fixture;  // NOLINT(google-build-using-namespace)
using ::testing::AnyOf;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;
using Positions = std::vector<std::int64_t>;

const WriterOptions kSmallPages{.row_group_bytes = 100'000,
                                .page_bytes = 256,
                                .page_rows = 300,
                                .frame_bytes = 50,
                                .dictionary_bytes = 400};

// Counts the bytes that are read.
class CountingFile : public arrow::io::RandomAccessFile {
 public:
  CountingFile(std::shared_ptr<RandomAccessFile> file, std::int64_t& count)
      : file_(std::move(file)), count_(count) {}
  arrow::Status Close() override { return file_->Close(); }
  bool closed() const override { return file_->closed(); }
  arrow::Result<std::int64_t> Tell() const override { return file_->Tell(); }
  arrow::Status Seek(std::int64_t position) override { return file_->Seek(position); }
  arrow::Result<std::int64_t> GetSize() override { return file_->GetSize(); }
  arrow::Result<std::int64_t> Read(std::int64_t size, void* into) override {
    count_ += size;
    return file_->Read(size, into);
  }
  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t size) override {
    count_ += size;
    return file_->Read(size);
  }

 private:
  std::shared_ptr<RandomAccessFile> file_;
  std::int64_t& count_;
};

class DataFiles : public ::testing::Test, public io::Storage {
 public:
  std::shared_ptr<arrow::io::RandomAccessFile> Open(const std::string& path) override {
    return std::make_shared<CountingFile>(disk_->Open(path), bytes_read_);
  }
  std::shared_ptr<arrow::io::OutputStream> Create(const std::string& path) override {
    return disk_->Create(path);
  }
  void Sync() override {}
  void Delete(const std::string& path) override { disk_->Delete(path); }
  void List(const std::string& folder,
            const std::function<void(const io::StoredFile&)>& visit) override {
    disk_->List(folder, visit);
  }

 protected:
  std::string NewPath() { return folder_ / fmt::format("{}.parquet", files_++); }

  DataFilePtr Write(const Schema& schema, const Batch& rows, const WriterOptions& options = {}) {
    return WriteFile(*this, {NewPath()}, schema, rows, options);
  }

  // As another engine would. With `ids`, top-level fields have that schema's.
  DataFilePtr WriteForeign(const Batch& rows, const Schema* ids,
                           const std::shared_ptr<parquet::WriterProperties>& properties =
                               parquet::default_writer_properties(),
                           const std::shared_ptr<parquet::ArrowWriterProperties>& arrow_properties =
                               parquet::default_arrow_writer_properties()) {
    arrow::FieldVector fields = rows->schema()->fields();
    for (std::size_t i = 0; ids != nullptr && i < fields.size(); ++i) {
      fields[i] = fields[i]->WithMetadata(
          arrow::key_value_metadata({"PARQUET:field_id"}, {std::to_string(ids->fields[i].id)}));
    }
    const std::string path = NewPath();
    const auto output = Create(path);
    Check(parquet::arrow::WriteTable(*arrow::Table::Make(arrow::schema(fields), rows->columns()),
                                     arrow::default_memory_pool(), output, 1500, properties,
                                     arrow_properties));
    Check(output->Close());
    return std::make_shared<DataFile>(DataFile{.path = path, .rows = rows->num_rows()});
  }

  Batch Read(const ScanTask& task, const Schema& schema) {
    return fixture::ReadAll(*this, {task}, Projection(schema));
  }

  // Compares Find and Take with a scan of the rows.
  void CheckPointReads(const DataFile& file, const Schema& schema, const Batch& rows) {
    RandomRows random(5);
    const Projection projection(schema);
    PointReader reader(*this, file, projection);
    for (const int one_in : {1, 3, 400, 1'000'000}) {
      std::vector<std::int32_t> chosen;
      for (int row = 0; row < rows->num_rows(); ++row) {
        if (random.Below(one_in) == 0) chosen.push_back(row);
      }
      EXPECT_TRUE(
          SameRows(reader.Take(Positions(chosen.begin(), chosen.end())), TakeRows(rows, chosen)));
    }
    std::vector<Probe> keys(rows->num_rows());
    for (int row = 0; row < rows->num_rows(); ++row) {
      for (int i = 0; i < 4; ++i) keys[row].push_back(ValueAt(*rows->column(i), row));
    }
    std::vector<Probe> probes(40);
    std::vector<Positions> expected;
    for (Probe& probe : probes) {
      probe = keys[random.Below(rows->num_rows())];
      for (int i = 0; i < 4; ++i) {
        if (random.Below(5) == 0) probe[i] = {};
        if (random.Below(12) == 0) probe[i] = keys[random.Below(rows->num_rows())][i];
      }
      Positions& matches = expected.emplace_back();
      for (int row = 0; row < rows->num_rows(); ++row) {
        if (std::ranges::equal(probe, keys[row], [](const Value& sought, const Value& value) {
              return sought.index() == 0 || sought == value;
            })) {
          matches.push_back(row);
        }
      }
    }
    EXPECT_EQ(reader.Find(std::array{1, 2, 3, 4}, probes), expected);
  }

  testing::TempDir folder_;
  std::int64_t bytes_read_ = 0;

 private:
  std::shared_ptr<io::Storage> disk_ = io::MakeLocalStorage();
  int files_ = 0;
};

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

TEST_F(DataFiles, AFetchUnpacksOnlyTheFramesThatItNeeds) {
  const Schema schema =
      WithFreshIds({Column("n", TypeId::kLong), Column("s", TypeId::kString, true),
                    Column("few", TypeId::kString), Column("l", ListOf({TypeId::kString}))});
  std::vector<std::string> json;
  json.reserve(3000);
  for (int i = 0; i < 3000; ++i) {
    json.push_back(fmt::format(R"([{},"{:{}}","{}",["{}","{}"]])",
                               i % 7 == 0 ? "null" : std::to_string(i), i, 1 + (i % 50), i % 900, i,
                               -i));
  }
  const Batch rows = Rows(schema, fmt::format("[{}]", fmt::join(json, ",")));
  const std::string bytes = io::Storage::ReadAll(Write(schema, rows, {.frame_bytes = 500})->path);
  // It has no library to turn to.
  testing::PagedFile file(bytes, schema);
  const Positions positions = {0, 1, 61, 62, 1499, 2998, 2999};
  const Batch expected = TakeRows(rows, {positions.begin(), positions.end()});
  for (int field = 0; field < 4; ++field) {
    EXPECT_TRUE(
        file.Take(field, file.footer().row_groups[0], positions)->Equals(expected->column(field)));
  }

  const std::string plain = std::string(8, 'a') + std::string(8, 'b');
  const auto codec = Unwrap(arrow::util::Codec::Create(arrow::Compression::ZSTD));
  std::string frame(100, '\0');
  frame.resize(Unwrap(codec->Compress(16, reinterpret_cast<const std::uint8_t*>(plain.data()), 100,
                                      reinterpret_cast<std::uint8_t*>(frame.data()))));
  std::string frames = frame + frame;
  point::PlainValues values;
  values.OpenFrames(frames, 32, 4, 8);
  frames[0] = '!';
  EXPECT_EQ(values.At(3), "bbbbbbbb");
  EXPECT_THROW(values.At(0), point::Unfamiliar);
  frames[0] = frame[0];
  values.OpenFrames(frames, 32, 3, 8);
  EXPECT_THROW(values.At(0), point::Unfamiliar);
}

TEST(Frames, EachValueIsInTheFrameThatStartsAtOrBeforeIt) {
  EXPECT_EQ(FirstValueOfFrame(2, 3, 10), 6);  // As stored files have it.
  for (int values = 1; values < 40; ++values) {
    for (int frames = 1; frames <= values; ++frames) {
      for (int value = 0; value < values; ++value) {
        const std::int64_t frame = FrameOfValue(value, frames, values);
        ASSERT_LE(FirstValueOfFrame(frame, frames, values), value);
        ASSERT_GT(FirstValueOfFrame(frame + 1, frames, values), value);
      }
    }
  }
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

TEST_F(DataFiles, PointReadsAgreeWithAScanInEveryLayout) {
  const Schema schema = WithFreshIds(CommonFields());
  const Batch rows = RandomRows(4).Make(schema, 2500);
  for (const char* codec : {"zstd", "snappy", "gzip", "uncompressed", "lz4"}) {
    SCOPED_TRACE(codec);
    WriterOptions options = kSmallPages;
    options.codec = codec;
    CheckPointReads(*Write(schema, rows, options), schema, rows);
  }
  CheckPointReads(*Write(schema, rows), schema, rows);
  for (const std::int64_t frame_bytes : {1, 64, 2000}) {
    CheckPointReads(*Write(schema, rows, {.frame_bytes = frame_bytes}), schema, rows);
  }
  using Builder = parquet::WriterProperties::Builder;
  for (const auto& properties :
       {Builder().disable_write_page_index()->build(), Builder().disable_statistics()->build(),
        Builder().data_page_version(parquet::ParquetDataPageVersion::V2)->build(),
        Builder().version(parquet::ParquetVersion::PARQUET_1_0)->build(),
        Builder()
            .disable_dictionary()
            ->encoding("long", parquet::Encoding::DELTA_BINARY_PACKED)
            ->build()}) {
    CheckPointReads(*WriteForeign(rows, &schema, properties), schema, rows);
  }
  CheckPointReads(*WriteForeign(rows, nullptr), schema, rows);
  using ArrowBuilder = parquet::ArrowWriterProperties::Builder;
  for (const auto& times : {ArrowBuilder().enable_deprecated_int96_timestamps()->build(),
                            ArrowBuilder().coerce_timestamps(arrow::TimeUnit::NANO)->build()}) {
    CheckPointReads(*WriteForeign(rows, &schema, parquet::default_writer_properties(), times),
                    schema, rows);
  }
}

TEST_F(DataFiles, APointReadTouchesLittleOfASortedFile) {
  const Schema schema =
      WithFreshIds({Column("wiki", TypeId::kString), Column("page", TypeId::kLong),
                    Column("tags", ListOf({TypeId::kLong})), Column("same", TypeId::kBoolean),
                    Column("no", TypeId::kInt)});
  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  std::mt19937_64 random(1);
  std::vector<std::string> json;
  json.reserve(100'000);
  for (int i = 0; i < 100'000; ++i) {
    json.push_back(
        fmt::format(R"(["w{}",{},[{}],true,null])", i / 20'000, i % 20'000, random() / 2));
  }
  const Batch rows = Rows(schema, fmt::format("[{}]", fmt::join(json, ",")));
  const DataFilePtr file = Write(schema, rows, WriterOptions::From(PointFetchProperties("page")));
  const Projection projection(schema);
  PointReader reader(*this, *file, projection);
  EXPECT_THAT(reader.Find(std::array{1, 2}, std::vector<Probe>{{"w3", 777L}, {"w9", 1L}}),
              ElementsAre(Positions{60'777}, Positions{}));
  EXPECT_TRUE(SameRows(reader.Take(Positions{60'777}), rows->Slice(60'777, 1)));
  EXPECT_LT(bytes_read_, file->bytes / 5);
  EXPECT_THROW(reader.Take(Positions{5, 5}), Error);
  EXPECT_THROW(reader.Take(Positions{100'000}), Error);
  EXPECT_THROW(reader.Find(std::array{1}, std::array{Probe{3L}}), Error);
}

TEST_F(DataFiles, APointReadNoticesAPageThatFailsItsChecksum) {
  const Schema schema = WithFreshIds({Column("text", TypeId::kString)});
  const Batch rows = Rows(schema, R"([["a"], ["middle"], ["z"]])");
  std::string bytes = io::Storage::ReadAll(Write(schema, rows, {.codec = "uncompressed"})->path);
  bytes[bytes.find("middle")] = 'f';
  const Projection projection(schema);
  PointReader reader(*this, {.path = folder_.Write("damaged.parquet", bytes)}, projection);
  EXPECT_THAT([&] { reader.Take(Positions{1}); }, ThrowsMessage<Error>(HasSubstr("checksum")));
}

TEST_F(DataFiles, NoFlippedBitChangesTheRowsOfOurFile) {
  const Schema schema = WithFreshIds({Column("n", TypeId::kLong), Column("s", TypeId::kString)});
  const Batch rows = RandomRows(8).Make(schema, 40);
  const std::string whole = io::Storage::ReadAll(Write(schema, rows, kSmallPages)->path);
  int refused = 0;
  for (std::size_t at = 0; at < whole.size(); ++at) {
    std::string bytes = whole;
    bytes[at] = static_cast<char>(bytes[at] ^ (1 << (at % 8)));
    const DataFile file{.path = folder_.Write("damaged.parquet", bytes), .rows = 40};
    try {
      EXPECT_TRUE(SameRows(Read({std::make_shared<DataFile>(file)}, schema), rows)) << at;
    } catch (const Error& error) {
      EXPECT_TRUE(error.cause() == Cause::kCorrupt) << at << ": " << error.what();
      ++refused;
    }
  }
  EXPECT_GT(refused, whole.size() / 2);
}

// Uncompressed and without checksums, so that the damage reaches the decoder. Telling under the
// sanitizers.
TEST_F(DataFiles, ADamagedFileGivesAnErrorThatNamesItOrWellFormedRows) {
  const Schema schema = WithFreshIds(CommonFields());
  RandomRows random(6);
  const Batch rows = random.Make(schema, 200);
  const std::string whole = io::Storage::ReadAll(
      WriteForeign(
          rows, &schema,
          parquet::WriterProperties::Builder().data_pagesize(512)->write_batch_size(32)->build())
          ->path);
  const Projection projection(schema);
  int refused = 0;
  for (int trial = 0; trial < 400; ++trial) {
    std::string bytes = whole;
    for (int i = 0; i < 4; ++i) bytes[random.Below(std::ssize(bytes))] = random.Below(256);
    if (trial < 20) bytes.resize(trial * trial);
    const DataFile file{.path = folder_.Write("damaged.parquet", bytes)};
    try {
      PointReader reader(*this, file, projection);
      reader.Find(std::array{1, 2}, std::vector<Probe>{{"", {}}, {Value(), 0L}});
      EXPECT_TRUE(reader.Take(Positions{0, 77, 199})->Validate().ok());
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), HasSubstr("damaged.parquet"));
      ++refused;
    }
  }
  EXPECT_GT(refused, 20);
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
