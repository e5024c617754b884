#include <random>

#include "iceberg/spec/avro.h"
#include "iceberg/spec/compression.h"
#include "iceberg/spec/manifest.h"
#include "iceberg/spec/metadata_json.h"
#include "unit/iceberg/metadata_fixture.h"

namespace mwhist::iceberg::fixture {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;
using ::testing::Not;

Value Long(std::int64_t number) { return number; }

// The hashes are those of the table specification's appendix B.
TEST(Transform, BucketsMatchTheSpecification) {
  const std::vector<std::tuple<std::string, Value, std::int32_t>> cases = {
      {"int", Long(34), 2017239379},
      {"long", Long(34), 2017239379},
      {"decimal(4, 2)", Int128{1420}, -500754589},
      {"date", Long(17486), -653330422},
      {"time", Long(81'068'000'000), -662762989},
      {"timestamp", At("2017-11-16T22:31:08"), -2047944441},
      {"timestamptz", At("2017-11-16T14:31:08.000001-08:00"), -1207196810},
      {"string", "iceberg"s, 1210000089},
      {"uuid", "\xf7\x9c\x3e\x09\x67\x7c\x4b\xbd\xa4\x79\x3f\x34\x9c\xb7\x85\xe7"s, 1488055340},
      {"binary", "\0\1\2\3"s, -188683207},
  };
  for (const auto& [type, value, hash] : cases) {
    EXPECT_EQ(Transform::Parse("bucket[2147483647]").Apply(ParsePrimitiveType(type), value),
              Long(hash & 0x7fffffff))
        << type;
  }
}

TEST(Transform, GivesCalendarUnitsAndPrefixes) {
  const std::vector<std::tuple<std::string, std::string, Value, std::string>> cases = {
      {"month", "timestamptz", At("2026-02-28T23:59:59.999999"), "2026-02"},
      {"month", "timestamptz", At("2026-03-01T00:00:00"), "2026-03"},
      {"month", "timestamptz", Long(-1), "1969-12"},
      {"month", "timestamptz", Long(INT64_MAX), "294247-01"},
      {"year", "date", Long(-1), "1969"},
      {"day", "timestamp", Long(-1), "1969-12-31"},
      {"hour", "timestamp", Long(-1), "1969-12-31-23"},
      {"truncate[10]", "int", Long(-1), "-10"},
      {"truncate[50]", "decimal(9,2)", Int128{1065}, "10.50"},
      {"truncate[2]", "string", "żółw"s, "żó"},
      {"truncate[2]", "binary", "\xc5\xbc\xc3"s, "c5bc"},
      {"identity", "decimal(9,2)", Int128{-5}, "-0.05"},
      {"identity", "timestamptz", Long(INT64_MIN), "-9223372036854775808"},
      {"identity", "date", Long(INT32_MAX), "2147483647"},
      {"void", "string", "x"s, "null"},
  };
  for (const auto& [name, type_name, value, expected] : cases) {
    const Transform transform = Transform::Parse(name);
    const Type type = ParsePrimitiveType(type_name);
    EXPECT_EQ(transform.Format(type, transform.Apply(type, value)), expected) << name;
  }
  for (const char* name : {"bucket", "bucket[0]", "bucket[-1]", "day[1]", "zorder", "bucket[2]x"}) {
    EXPECT_THAT([&] { Transform::Parse(name); }, Refuses(name));
  }
}

TEST(PartitionPath, CannotLeaveItsFolderOrGrowTooLong) {
  const Schema schema{.fields = {{.id = 1, .name = "wiki"}}};
  const PartitionSpec spec{.fields = {{.source_id = 1, .name = "wiki"}}};
  EXPECT_EQ(PartitionPath(schema, spec, {"../a b#"s}), "wiki=..%2Fa%20b%23");
  EXPECT_LT(PartitionPath(schema, spec, {std::string(1000, '/')}).size(), 255);
}

TEST(Value, DecodesWhatWasWrittenBeforeAPromotion) {
  EXPECT_EQ(DecodeValue({.id = TypeId::kLong}, "\xfe\xff\xff\xff"), Long(-2));
  EXPECT_EQ(DecodeValue({.id = TypeId::kDouble}, "\0\0\xc0\x3f"s), Value(1.5));
  EXPECT_EQ(EncodeValue({.id = TypeId::kDecimal}, Int128{128}), "\0\x80"s);
  EXPECT_EQ(EncodeValue({.id = TypeId::kDecimal}, Int128{-129}), "\xff\x7f");
  EXPECT_THAT([] { DecodeValue({.id = TypeId::kLong}, "abc"); }, Refuses("3 bytes"));
}

constexpr std::string_view kEarlyFormat1 = R"json({
  "format-version": 1, "location": "hdfs://cluster/t", "last-updated-ms": 5, "last-column-id": 4,
  "schema": {"type": "struct", "fields": [
    {"id": 1, "name": "day", "required": true, "type": "date", "doc": "When."},
    {"id": 2, "name": "counts", "required": false, "type": {"type": "map", "key-id": 3,
     "key": "string", "value-id": 4, "value": "decimal(9,2)", "value-required": false}}]},
  "partition-spec": [{"name": "day_month", "transform": "month", "source-id": 1}],
  "current-snapshot-id": 7, "vendor-field": {"kept": [1]},
  "snapshots": [{"snapshot-id": 7, "timestamp-ms": 5, "manifests": ["m.avro"], "vendor-mark": 2}]
})json";

TEST(MetadataJson, ReadsEarlyFormat1AndPassesOnUnknownFields) {
  const TableMetadata table = ParseTableMetadata(kEarlyFormat1);
  EXPECT_EQ(table.HeadId(), 7);
  EXPECT_EQ(table.spec().fields.at(0).field_id, 1000);
  EXPECT_EQ(ToString(table.schema().Find("counts")->type), "map<string, decimal(9, 2)>");
  EXPECT_EQ(table.schema().Find("counts.value")->id, 4);

  const std::string json = ToJson(table);
  EXPECT_EQ(ParseTableMetadata(json), table);
  for (const char* part : {R"("vendor-field":{"kept":[1]})", R"("vendor-mark":2)",
                           R"("format-version":1)", R"("schema":{)", R"("properties":{})"}) {
    EXPECT_THAT(json, HasSubstr(part));
  }
  EXPECT_THAT(json, Not(HasSubstr("sequence-number")));
}

TEST(MetadataJson, SpellsNoSnapshotAsOldJavaNeeds) {
  TableMetadata table = ParseTableMetadata(kEarlyFormat1);
  table.refs.clear();
  EXPECT_THAT(ToJson(table), HasSubstr(R"("current-snapshot-id":-1)"));
  EXPECT_EQ(ParseTableMetadata(ToJson(table)).Head(), nullptr);
}

TEST(MetadataJson, RefusesByName) {
  const std::vector<std::array<std::string, 3>> cases = {
      {R"("format-version": 1)", R"("format-version": 3)", "Iceberg format 3"},
      {R"("date")", R"("variant")", "`variant`"},
      {R"("location")", R"("place")", "`location`"},
      {R"("current-snapshot-id": 7)", R"("current-snapshot-id": 8)", "no snapshot 8"},
      {R"("last-updated-ms": 5)", R"("last-updated-ms": 1e300)", "`last-updated-ms`"},
      {R"("current-snapshot-id": 7)", R"("current-snapshot-id": 18446744073709551615)",
       "`current-snapshot-id`"},
      {"[1]", std::string(100'000, '[') + std::string(100'000, ']'), "nested"},
      {"]}", "", "not Iceberg table metadata"},
  };
  for (const auto& [from, to, words] : cases) {
    std::string json(kEarlyFormat1);
    json.replace(json.find(from), from.size(), to);
    EXPECT_THAT([&] { ParseTableMetadata(json); }, Refuses(words));
  }
}

TEST(Avro, RefusesSchemasThatWouldExhaustUs) {
  std::string doubling = R"({"type":"record","name":"r0","fields":[{"type":"int"}]})";
  for (int i = 1; i < 15; ++i) {
    doubling =
        fmt::format(R"({{"type":"record","name":"r{}","fields":[{{"type":{}}},{{"type":"r{}"}}]}})",
                    i, doubling, i - 1);
  }
  for (const std::string& schema :
       {doubling, R"({"type":"record","name":"self","fields":[{"type":"self"}]})"s,
        R"({"type":"array","items":"null"})"s, R"({"type":"fixed","size":-1})"s, "["s}) {
    EXPECT_THAT([&] { avro::ParseSchema(schema); }, Refuses("its schema"));
  }
}

TEST(Avro, TakesNoFieldIdThatItWouldHaveToRoundOrWrap) {
  const auto with_id = [](std::string_view id) {
    return avro::ParseSchema(
        fmt::format(R"({{"type":"record","fields":[{{"type":"long","field-id":{}}}]}})", id));
  };
  EXPECT_EQ(with_id("2147483647").children.at(0).field_id, 2147483647);
  for (const char* id : {"5e34", "1.5", "4294967297", "-2147483649", "18446744073709551615"}) {
    EXPECT_THAT([&] { with_id(id); }, Refuses("no whole number")) << id;
  }
}

TEST(Compression, StopsAtTheLimitAndAtACut) {
  const std::string packed = Deflate(std::string(100'000, 'x'));
  EXPECT_EQ(Decompress("deflate", packed, 100'000), std::string(100'000, 'x'));
  EXPECT_THAT([&] { Decompress("deflate", packed, 99'999); }, Refuses("limit"));
  EXPECT_THAT([&] { Decompress("deflate", packed.substr(0, 20), 100'000); }, Refuses("cut off"));
  EXPECT_THAT([&] { Decompress("xz", packed, 100'000); }, Refuses("`xz`"));
}

TEST(Compression, ChecksAvrosSnappyChecksum) {
  const std::string abc = "\x03\x08"s + "abc";
  EXPECT_EQ(Decompress("snappy", abc + "\x35\x24\x41\xc2", 3), "abc");
  EXPECT_THAT([&] { Decompress("snappy", abc + "\x35\x24\x41\xc3", 3); }, Refuses("checksum"));
}

class ManifestTest : public ::testing::Test {
 protected:
  ManifestTest() {
    const std::vector<std::pair<std::string, Value>> columns = {{"boolean", true},
                                                                {"int", Long(-3)},
                                                                {"float", 1.5},
                                                                {"double", -2.25},
                                                                {"decimal(20,2)", Int128{-1234}},
                                                                {"date", Long(-1)},
                                                                {"time", Long(5)},
                                                                {"timestamptz", Long(1)},
                                                                {"string", "é"s},
                                                                {"uuid", std::string(16, '\xf0')},
                                                                {"fixed[2]", "\0\1"s},
                                                                {"binary", "\xff"s},
                                                                {"long", {}}};
    DataFile file{.path = "/t/a", .rows = 3, .bytes = 99, .split_offsets = {4, 50}};
    for (const auto& [type, value] : columns) {
      const int id = static_cast<int>(file.partition.size()) + 1;
      table_.schemas[0].fields.push_back(
          {.id = id, .name = type, .type = ParsePrimitiveType(type)});
      table_.specs[0].fields.push_back({.source_id = id, .field_id = 999 + id, .name = type});
      file.partition.push_back(value);
    }
    file.metrics = {{.field_id = 1, .upper = "\1"}, {.field_id = 3, .values = 3, .nans = 1}};
    file.sequence_number = 4;
    entries_ = {{EntryStatus::kExisting, 70, 5, std::make_shared<DataFile>(file)}};
    file.sequence_number = 9;
    entries_.push_back({EntryStatus::kAdded, 71, 9, std::make_shared<DataFile>(file)});
    Summarize(entries_, table_, manifest_);
    bytes_ = EncodeManifest(entries_, manifest_, table_, 1 << 20).bytes;
  }

  TableMetadata table_{.schemas = {{}}, .specs = {{}}};
  ManifestFile manifest_{.path = "/t/m", .sequence_number = 9, .added_snapshot_id = 71};
  std::vector<ManifestEntry> entries_;
  std::string bytes_;
};

TEST_F(ManifestTest, KeepsEveryTypeAndOnlyAddedEntriesInherit) {
  EXPECT_EQ(ParseManifestList(EncodeManifestList({&manifest_, 1}, {}, 2)), std::vector{manifest_});
  EXPECT_EQ(manifest_.min_sequence_number, 4);
  EXPECT_TRUE(manifest_.partitions.back().contains_null);

  manifest_.sequence_number = 12;
  const auto read = ParseManifest(bytes_, manifest_, table_);
  ASSERT_EQ(read.size(), 2);
  EXPECT_TRUE(read[0].file->partition == entries_[0].file->partition);
  EXPECT_EQ(read[0].file->metrics, entries_[0].file->metrics);
  EXPECT_EQ(read[0].file->split_offsets, entries_[0].file->split_offsets);
  EXPECT_EQ(read[0].file->sequence_number, 4);
  EXPECT_EQ(read[0].file_sequence_number, 5);
  EXPECT_EQ(read[1].file->sequence_number, 12);
  EXPECT_EQ(read[1].file_sequence_number, 12);
}

TEST_F(ManifestTest, RefusesAPartitionValuePastItsType) {
  DataFile file = *entries_[0].file;
  file.partition[1] = Long(std::int64_t{1} << 40);
  entries_[0].file = std::make_shared<DataFile>(file);
  const std::string bytes = EncodeManifest(entries_, manifest_, table_, 1 << 20).bytes;
  EXPECT_THAT([&] { ParseManifest(bytes, manifest_, table_); }, Refuses("out of range"));
}

TEST_F(ManifestTest, NoticesACutAnywhere) {
  for (std::size_t size = 0; size < bytes_.size(); size += size + 400 < bytes_.size() ? 97 : 1) {
    EXPECT_THROW(ParseManifest(bytes_.substr(0, size), manifest_, table_), Error) << size;
  }
}

TEST_F(ManifestTest, DamageGivesAnErrorOrEntries) {
  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 1000; ++round) {
    std::string damaged = bytes_;
    const std::size_t reach = round % 2 == 0 ? damaged.size() : 150;
    damaged[damaged.size() - 1 - (random() % reach)] = static_cast<char>(random());
    try {
      EXPECT_EQ(ParseManifest(damaged, manifest_, table_).size(), 2);
    } catch (const Error&) {
      ++refused;
    }
  }
  EXPECT_GT(refused, 300);
}

}  // namespace
}  // namespace mwhist::iceberg::fixture
