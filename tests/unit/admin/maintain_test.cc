#include "admin/maintain.h"

#include <algorithm>
#include <map>

#include "iceberg/parquet/position_deletes.h"
#include "unit/iceberg/metadata_fixture.h"
#include "unit/iceberg/parquet/fixture.h"

namespace mwhist::admin {
namespace {

using namespace iceberg::fixture;  // NOLINT(google-build-using-namespace): it is this test's own.
using iceberg::DataFilePtr;
using iceberg::Table;
using testing::Fault;
using testing::Simulation;
using Ids = std::multiset<std::int64_t>;

// Three rows with ids from `first_id`, on the first three days of a month.
DataFilePtr WriteRows(const Table& table, const Runtime& runtime, std::int64_t first_id,
                      std::string_view month) {
  const iceberg::PartitionSpec& spec = table.metadata().spec();
  const iceberg::Partition partition = {
      spec.fields[0].transform.Apply(kTime.type, At(fmt::format("{}-01 00:00", month)))};
  const std::string rows = fmt::format(R"([[{1}, "{0}-01"], [{2}, "{0}-02"], [{3}, "{0}-03"]])",
                                       month, first_id, first_id + 1, first_id + 2);
  const iceberg::Schema& schema = table.metadata().schema();
  return WriteFile(table.storage(),
                   {.path = table.NewDataPath(spec, partition, runtime), .partition = partition},
                   schema, Rows(schema, rows));
}

DataFilePtr DeleteRow(const Table& table, const Runtime& runtime, const DataFilePtr& target,
                      std::int64_t position) {
  const std::string path = table.NewDataPath(table.metadata().spec(), target->partition, runtime);
  return std::make_shared<iceberg::DataFile>(
      iceberg::WritePositionDeletes(table.storage(), path, *target, {&position, 1}));
}

Ids ReadIds(const Table& table, const std::vector<iceberg::ScanTask>& tasks) {
  const iceberg::Projection projection(table.metadata().schema().Select({"id"}));
  const auto column = ReadAll(table.storage(), tasks, projection)->column(0);
  const auto& ids = static_cast<const arrow::Int64Array&>(*column);
  return {ids.raw_values(), ids.raw_values() + ids.length()};
}

// The rows of each ref. Throws if any snapshot, of a ref or not, lacks a file.
std::map<std::string, Ids> ReadRefs(const Simulation& world) {
  const Table table = Table::Open(world.catalog, kName);
  for (const iceberg::Snapshot& snapshot : table.metadata().snapshots) {
    const iceberg::LiveFiles live = ListLiveFiles(table, snapshot.id);
    for (const auto& files : {live.data, live.deletes}) {
      for (const DataFilePtr& file : files) {
        EXPECT_EQ(std::ssize(table.storage().ReadAll(file->path)), file->bytes);
      }
    }
  }
  std::map<std::string, Ids> refs;
  for (const auto& [name, ref] : table.metadata().refs) {
    refs[name] = ReadIds(table, Scan(table, ref.snapshot_id));
  }
  return refs;
}

struct Case {
  std::string procedure;
  std::map<std::string_view, std::string_view> options;
  Ids deleted_ids;

  friend void PrintTo(const Case& test, std::ostream* out) { *out << test.procedure; }
};

// A table with work for every procedure: small files, deletes, an old tag and branch, an orphan.
class MaintainTest : public ::testing::TestWithParam<Case> {
 protected:
  MaintainTest() {
    const Runtime& runtime = start_.runtime;
    Table table = Table::OpenOrCreate(start_.catalog, kName, Events(), runtime);
    const auto cited = WriteRows(table, runtime, 0, "2026-01");
    const auto brief = WriteRows(table, runtime, 10, "2026-01");
    const auto patched = WriteRows(table, runtime, 20, "2026-02");
    Apply(table, runtime, {.added = {cited}});
    iceberg::Transaction tagging(table, runtime);
    tagging.SetTag("paper", table.metadata().Head()->id);
    EXPECT_EQ(tagging.Commit(), iceberg::CommitOutcome::kDone);
    Apply(table, runtime, {.branch = "side", .added = {WriteRows(table, runtime, 30, "2026-01")}});
    doomed_ = Apply(table, runtime, {.added = {brief, patched}, .removed = {cited}});
    Apply(
        table, runtime,
        {.added = {WriteRows(table, runtime, 40, "2026-02"), DeleteRow(table, runtime, patched, 0)},
         .removed = {brief}});
    Apply(table, runtime,
          {.added = {WriteRows(table, runtime, 50, "2026-01"),
                     DeleteRow(table, runtime, patched, 1)}});
    WriteRows(table, runtime, 60, "2026-01");
    start_.storage->Sync();
    start_.Advance(std::chrono::days(10));
    before_ = after_ = ReadRefs(start_);
    for (const std::int64_t id : GetParam().deleted_ids) after_["main"].erase(id);
  }

  static MaintenanceResult Run(Simulation& world, bool dry_run = false) {
    MaintenanceStep step{.named = true};
    for (const auto& procedure : AllProcedures()) {
      if (procedure->traits().name != GetParam().procedure) continue;
      for (const Procedure::Option& option : procedure->Options()) {
        const auto value = GetParam().options.find(option.name);
        if (value != GetParam().options.end()) option.set(value->second);
      }
      step.procedure = procedure;
    }
    return Maintain({.catalog = world.catalog, .table = kName, .runtime = world.runtime}, {step},
                    dry_run)
        .back();
  }

  // A report's first count says how much there was to do.
  static std::int64_t Work(const MaintenanceResult& result) {
    if (result.error) throw Error(*result.error);
    return result.report.counts.at(0).second;
  }

  Simulation start_;
  iceberg::SnapshotId doomed_ = 0;
  std::map<std::string, Ids> before_;
  std::map<std::string, Ids> after_;
};

TEST_P(MaintainTest, DoesWhatItsDryRunSaysOnceAndWaitsForAWriter) {
  auto writer = start_.catalog->TakeWriterSlot(kName, "ingest", {});
  start_.faults.Arm(Fault::kNone);
  const std::int64_t planned = Work(Run(start_, true));
  EXPECT_EQ(Run(start_).error.value().kind(), ErrorKind::kNotYet);
  EXPECT_EQ(start_.faults.steps(), 0);
  writer.reset();

  EXPECT_GT(planned, 0);
  EXPECT_EQ(Work(Run(start_)), planned);
  EXPECT_EQ(ReadRefs(start_), after_);
  EXPECT_EQ(Work(Run(start_)), 0);
}

TEST_P(MaintainTest, NoFaultAtAnyStepLosesAFileOrARow) {
  int schedules = 0;
  for (const Fault fault : testing::kAllFaults) {
    for (int step = 0;; ++step, ++schedules) {
      SCOPED_TRACE(fmt::format("fault {} at step {}", std::to_underlying(fault), step));
      Simulation world = start_.Fork(step);
      world.faults.Arm(fault, step);
      const bool succeeded = !Run(world).error;
      if (!world.faults.fired()) break;
      world.Recover();
      const auto seen = ReadRefs(world);
      ASSERT_TRUE(seen == after_ || (!succeeded && seen == before_));
      Work(Run(world));
      ASSERT_EQ(ReadRefs(world), after_);
    }
  }
  EXPECT_GT(schedules, 0);
  RecordProperty("schedules", schedules);
}

TEST_P(MaintainTest, KeepsARivalsRowsDeletesAndTag) {
  start_.catalog->BeforeCommit(0, [&] {
    const Runtime& runtime = start_.runtime;
    Table table = Table::Open(start_.catalog, kName);
    iceberg::SnapshotChange change{.parent = table.metadata().HeadId(),
                                   .added = {WriteRows(table, runtime, 70, "2026-03")}};
    for (const iceberg::ScanTask& task : Scan(table, change.parent)) {
      if (ReadIds(table, {task}).contains(22)) {
        change.added.push_back(DeleteRow(table, runtime, task.file, 2));
      }
    }
    iceberg::Transaction rival(table, runtime);
    rival.AddSnapshot(change);
    rival.SetTag("late", doomed_);
    ASSERT_EQ(rival.Commit(), iceberg::CommitOutcome::kDone);
    after_["main"].erase(22);
    after_["main"].insert({70, 71, 72});
    after_["late"] = {10, 11, 12, 20, 21, 22};
  });
  Work(Run(start_));
  EXPECT_EQ(start_.catalog->rival_pending(), GetParam().procedure == "remove-orphan-files");
  EXPECT_EQ(ReadRefs(start_), after_);
}

INSTANTIATE_TEST_SUITE_P(
    Every, MaintainTest,
    ::testing::Values(Case{"delete-old-rows", {{"older-than", "2026-02-02"}}, {40, 50, 51, 52}},
                      Case{"rewrite-data-files", {{"min-input-files", "2"}}},
                      Case{"rewrite-data-files",
                           {{"sort-order", "id desc"}, {"partial-progress.enabled", "true"}}},
                      Case{"rewrite-position-deletes", {{"min-input-files", "2"}}},
                      Case{"rewrite-manifests"}, Case{"expire-snapshots"},
                      Case{"remove-orphan-files"}));

}  // namespace
}  // namespace mwhist::admin
