#include <arrow/util/compression.h>
#include <gmock/gmock.h>

#include "data_files.h"
#include "iceberg/parquet/frames.h"
#include "support/paged_file.h"

namespace mwhist::iceberg {
namespace {

using namespace fixture;  // NOLINT(google-build-using-namespace)
using ::testing::ElementsAre;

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

}  // namespace
}  // namespace mwhist::iceberg
