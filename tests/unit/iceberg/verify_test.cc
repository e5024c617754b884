#include "iceberg/actions/verify.h"

#include <arrow/array/array_base.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <ranges>

#include "base/arrow_status.h"
#include "iceberg/actions/rewrite_position_deletes.h"
#include "iceberg/parquet/arrow_schema.h"
#include "iceberg/parquet/file_writer.h"
#include "iceberg/table/manifest_cache.h"
#include "metadata_fixture.h"

namespace mwhist::iceberg::fixture {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// A sound table of two snapshots: `first` adds the file `a`, and `second` deletes its row 1.
class Subject {
 public:
  Subject() {
    a = WriteData(R"([[1, "2026-03-01"], [2, "2026-03-02"], [null, "2026-03-31"]])");
    first = Add(a);
    deletes = WriteDeletes({{a.path, 1}});
    second = Add(deletes);
  }

  DataFile WriteData(std::string_view rows) { return Write(table.metadata().schema(), rows); }

  DataFile WriteDeletes(const std::vector<std::pair<std::string, int>>& rows) {
    std::string json;
    for (const auto& [path, position] : rows) {
      json += fmt::format(R"({}["{}", {}])", json.empty() ? "" : ",", path, position);
    }
    DataFile file = Write({.fields = {{kDeletePathFieldId, "file_path", {TypeId::kString}},
                                      {kDeletePositionFieldId, "pos", {TypeId::kLong}}}},
                          "[" + json + "]");
    file.content = Content::kPositionDeletes;
    return file;
  }

  SnapshotId Add(const DataFile& file) {
    return Apply(table, world.runtime, {.added = {std::make_shared<DataFile>(file)}});
  }

  // Adds a sound file that the manifest describes wrongly.
  void AddMisdescribed(const std::function<void(DataFile&)>& edit) {
    DataFile file = WriteData(R"([[5, "2026-03-01"], [7, "2026-03-02"]])");
    edit(file);
    Add(file);
  }

  // Adds a third snapshot, to damage, and returns its data file.
  std::string AddSound() {
    const DataFile file = WriteData(R"([[5, "2026-03-01"]])");
    Add(file);
    return file.path;
  }

  void Edit(const std::string& path, const std::function<void(std::string&)>& edit) {
    std::string bytes = table.storage().ReadAll(path);
    edit(bytes);
    table.storage().Delete(path);
    table.storage().WriteAll(path, bytes);
  }

  void EditNewList(const std::function<void(std::vector<ManifestFile>&)>& edit) {
    AddSound();
    const Snapshot& head = *table.metadata().Head();
    Edit(head.manifest_list, [&](std::string& bytes) {
      std::vector<ManifestFile> manifests = ParseManifestList(bytes);
      std::ranges::sort(manifests, std::greater(), &ManifestFile::sequence_number);
      edit(manifests);
      bytes = EncodeManifestList(manifests, head, 2);
    });
  }

  void Commit(const std::function<void(Transaction&)>& change) {
    Transaction transaction(table, world.runtime);
    change(transaction);
    ASSERT_EQ(transaction.Commit(), CommitOutcome::kDone);
  }

  Verification Run() {
    return Verify(Table::Open(world.catalog, kName), table.metadata().HeadId(), {.threads = 2});
  }

  testing::Simulation world;
  Table table = Table::OpenOrCreate(world.catalog, kName, Events(), world.runtime);
  DataFile a;
  DataFile deletes;
  SnapshotId first;
  SnapshotId second;

 private:
  DataFile Write(const Schema& schema, std::string_view rows) {
    const Partition march = {Transform::Parse("month").Apply(kTime.type, At("2026-03-01 00:00"))};
    arrow::FieldVector fields = ToArrow(schema)->fields();
    if (schema.Find(kTime.id) != nullptr) {
      fields[1] = fields[1]->WithType(arrow::timestamp(arrow::TimeUnit::MICRO));
    }
    const auto array = Unwrap(arrow::json::ArrayFromJSONString(arrow::struct_(fields), rows));
    FileWriter writer(table.storage(),
                      {.path = table.NewDataPath(table.metadata().spec(), march, world.runtime),
                       .partition = march},
                      schema, {.codec = "uncompressed"});
    writer.Write(*Conform(*Unwrap(arrow::RecordBatch::FromStructArray(array)), ToArrow(schema)));
    return writer.Close();
  }
};

TEST(Verify, CountsASoundTable) {
  const Verification result = Subject().Run();
  EXPECT_THAT(result.findings, IsEmpty());
  EXPECT_TRUE(result.readable);
  EXPECT_THAT(
      (std::array{result.data_files, result.delete_files, result.rows, result.deleted_rows}),
      ElementsAre(1, 1, 3, 1));
}

TEST(Verify, FindsEachKindOfDamageAndTheSnapshotBeforeIt) {
  const auto zero_the_middle = [](std::string& bytes) { bytes.replace(20, 200, 200, '\0'); };
  const std::vector<std::pair<std::string_view, std::function<void(Subject&)>>> cases = {
      {damage::kMissingFile, [](Subject& s) { s.table.storage().Delete(s.AddSound()); }},
      {damage::kMissingFile,
       [](Subject& s) {
         s.EditNewList([&](auto& list) { s.table.storage().Delete(list[0].path); });
       }},
      {damage::kMissingFile,
       [](Subject& s) {
         s.AddSound();
         s.table.storage().Delete(s.table.metadata().Head()->manifest_list);
       }},
      {damage::kWrongSize, [](Subject& s) { s.Edit(s.AddSound(), [](auto& b) { b.pop_back(); }); }},
      {damage::kUnreadableFile, [&](Subject& s) { s.Edit(s.AddSound(), zero_the_middle); }},
      {damage::kUnreadableFile,
       [&](Subject& s) {
         s.AddSound();
         s.Edit(s.table.metadata().Head()->manifest_list, zero_the_middle);
       }},
      {damage::kWrongRowCount, [](Subject& s) { s.AddMisdescribed([](auto& f) { ++f.rows; }); }},
      {damage::kWrongColumnCount,
       [](Subject& s) { s.AddMisdescribed([](auto& f) { f.metrics[0].nulls = 2; }); }},
      {damage::kWrongBounds,
       [](Subject& s) {
         s.AddMisdescribed([](auto& f) { f.metrics[0].upper = f.metrics[0].lower; });
       }},
      {damage::kWrongBounds,
       [](Subject& s) {
         s.AddMisdescribed([](auto& f) { f.metrics[1].lower = f.metrics[1].upper; });
       }},
      {damage::kWrongPartition,
       [](Subject& s) { s.Add(s.WriteData(R"([[5, "2026-03-31"], [6, "2026-04-01"]])")); }},
      {damage::kWrongPartition,
       [](Subject& s) { s.Add(s.WriteData(R"([[5, "2026-03-31"], [6, null]])")); }},
      {damage::kWrongManifestSummary,
       [](Subject& s) { s.EditNewList([](auto& list) { list[0].added.rows = 9; }); }},
      {damage::kWrongManifestSummary,
       [](Subject& s) { s.EditNewList([](auto& list) { list[0].partitions[0].upper = {}; }); }},
      {damage::kRepeatedFile,
       [](Subject& s) { s.EditNewList([](auto& list) { list[0] = list.back(); }); }},
      {damage::kWrongTotals,
       [](Subject& s) { s.EditNewList([](auto& list) { list.erase(list.begin()); }); }},
      {damage::kUnsortedDeletes,
       [](Subject& s) { s.Add(s.WriteDeletes({{s.a.path, 2}, {s.a.path, 0}})); }},
      {damage::kRepeatedDeletes,
       [](Subject& s) { s.Add(s.WriteDeletes({{s.a.path, 0}, {s.a.path, 0}})); }},
      {damage::kRepeatedDeletes, [](Subject& s) { s.Add(s.WriteDeletes({{s.a.path, 1}})); }},
      {damage::kDanglingDeletes, [](Subject& s) { s.Add(s.WriteDeletes({{"/gone", 0}})); }},
      {damage::kDeletesOutOfRange, [](Subject& s) { s.Add(s.WriteDeletes({{s.a.path, 3}})); }},
      {damage::kUnappliedDeletes,
       [](Subject& s) {
         DataFile file = s.WriteDeletes({{s.a.path, 0}});
         file.partition = {std::int64_t{1}};
         s.Add(file);
       }},
  };
  for (const auto& [index, test] : std::views::enumerate(cases)) {
    const auto& [kind, plant] = test;
    SCOPED_TRACE(fmt::format("case {}, {}", index, kind));
    Subject subject;
    plant(subject);
    const Verification result = subject.Run();
    ASSERT_THAT(result.findings, ::testing::SizeIs(::testing::Ge(1)));
    EXPECT_EQ(result.findings[0].kind, kind) << result.findings[0].problem;
    EXPECT_TRUE(result.findings[0].fault());
    EXPECT_THAT(result.sound_snapshots, ElementsAre(subject.second, subject.first));

    if (result.findings[0].remedy.contains("rewrite-position-deletes --rewrite-all")) {
      const Runtime& runtime = subject.world.runtime;
      const auto plan = PlanDeleteRewrite(subject.table, {.rewrite_all = true}, runtime);
      ASSERT_TRUE(RewritePositionDeletes(subject.table, plan, runtime));
    } else {
      EXPECT_THAT(result.findings[0].remedy, HasSubstr(fmt::format("rollback {}", subject.second)));
      subject.Commit([&](Transaction& change) { change.SetBranch(kMainBranch, subject.second); });
    }
    EXPECT_FALSE(std::ranges::any_of(subject.Run().findings, &Finding::fault));
  }
}

TEST(Verify, PageChecksumsShowAChangedValueWithinTheBounds) {
  Subject subject;
  const DataFile file = subject.WriteData(
      R"([[1, "2026-03-01"], [8031924123371070792, "2026-03-01"], [9000000000000000000, "2026-03-01"]])");
  subject.Add(file);
  // The middle id's bytes spell this.
  subject.Edit(file.path, [](std::string& bytes) { bytes.at(bytes.find("Hello wo")) = 'J'; });
  EXPECT_THAT(subject.Run().findings.at(0).problem, HasSubstr("checksum"));
}

TEST(Verify, SaysWhenNoSnapshotIsSound) {
  Subject subject;
  subject.table.storage().Delete(subject.a.path);
  const Verification result = subject.Run();
  EXPECT_FALSE(result.readable);
  EXPECT_THAT(result.sound_snapshots, IsEmpty());
  EXPECT_THAT(result.findings.at(0).remedy, HasSubstr("no earlier snapshot"));
}

TEST(Verify, DamageToThePastIsAFaultOnlyUnderATag) {
  Subject subject;
  subject.table.storage().Delete(subject.table.metadata().snapshot(subject.first).manifest_list);
  subject.table.storage().Delete(subject.table.metadata().metadata_log.at(0).path);
  Verification result = subject.Run();
  EXPECT_EQ(result.findings.size(), 2U);
  EXPECT_FALSE(std::ranges::any_of(result.findings, &Finding::fault));

  subject.Commit([&](Transaction& change) { change.SetTag("paper", subject.first); });
  result = subject.Run();
  const auto fault = std::ranges::find_if(result.findings, &Finding::fault);
  ASSERT_NE(fault, result.findings.end());
  EXPECT_THAT(fault->remedy, AllOf(HasSubstr("paper"), HasSubstr("published rows do not need")));
  EXPECT_TRUE(result.readable);
}

}  // namespace
}  // namespace mwhist::iceberg::fixture
