#include <arrow/array/util.h>
#include <arrow/compute/cast.h>
#include <arrow/io/file.h>
#include <arrow/json/from_string.h>
#include <arrow/scalar.h>
#include <arrow/table.h>
#include <fmt/ranges.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>

#include <map>
#include <mutex>
#include <ranges>

#include "columnar/row_batch.h"
#include "samples.h"
#include "sources/baseline.h"
#include "sources/baseline/dump_layout.h"
#include "support/temp_dir.h"

namespace mwhist::sources::samples {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Key;
using ::testing::Not;
using Files = std::map<std::string, std::string>;
using TablePtr = std::shared_ptr<arrow::Table>;

constexpr Month kMarch = std::chrono::year(2026) / 3;

// Each row as text that tells NULL from empty, such as `wiki_id=enwiki;`.
void Describe(const arrow::RecordBatch& batch, std::vector<std::string>& into) {
  Arena arena;
  for (const model::Row& row : columnar::FromBatch(batch, arena)) {
    std::string& text = into.emplace_back();
    model::ForEachColumn([&]<typename T>(const model::Column<T>& column) {
      const std::optional<T>& value = row.*column.member;
      if (!value) return;
      text.append(column.name).push_back('=');
      if constexpr (std::is_same_v<T, model::TextList>) text += value->packed();
      if constexpr (std::is_same_v<T, std::string_view>) text += *value;
      if constexpr (std::is_same_v<T, Timestamp>) text += std::to_string(ToMicros(*value));
      if constexpr (std::is_integral_v<T>) text += std::to_string(*value);
      text.push_back(';');
    });
  }
}

TablePtr LoadParquet(const std::string& path) {
  const auto file = Unwrap(arrow::io::ReadableFile::Open(path));
  return Unwrap(Unwrap(parquet::arrow::OpenFile(file, arrow::default_memory_pool()))->ReadTable());
}

std::string ParquetBytes(const TablePtr& table) {
  const auto bytes = Unwrap(arrow::io::BufferOutputStream::Create());
  Check(parquet::arrow::WriteTable(
      *table, arrow::default_memory_pool(), bytes, 500, parquet::default_writer_properties(),
      parquet::ArrowWriterProperties::Builder().store_schema()->build()));
  return Unwrap(bytes->Finish())->ToString();
}

std::vector<std::string> Projected(std::string_view month, std::string_view wiki = "") {
  std::vector<std::string> rows;
  const TablePtr table = LoadParquet(fmt::format("data/recording/projected/{}.parquet", month));
  Describe(*Unwrap(table->CombineChunksToBatch()), rows);
  const std::string wanted = fmt::format("wiki_id={}", wiki);
  std::erase_if(rows, [&](const std::string& row) { return !row.contains(wanted); });
  std::ranges::sort(rows);
  return rows;
}

struct Outcome : Reporter {
  void Warn(std::string_view message) override { warnings.emplace_back(message); }

  BaselineCounts counts;
  std::vector<std::string> rows;
  std::vector<std::string> warnings;
};

Outcome Read(const BaselineRequest& request, int threads = 3) {
  Outcome outcome;
  std::mutex mutex;
  const auto take = [&](const std::shared_ptr<arrow::RecordBatch>& batch,
                        const arrow::RecordBatch& present) {
    Check(batch->ValidateFull());
    Check(present.ValidateFull());
    EXPECT_EQ(present.num_rows(), batch->num_rows());
    EXPECT_TRUE(batch->schema()->Equals(*columnar::HistorySchema()));
    const std::scoped_lock lock(mutex);
    Describe(*batch, outcome.rows);
  };
  outcome.counts = ReadBaseline(request, take, {.threads = threads, .reporter = &outcome});
  std::ranges::sort(outcome.rows);
  return outcome;
}

Outcome ReadFolder(const Files& files, std::set<std::string, std::less<>> wikis = {}) {
  const testing::TempDir dir;
  for (const auto& [name, bytes] : files) dir.Write(name, bytes);
  return Read({{dir.path()}, kMarch, std::move(wikis)});
}

const std::string& Dump() {
  static const std::string text = Unpacked(DumpPath("alphawiki"));
  return text;
}

std::string EditLines(const std::function<std::string(std::string)>& edit) {
  std::string text;
  for (const auto line : std::views::split(Dump(), '\n')) {
    if (!line.empty()) text += edit(std::string(line.begin(), line.end()));
  }
  return text;
}

// As the publisher would split the dump, by the first `length` characters of the rows' times.
Files Buckets(std::size_t length) {
  Files files;
  EditLines([&](const std::string& line) {
    const std::string_view time(*std::ranges::next(std::views::split(line, '\t').begin(), 4));
    files[fmt::format("2026-03.alphawiki.{}.tsv", time.substr(0, length))] += line + "\n";
    return "";
  });
  return files;
}

Files Without(Files files, const std::string& name) {
  EXPECT_EQ(files.erase(name), 1U) << name;
  return files;
}

// As a CSV library saves the dump.
std::string Quoted(bool every_field) {
  return EditLines([&](const std::string& line) {
    std::string saved;
    for (const auto field : std::views::split(line, '\t')) {
      const std::string_view mark = every_field || std::ranges::contains(field, '"') ? "\"" : "";
      saved += mark;
      for (const char byte : field) saved.append(byte == '"' ? 2 : 1, byte);
      saved.append(mark).push_back('\t');
    }
    saved.back() = '\n';
    return saved;
  });
}

std::string Header() { return fmt::format("{}\n", fmt::join(DumpColumnNames(78), "\t")); }

TablePtr Wide() {
  return LoadParquet("data/recording/history/snapshot=2026-03/part-00000.snappy.parquet");
}

TablePtr Drop(const TablePtr& table, const std::string& name) {
  return Unwrap(table->RemoveColumn(table->schema()->GetFieldIndex(name)));
}

TablePtr Put(TablePtr table, const std::string& name, const std::shared_ptr<arrow::Array>& values) {
  if (table->GetColumnByName(name)) table = Drop(table, name);
  return Unwrap(table->AddColumn(0, arrow::field(name, values->type()),
                                 std::make_shared<arrow::ChunkedArray>(values)));
}

TablePtr PutText(const TablePtr& table, const std::string& name, const std::string& value) {
  return Put(table, name,
             Unwrap(arrow::MakeArrayFromScalar(arrow::StringScalar(value), table->num_rows())));
}

TablePtr Retype(const TablePtr& table, const std::string& name,
                const std::shared_ptr<arrow::DataType>& type) {
  return Put(table, name,
             Unwrap(arrow::compute::Cast(*table->GetColumnByName(name)->chunk(0), type)));
}

TEST(ReadBaseline, BothFormsGiveThePublishersOwnProjection) {
  for (const std::string_view month : {"2026-01", "2026-02", "2026-03"}) {
    const std::vector<std::string> expected = Projected(month);
    ASSERT_GT(expected.size(), 2000U);
    for (const std::string form : {"history", "dumps"}) {
      const Outcome read = Read({{"data/recording/" + form}, *ParseMonth(month)});
      EXPECT_TRUE(read.rows == expected) << form << " " << month;
      EXPECT_THAT(read.warnings, ElementsAre());
      EXPECT_EQ(read.counts.wikis.at("alphawiki").rows + read.counts.wikis.at("betawiki").rows,
                std::ssize(expected));
    }
  }
}

TEST(ReadBaseline, TakesOnlyTheWikisNamed) {
  for (const std::string form : {"history", "dumps"}) {
    const Outcome read = Read({{"data/recording/" + form}, kMarch, {"betawiki"}}, 1);
    EXPECT_TRUE(read.rows == Projected("2026-03", "betawiki")) << form;
    EXPECT_THAT(read.counts.wikis, ElementsAre(Key("betawiki")));
    const auto with_absent = [&] {
      Read({{"data/recording/" + form}, kMarch, {"betawiki", "beta"}});
    };
    EXPECT_THAT(Refusal(with_absent),
                HasSubstr(R"(no rows of wiki "beta"; did you mean betawiki?)"));
  }
}

TEST(ReadBaseline, CutsAtTheMonthsEndAndCountsByMonth) {
  const Files months = Buckets(7);
  const auto rows_in = [&](std::string_view month) {
    return std::ranges::count(months.at(fmt::format("2026-03.alphawiki.{}.tsv", month)), '\n');
  };
  const testing::TempDir dir;
  const Month february = kMarch - std::chrono::months(1);
  const Outcome read = Read({{dir.Write("dump", Dump())}, february});
  EXPECT_EQ(read.counts.rows_cut, rows_in("2026-03"));
  EXPECT_EQ(std::ssize(read.rows), std::ranges::count(Dump(), '\n') - rows_in("2026-03"));
  EXPECT_EQ(read.counts.wikis.at("alphawiki").rows_by_month.at(february), rows_in("2026-02"));
}

TEST(ReadBaseline, DumpsAsPeopleKeepThemGiveTheSameRows) {
  const std::string name = "2026-03.alphawiki.all-time.tsv";
  const std::string packed = Packed(Dump());
  const std::size_t middle = Dump().find('\n', Dump().size() / 2) + 1;
  const std::string head = Dump().substr(0, middle);
  const std::string tail = Dump().substr(middle);
  const std::string bom(io::kByteOrderMark);
  std::string documented_header = Header();
  documented_header.insert(documented_header.size() - 1, "_STRING");
  const std::map<std::string_view, Files> cases = {
      {"unpacked, no last line ending", {{name, Dump().substr(0, Dump().size() - 1)}}},
      {"gzip members",
       {{name + ".gz",
         Packed(head, arrow::Compression::GZIP) + Packed(tail, arrow::Compression::GZIP)}}},
      {"zstd under bzip2's name", {{name + ".bz2", Packed(Dump(), arrow::Compression::ZSTD)}}},
      {"Windows", {{name, bom + EditLines([](const auto& line) { return line + "\r\n \r\n"; })}}},
      {"title and header", {{name, "Alphawiki\n\n" + documented_header + Dump()}}},
      {"files with headers, joined", {{name, Header() + head + bom + Header() + tail}}},
      {"an index column",
       {{name, "\t" + Header() + EditLines([](const auto& line) { return "0\t" + line + "\n"; })}}},
      {"quoted where needed", {{name, Quoted(false)}}},
      {"quoted throughout", {{name, Quoted(true)}}},
      {"split", {{"xaa", head}, {"xab", tail}}},
      {"beside other files",
       {{name + ".bz2", packed},
        {name + ".bz2.md5", "0"},
        {"md5sums.txt", "0"},
        {"_SUCCESS", ""},
        {"README", "x"},
        {"." + name + ".crc", "x"},
        {"index.html", "<p>"},
        {"notes.txt", "x"}}},
      {"packed and half unpacked", {{name + ".bz2", packed}, {"copy/" + name, head}}},
      {"in a folder named for the download", {{"2026-04/" + name, Dump()}}},
      {"yearly", Buckets(4)},
      {"monthly", Buckets(7)},
  };
  const std::vector<std::string> expected = Projected("2026-03", "alphawiki");
  for (const auto& [label, files] : cases) {
    SCOPED_TRACE(label);
    EXPECT_TRUE(ReadFolder(files).rows == expected);
  }
}

TEST(ReadBaseline, ParquetFromOtherWritersGivesTheSameRows) {
  TablePtr retyped = Retype(Wide(), "event_timestamp", arrow::timestamp(arrow::TimeUnit::NANO));
  retyped = Retype(retyped, "event_user_registration_timestamp",
                   arrow::timestamp(arrow::TimeUnit::MILLI));
  retyped = Retype(retyped, "wiki_db", arrow::dictionary(arrow::int32(), arrow::utf8()));
  retyped = Retype(retyped, "page_title_historical", arrow::binary());
  retyped = Retype(retyped, "revision_tags", arrow::large_list(arrow::large_utf8()));
  retyped = Retype(retyped, "page_id", arrow::float64());
  retyped = Retype(retyped, "revision_id", arrow::int32());
  const std::map<std::string_view, Files> cases = {
      {"other types", {{"000000_0", ParquetBytes(retyped)}, {"_SUCCESS", ""}}},
      {"a snapshot column",
       {{"a.parquet", ParquetBytes(PutText(Wide(), "snapshot", "2026-03"))},
        {"b.parquet", ParquetBytes(PutText(Wide(), "snapshot", "2026-02"))}}},
      {"already projected",
       {{"a.parquet", ParquetBytes(LoadParquet("data/recording/projected/2026-03.parquet"))}}},
  };
  const std::vector<std::string> expected = Projected("2026-03");
  for (const auto& [label, files] : cases) {
    SCOPED_TRACE(label);
    EXPECT_TRUE(ReadFolder(files).rows == expected);
  }
}

TEST(ReadBaseline, FoldersGiveColumnsAndMissingOnesAreNull) {
  const TablePtr old =
      Drop(Drop(Drop(Wide(), "wiki_db"), "event_user_central_id"), "revision_tags");
  const Outcome read =
      ReadFolder({{"snapshot=2026-03/wiki_db=a%2Fb/0", ParquetBytes(old->Slice(0, 50))},
                  {"snapshot=2026-03/wiki_db=other/0.parquet", "not read"}},
                 {"a/b"});
  EXPECT_THAT(read.counts.wikis, ElementsAre(Key("a/b")));
  EXPECT_THAT(read.rows, ::testing::Each(Not(HasSubstr("event_user_central_id"))));
  EXPECT_THAT(read.warnings, ElementsAre(HasSubstr("lacks revision_tags, which will be NULL")));
}

TEST(ReadBaseline, RefusalsNameTheFileAndTheCause) {
  const std::string name = "2026-03.alphawiki.all-time.tsv";
  const std::string wide = ParquetBytes(Wide());
  const TablePtr one = Wide()->Slice(0, 1);
  const auto one_time = [&](const std::shared_ptr<arrow::DataType>& type, std::string_view json) {
    return ParquetBytes(
        Put(one, "event_timestamp", Unwrap(arrow::json::ArrayFromJSONString(type, json))));
  };
  int number = 0;
  const std::string bad_lines = EditLines(
      [&](const std::string& line) { return ++number >= 2000 ? "\t" + line + "\n" : line + "\n"; });
  std::string commas = Dump();
  std::ranges::replace(commas, '\t', ',');
  const std::vector<std::pair<std::string_view, Files>> cases = {
      {"no dumps (.tsv.bz2) or Parquet files", {{"_SUCCESS", ""}}},
      {"no rows of snapshot 2026-03", {{name, Header() + "\n"}}},
      {"all-time.tsv.bz2:2002: the line has 79 fields",
       {{name + ".bz2", Packed("\n\n" + bad_lines)}}},
      {"tsv:1: the line has 2 fields", {{name, "a\tb\n" + Dump()}}},
      {"quotes around each field that holds its separator", {{name, commas}}},
      {"the header lacks event_type", {{name, "wiki_db\tevent_entity\tevent_timestamp\n"}}},
      {"this header names other columns", {{name, Dump() + "x\t" + Header()}}},
      {"truncated", {{name + ".bz2", Packed(Dump()).substr(0, 50'000)}}},
      {"truncated", {{name + ".bz2", ""}}},
      {"by its name this belongs to snapshot 2026-02",
       {{name, Dump()}, {"2026-02.betawiki.all-time.tsv", ""}}},
      {"folder's name this belongs to snapshot 2026-02", {{"snapshot=2026-02/a.parquet", wide}}},
      {"folder's name this belongs to snapshot 2026-02", {{"2026-02/w/all-time.tsv", Dump()}}},
      {"either as Parquet or as dumps", {{name, Dump()}, {"a.parquet", wide}}},
      {"are named as one dump but differ", {{name, Dump()}, {"old/" + name, ""}}},
      {"both hold revision", {{name, Dump()}, {"copy.tsv", Dump()}}},
      {"both hold revision", {{"a.parquet", wide}, {"b.parquet", wide}}},
      {"all-time.tsv repeats revision", {{name, Dump() + Dump()}}},
      {"alphawiki lack 2026-02,", Without(Buckets(7), "2026-03.alphawiki.2026-02.tsv")},
      {"2026-03, which should follow", Without(Buckets(7), "2026-03.alphawiki.2026-03.tsv")},
      {"2026, which should follow", Without(Buckets(4), "2026-03.alphawiki.2026.tsv")},
      {"a.parquet: the Parquet file is truncated", {{"a.parquet", wide.substr(0, 9000)}}},
      {"has no column wiki_db", {{"a.parquet", ParquetBytes(Drop(one, "wiki_db"))}}},
      {"column page_id is string", {{"a.parquet", ParquetBytes(PutText(one, "page_id", "x"))}}},
      {"row 1: event_entity is", {{"a.parquet", ParquetBytes(PutText(one, "event_entity", "x"))}}},
      {"not UTF-8", {{"a.parquet", ParquetBytes(PutText(one, "page_title_historical", "\xfc"))}}},
      {"row 1: event_timestamp is", {{"a.parquet", one_time(arrow::int64(), "[1770000000]")}}},
      {"row 1: event_timestamp is",
       {{"a.parquet", one_time(arrow::timestamp(arrow::TimeUnit::MILLI), R"(["0001-01-01"])")}}},
      {"all 1 rows are dated after 2026-03", {{"a.parquet", one_time(arrow::utf8(), "[null]")}}},
  };
  for (const auto& [cause, files] : cases) {
    // NOLINTNEXTLINE(modernize-type-traits)
    EXPECT_THAT(Refusal([&] { ReadFolder(files); }), HasSubstr(cause));
  }
}

TEST(ReadBaseline, AnEmptyFileFillsAHoleInASeries) {
  Files files = Buckets(7);
  files.at("2026-03.alphawiki.2026-02.tsv").clear();
  const auto rows_by_month = ReadFolder(files).counts.wikis.at("alphawiki").rows_by_month;
  EXPECT_THAT(rows_by_month,
              AllOf(Contains(Key(kMarch)), Not(Contains(Key(kMarch - std::chrono::months(1))))));
}

TEST(ReadBaseline, ReadsEnglishWikipediasDump) {
  const std::string folder = "../shared/data/production/dumps";
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << folder << " is absent";
  EXPECT_THAT(
      Read({{folder}, std::chrono::year(2023) / 11}).rows,
      ElementsAre(
          AllOf(HasSubstr(";page_title_historical=Dmitry_Bukhman;"),
                HasSubstr(";event_user_is_bot_by_historical=name\xffgroup\xff;"),
                HasSubstr(";revision_text_bytes_diff=-3;"), HasSubstr(";revision_tags=AWB\xff;")),
          AllOf(HasSubstr(";event_timestamp=979586833000000;"),
                HasSubstr(";event_user_groups_historical=;"),
                HasSubstr(";revision_id=908493298;revision_parent_id=0;")),
          AllOf(HasSubstr(";event_type=alterblocks;"), HasSubstr(";user_id=44332519;"),
                Not(HasSubstr("event_user_groups_historical")))));
}

}  // namespace
}  // namespace mwhist::sources::samples
