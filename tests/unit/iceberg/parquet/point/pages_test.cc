#include <arrow/memory_pool.h>
#include <gmock/gmock.h>
#include <parquet/api/writer.h>

#include "support/made_parquet.h"
#include "support/paged_file.h"

namespace mwhist::iceberg::point {
namespace {

using testing::Counted;
using testing::MadeColumn;
using testing::MadePage;

// `count` times a level or an index, of up to eight bits.
std::string Repeated(std::uint64_t count, char value) {
  return testing::ThriftStruct::Varint(count << 1) + value;
}

std::string Levels(std::initializer_list<char> levels) {
  std::string runs;
  for (const char level : levels) runs += Repeated(1, level);
  return Counted(runs);
}

std::string Ints(std::initializer_list<std::int32_t> values) {
  return {reinterpret_cast<const char*>(values.begin()), 4 * values.size()};
}

// As Arrow prints them, without white space.
std::string Taken(const std::string& bytes, const Schema& schema,
                  const std::vector<std::int64_t>& positions) {
  testing::PagedFile file(bytes, schema);
  std::string text = file.Take(0, file.footer().row_groups.at(0), positions)->ToString();
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
  return text;
}

std::string Taken(const MadeColumn& column, const std::vector<std::int64_t>& positions) {
  return Taken(column.File(), column.Schema(), positions);
}

MadeColumn ListsOf(MadePage page) { return {.is_list = true, .pages = {std::move(page)}}; }

TEST(ParquetPage, ThatFailsItsChecksumIsCorrupt) {
  const MadeColumn column = {.required = true, .pages = {{"abcd", 1, 1}}};
  std::string bytes = column.File();
  bytes[bytes.find("abcd")] = 'x';
  EXPECT_THAT([&] { Taken(bytes, column.Schema(), {0}); },
              ::testing::Throws<Error>(::testing::AllOf(
                  ::testing::Property(&Error::cause, Cause::kCorrupt),
                  ::testing::Property(&Error::what, ::testing::HasSubstr("made.parquet")))));
}

// No checksum covers the offset index, and a wrong first row would shift every value of the page.
TEST(ParquetPage, MustHoldTheRowsThatTheOffsetIndexSays) {
  const std::string two_lists = Levels({0, 0}) + Levels({3, 3});
  MadeColumn flat = {.required = true, .pages = {{Ints({1, 2}), 2, 2}, {Ints({3, 4}), 2, 2}}};
  MadeColumn lists = {
      .is_list = true,
      .pages = {{two_lists + Ints({1, 2}), 2, 2}, {two_lists + Ints({3, 4}), 2, 2}}};
  EXPECT_EQ(Taken(flat, {1, 2}), "[2,3]");
  EXPECT_EQ(Taken(lists, {1, 2}), "[[2],[3]]");
  for (MadeColumn* column : {&flat, &lists}) {
    column->pages[0].rows = 1;
    column->pages[1].rows = 3;
    EXPECT_THROW(Taken(*column, {1, 2}), Unfamiliar);
  }
}

TEST(ParquetPage, MustHaveLevelsThatMakeSense) {
  const auto two_rows = [](std::initializer_list<char> definitions) {
    return ListsOf({Levels({0, 1, 0}) + Levels(definitions) + Ints({1, 2, 3}), 3, 2});
  };
  EXPECT_EQ(Taken(two_rows({3, 2, 3}), {0, 1}), "[[1,null],[2]]");
  EXPECT_THROW(Taken(two_rows({3, 0, 3}), {0, 1}), Unfamiliar) << "a list that turns NULL";
  EXPECT_THROW(Taken(two_rows({1, 3, 3}), {0, 1}), Unfamiliar) << "an empty list that goes on";
  EXPECT_THROW(Taken(two_rows({3, 7, 3}), {0, 1}), Unfamiliar) << "a level wider than its bits";
  MadeColumn required_elements = two_rows({2, 3, 2});
  required_elements.elements_required = true;
  EXPECT_THROW(Taken(required_elements, {0, 1}), Unfamiliar) << "a level above the highest";
}

TEST(ParquetPage, MustNameOnlyEntriesOfItsDictionary) {
  MadeColumn column = {.required = true,
                       .dictionary = MadePage{Ints({5, 6}), 2},
                       .pages = {{"\x01" + Repeated(1, 1), 1, 1}}};
  EXPECT_EQ(Taken(column, {0}), "[6]");
  column.dictionary->values = 1;
  EXPECT_THROW(Taken(column, {0}), Unfamiliar);
}

TEST(ParquetPage, GetsNoMoreMemoryThanItCanUnpackTo) {
  const MadeColumn column = {.required = true,
                             .codec = arrow::Compression::ZSTD,
                             .pages = {{Ints({1}), 1, 1, /*claimed_size=*/1 << 30}}};
  const std::int64_t before = arrow::default_memory_pool()->total_bytes_allocated();
  EXPECT_THROW(Taken(column, {0}), Unfamiliar);
  EXPECT_LT(arrow::default_memory_pool()->total_bytes_allocated() - before, 1 << 20);
}

TEST(ParquetPage, PassesOverAHugeListAndLeavesItToTheLibrary) {
  constexpr int kNulls = 1 << 20;
  const MadeColumn column =
      ListsOf({Counted(Repeated(1, 0) + Repeated(kNulls - 1, 1) + Repeated(1, 0)) +
                   Counted(Repeated(kNulls, 2) + Repeated(1, 3)) + Ints({9}),
               kNulls + 1, 2});
  EXPECT_EQ(Taken(column, {1}), "[[9]]");
  EXPECT_THROW(Taken(column, {0}), Unfamiliar);
}

struct LeafLevels {
  std::vector<std::int16_t> repetitions;
  std::vector<std::int16_t> definitions;
};

// Two rows of a map whose keys may be NULL, as some writers declare them.
std::string TakenFromMap(const LeafLevels& keys, const LeafLevels& values) {
  using parquet::schema::GroupNode, parquet::schema::PrimitiveNode;
  using enum parquet::Repetition::type;
  const auto entry =
      GroupNode::Make("key_value", REPEATED,
                      {PrimitiveNode::Make("key", OPTIONAL, parquet::Type::INT32),
                       PrimitiveNode::Make("value", OPTIONAL, parquet::Type::INT32)});
  const auto root = GroupNode::Make(
      "table", REQUIRED, {GroupNode::Make("m", OPTIONAL, {entry}, parquet::LogicalType::Map(), 1)});
  const auto output = Unwrap(arrow::io::BufferOutputStream::Create());
  const auto writer =
      parquet::ParquetFileWriter::Open(output, std::static_pointer_cast<GroupNode>(root));
  parquet::RowGroupWriter* group = writer->AppendRowGroup();
  for (const auto& [repetitions, definitions] : {keys, values}) {
    static_cast<parquet::Int32Writer*>(group->NextColumn())
        ->WriteBatch(std::ssize(repetitions), definitions.data(), repetitions.data(),
                     std::array{1, 2, 3}.data());
  }
  writer->Close();
  const Type map = {.id = TypeId::kMap,
                    .children = {{2, "key", {TypeId::kInt}, true}, {3, "value", {TypeId::kInt}}}};
  return Taken(Unwrap(output->Finish())->ToString(), {.fields = {{1, "m", map}}}, {0, 1});
}

TEST(ParquetPage, OfAMapMustHaveAKeyForEachValue) {
  const LeafLevels two_then_one = {{0, 1, 0}, {3, 3, 3}};
  EXPECT_EQ(TakenFromMap(two_then_one, two_then_one),
            "[keys:[1,2]values:[1,2],keys:[3]values:[3]]");
  EXPECT_THROW(TakenFromMap(two_then_one, {{0, 0, 1}, {3, 3, 3}}), Unfamiliar);
  EXPECT_THROW(TakenFromMap({{0, 1, 0}, {3, 2, 3}}, two_then_one), Unfamiliar);
}

}  // namespace
}  // namespace mwhist::iceberg::point
