#include <gmock/gmock.h>

#include "support/made_parquet.h"
#include "support/paged_file.h"

namespace mwhist::iceberg::point {
namespace {

using testing::ThriftStruct;

ThriftStruct Root(int children) { return ThriftStruct().Text(4, "table").Int(5, children); }
ThriftStruct IntNode(int field_id) { return ThriftStruct().Int(1, 1).Int(9, field_id); }

// Of one row group.
ThriftStruct FooterOf(const std::vector<ThriftStruct>& nodes, std::size_t chunks = 1) {
  const ThriftStruct group = ThriftStruct().Structs(1, std::vector<ThriftStruct>(chunks));
  return ThriftStruct().Structs(2, nodes).Structs(4, {group});
}

Footer FooterIn(const std::string& file) {
  const auto input = std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(file));
  return ReadFooter(RangeReader(input, "made.parquet"));
}

Footer Read(const ThriftStruct& footer) { return FooterIn(testing::ParquetFile("", footer)); }

auto FailsWith(Cause cause) {
  using ::testing::AllOf, ::testing::HasSubstr, ::testing::Property;
  return ::testing::Throws<Error>(
      AllOf(Property(&Error::cause, cause), Property(&Error::what, HasSubstr("made.parquet"))));
}

TEST(ParquetFooter, ThatIsMalformedIsCorrupt) {
  ASSERT_EQ(Read(FooterOf({Root(1), IntNode(7)})).schema.at(1).field_id, 7);
  const std::string wide_id = ThriftStruct::Varint((std::uint64_t{1} << 33) + 14);
  for (const auto& [fault, footer] : std::vector<std::pair<std::string, ThriftStruct>>{
           {"a field of another type", FooterOf({Root(1), ThriftStruct().Int(1, 1).Text(9, "")})},
           {"a field given twice", FooterOf({Root(1), IntNode(7).Int(9, 8)})},
           {"a number too wide",
            FooterOf({Root(1), ThriftStruct().Int(1, 1).Field(9, 5, wide_id)})},
           {"an unknown repetition", FooterOf({Root(1), IntNode(7).Int(3, 257)})},
           {"no schema", FooterOf({}, 0)},
           {"too few nodes", FooterOf({Root(2), IntNode(7)})},
           {"too many nodes", FooterOf({Root(1), IntNode(7), IntNode(8)}, 2)},
           {"too few chunks", FooterOf({Root(1), IntNode(7)}, 0)},
       }) {
    EXPECT_THAT([&] { Read(footer); }, FailsWith(Cause::kCorrupt)) << fault;
  }
  for (const char* file : {"", "PAR1", "PAR1\xff\xff\xff\xffPAR1", "PAR1 and then cut off"}) {
    EXPECT_THAT([&] { FooterIn(file); }, FailsWith(Cause::kCorrupt)) << file;
  }
}

TEST(ParquetFooter, ThatIsEncryptedIsUnsupported) {
  EXPECT_THAT([] { FooterIn("PARE........PARE"); }, FailsWith(Cause::kUnsupported));
}

TEST(ParquetFooter, MayHoldFieldsOfAnyTypeThatWeDoNotKnow) {
  ThriftStruct node = ThriftStruct().Int(1, 1);
  node.Field(20, 10, "\x25\x02\x04").Field(21, 11, "\x01\x81\x01k\x01").Text(-16384, "extension");
  EXPECT_EQ(Read(FooterOf({Root(1), node.Int(9, 7)})).schema.at(1).field_id, 7);
}

TEST(ParquetFooter, SkipsAListByTheTypeThatTheFormatDeclares) {
  // Three encodings, which a flipped bit calls doubles.
  const ThriftStruct column = ThriftStruct().Field(2, 9, "\x37\x02\x06\x10").Int(4, 6);
  const ThriftStruct group = ThriftStruct().Structs(1, {ThriftStruct().Struct(3, column)});
  const Footer footer = Read(ThriftStruct().Structs(2, {Root(1), IntNode(7)}).Structs(4, {group}));
  EXPECT_EQ(footer.row_groups.at(0).chunks.at(0).codec, 6);
}

TEST(ParquetFooter, LeavesAnUnknownTypeAndAnEmptyGroupToTheLibrary) {
  const ThriftStruct empty_group = ThriftStruct().Int(9, 1);
  const ThriftStruct unknown = ThriftStruct().Int(1, 257).Int(9, 2);
  const Schema schema = WithFreshIds(
      {{.type = {TypeId::kDecimal}}, {.type = {TypeId::kInt}}, {.type = {TypeId::kInt}}});
  const std::vector<StoredField> fields =
      LocateFields(Read(FooterOf({Root(3), empty_group, unknown, IntNode(3)}, 2)), schema);
  EXPECT_EQ(fields[0].kind, StoredField::Kind::kUnfamiliar);
  EXPECT_EQ(fields[1].kind, StoredField::Kind::kUnfamiliar);
  EXPECT_EQ(fields[2].leaves.at(0).chunk, 1);
}

TEST(ParquetFooter, TakesNoRoomForChunksThatItLacks) {
  std::vector<ThriftStruct> nodes(2000);
  nodes[0] = Root(1999);
  const Footer footer =
      Read(ThriftStruct().Structs(2, nodes).Structs(4, std::vector<ThriftStruct>(100)));
  std::size_t room = 0;
  for (const RowGroup& group : footer.row_groups) room += group.chunks.capacity();
  EXPECT_EQ(footer.row_groups.size(), 100);
  EXPECT_LE(room, nodes.size());
}

}  // namespace
}  // namespace mwhist::iceberg::point
