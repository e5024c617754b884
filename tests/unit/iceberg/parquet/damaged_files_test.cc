#include <gmock/gmock.h>

#include "data_files.h"

namespace mwhist::iceberg {
namespace {

using namespace fixture;  // NOLINT(google-build-using-namespace)
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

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

}  // namespace
}  // namespace mwhist::iceberg
