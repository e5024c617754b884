#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <set>

#include "fixture.h"
#include "iceberg/actions/clauses.h"
#include "iceberg/actions/delete_older_rows.h"
#include "iceberg/actions/rewrite_data_files.h"
#include "iceberg/actions/rewrite_position_deletes.h"
#include "iceberg/catalog/dry_run_catalog.h"
#include "iceberg/parquet/position_deletes.h"
#include "iceberg/table/scan.h"
#include "support/simulation.h"

namespace mwhist::iceberg {
namespace {

using namespace fixture;  // NOLINT(google-build-using-namespace)
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::SizeIs;
using ::testing::ThrowsMessage;
using Ids = std::vector<std::int64_t>;

const TableName kName{"db", "visits"};
const Schema kSchema = WithFreshIds(
    {Column("id", TypeId::kLong), Column("day", TypeId::kDate), Column("noise", TypeId::kLong)});

// A table by month, where a row's id is also its day since 1970: 0 to 30 are January.
class Visits {
 public:
  explicit Visits(testing::Simulation& world, int format_version = 2, SortOrder order = {})
      : world_(world),
        table(
            Table::OpenOrCreate(world.catalog, kName,
                                {.schema = kSchema,
                                 .spec = {0, ToPartitionFields(kSchema, ParseTerms("months(day)"))},
                                 .sort_order = std::move(order),
                                 .format_version = format_version},
                                world.runtime)) {}

  void Commit(const std::function<void(Transaction&)>& change) {
    table.Refresh();
    Transaction transaction(table, world_.runtime);
    change(transaction);
    ASSERT_EQ(transaction.Commit(), CommitOutcome::kDone);
  }
  void Commit(std::vector<DataFilePtr> added, std::vector<DataFilePtr> removed = {}) {
    Commit([&](Transaction& transaction) {
      transaction.AddSnapshot(
          {.parent = table.metadata().HeadId(), .added = added, .removed = removed});
    });
  }

  // One file of one month's ids, each `copies` times.
  DataFilePtr Append(const Ids& ids, int copies = 1, const WriterOptions& options = {}) {
    std::vector<std::string> rows;
    for (const std::int64_t id : ids) {
      for (int i = 0; i < copies; ++i) {
        rows.push_back(fmt::format("[{0},{0},{1}]", id, world_.runtime.random() / 2));
      }
    }
    const Partition month = {Transform{Transform::Kind::kMonth}.Apply({TypeId::kDate}, ids[0])};
    auto file = WriteFile(table.storage(), {NewPath(month), 0, month}, kSchema,
                          Rows(kSchema, fmt::format("[{}]", fmt::join(rows, ","))), options);
    Commit({file});
    return file;
  }

  void Delete(const DataFilePtr& file, const Ids& positions) {
    Commit({std::make_shared<DataFile>(
        WritePositionDeletes(table.storage(), NewPath(file->partition), *file, positions))});
  }

  // One delete file for the first row of each, as Spark writes with partition granularity.
  void DeleteShared(const std::vector<DataFilePtr>& files) {
    const Schema schema{.fields = {{kDeletePathFieldId, "file_path", {TypeId::kString}, true},
                                   {kDeletePositionFieldId, "pos", {TypeId::kLong}, true}}};
    std::set<std::string> rows;
    for (const DataFilePtr& file : files) rows.insert(fmt::format(R"(["{}",0])", file->path));
    const Partition& month = files[0]->partition;
    auto deletes = std::make_shared<DataFile>(
        *WriteFile(table.storage(), {NewPath(month), 0, month}, schema,
                   Rows(schema, fmt::format("[{}]", fmt::join(rows, ",")))));
    deletes->content = Content::kPositionDeletes;
    Commit({deletes});
  }

  LiveFiles Files() {
    table.Refresh();
    return ListLiveFiles(table, table.metadata().HeadId());
  }

  Ids InFileOrder() {
    table.Refresh();
    const Batch rows = ReadAll(table.storage(), Scan(table, table.metadata().HeadId()),
                               Projection(kSchema.Select({"id"})));
    const auto& ids = static_cast<const arrow::Int64Array&>(*rows->column(0));
    return {ids.raw_values(), ids.raw_values() + ids.length()};
  }
  Ids Contents() {
    Ids ids = InFileOrder();
    std::ranges::sort(ids);
    return ids;
  }

  std::optional<SwapReport> Rewrite(const DataRewriteOptions& options = {}) {
    return RewriteDataFiles(table, PlanDataRewrite(table, options, world_.runtime), world_.runtime);
  }
  std::optional<SwapReport> RewriteDeletes(const RewriteOptions& options = {.rewrite_all = true}) {
    return RewritePositionDeletes(table, PlanDeleteRewrite(table, options, world_.runtime),
                                  world_.runtime);
  }
  std::optional<SwapReport> DeleteBefore(int day) {
    return DeleteOlderRows(
        table, PlanOldRowDeletion(table, "", Day(std::chrono::days(day)), world_.runtime),
        world_.runtime);
  }

 private:
  std::string NewPath(const Partition& month) const {
    return table.NewDataPath(table.metadata().spec(0), month, world_.runtime);
  }

  testing::Simulation& world_;

 public:
  Table table;
};

TEST(Clauses, ReadWhatUsersWrite) {
  const Schema schema = EveryType();
  const auto respelled = [&](std::string_view text) {
    return FormatPartitioning(schema, {0, ToPartitionFields(schema, ParseTerms(text))});
  };
  EXPECT_EQ(respelled(" MONTH( Date ),bucket(`long`, 16) , truncate(2,point.s), identity(text)"),
            "months(date), bucket(16, long), truncate(2, point.s), text");
  for (const char* wrong : {"", "weeks(date)", "months(date", "hours(date)", "bucket(0, int)",
                            "texts", "years(date), days(date)", "text int"}) {
    EXPECT_THROW(respelled(wrong), Error) << wrong;
  }
  EXPECT_THAT(ParseSortOrder(schema, "text desc, days(instant) ASC nulls last").fields,
              ElementsAre(SortField{1, {}, true, false},
                          SortField{3, {Transform::Kind::kDay}, false, false}));
  const Filter filter = ParseFilter(
      schema,
      "text IN ('it''s', \"a b\") and instant<TIMESTAMP '1970-01-02' AND small between -1.5 and 2");
  ASSERT_THAT(filter, SizeIs(4));
  EXPECT_EQ(filter[0].values, (std::vector<Value>{"a b", "it's"}));
  EXPECT_EQ(filter[1].values[0], Value(86'400'000'000));
  EXPECT_EQ(filter[2].values[0], Value(Int128{-150}));
  for (const char* wrong : {"int = x", "int = 1 OR int = 2", "int <> 1", "text = 'a", "nope = 1"}) {
    EXPECT_THROW(ParseFilter(schema, wrong), Error) << wrong;
  }
}

TEST(DataRewrite, PacksPartitionsWithEnoughSmallFilesOnce) {
  for (const int format : {1, 2}) {
    testing::Simulation world;
    Visits visits(world, format);
    for (const std::int64_t id : {4, 3, 2, 1, 0, 31, 32}) visits.Append({id});
    const Ids before = visits.Contents();
    DataRewriteOptions elsewhere;
    elsewhere.where = ParseFilter(kSchema, "day >= 1970-02-01");
    EXPECT_EQ(visits.Rewrite(elsewhere)->removed.data_files, 0);
    Table dry = Table::Open(MakeDryRunCatalog(world.catalog), kName);
    const auto paths = world.storage->Paths();
    const auto plan = PlanDataRewrite(dry, {}, world.runtime);
    EXPECT_EQ(RewriteDataFiles(dry, plan, world.runtime)->removed.data_files, 5);
    EXPECT_EQ(world.storage->Paths(), paths);
    EXPECT_EQ(visits.Rewrite()->added.data_files, 1);
    EXPECT_THAT(visits.Files().data, SizeIs(3));
    EXPECT_EQ(visits.Contents(), before);
    EXPECT_EQ(visits.table.metadata().Head()->summary.at("operation"), "replace");
    EXPECT_THAT(PlanDataRewrite(visits.table, {}, world.runtime).commits, IsEmpty());
  }
}

TEST(DataRewrite, MakesFilesNearTheTargetOnSeveralThreads) {
  testing::Simulation world;
  Visits visits(world);
  for (std::int64_t id = 0; id < 30; ++id) visits.Append({id}, 3000);
  const Ids before = visits.Contents();
  world.runtime.threads = 4;
  const DataRewriteOptions options = {{.target_file_bytes = 80000}};
  ASSERT_TRUE(visits.Rewrite(options));
  for (const DataFilePtr& file : visits.Files().data) {
    EXPECT_LE(file->bytes, 80'000);
    EXPECT_GT(file->bytes, 40'000);
  }
  EXPECT_EQ(visits.Contents(), before);
}

TEST(DataRewrite, KeepsTheTablesOrderAndFoldsDeletesIn) {
  testing::Simulation world;
  Visits visits(world, 2, ParseSortOrder(kSchema, "id desc"));
  const DataFilePtr first = visits.Append({1, 5, 9});
  const DataFilePtr second = visits.Append({2, 6, 8, 7});
  visits.DeleteShared({first, second});
  EXPECT_EQ(visits.Rewrite()->removed.data_files, 0);
  // A third of its rows: enough for a file on its own. The shared delete file must stay.
  visits.Delete(first, {2});
  DataRewriteOptions only_first;
  only_first.where = ParseFilter(kSchema, "id = 9");
  EXPECT_EQ(visits.Rewrite(only_first)->removed.delete_files, 1);
  EXPECT_THAT(visits.Contents(), ElementsAre(5, 6, 7, 8));
  EXPECT_EQ(visits.Rewrite({{.min_input_files = 2}})->removed.delete_files, 1);
  EXPECT_THAT(visits.InFileOrder(), ElementsAre(8, 7, 6, 5));
  EXPECT_EQ(visits.Files().data[0]->sort_order_id, 1);
  EXPECT_THAT(visits.Files().deletes, IsEmpty());
}

TEST(DataRewrite, MovesRowsIntoANewPartitioning) {
  for (const int format : {1, 2}) {
    testing::Simulation world;
    Visits visits(world, format);
    for (const Ids& ids : {Ids{1, 2}, Ids{41, 42}}) visits.Append(ids);
    visits.Commit([](Transaction& transaction) {
      transaction.SetPartitioning(ToPartitionFields(kSchema, ParseTerms("truncate(2, id)")));
    });
    ASSERT_TRUE(visits.Rewrite({{.rewrite_all = true}}));
    std::set<Value> partitions;
    for (const DataFilePtr& file : visits.Files().data) partitions.insert(file->partition.back());
    EXPECT_EQ(partitions, (std::set<Value>{0L, 2L, 40L, 42L}));
    EXPECT_THAT(visits.Contents(), ElementsAre(1, 2, 41, 42));
  }
}

TEST(DeleteRewrite, LeavesOneFileForEachDataFileAndNoDeadPosition) {
  testing::Simulation world;
  Visits visits(world);
  const DataFilePtr kept = visits.Append({1, 2, 3, 4});
  const DataFilePtr dead = visits.Append({5, 6});
  const std::vector<DataFilePtr> february = {visits.Append({31}), visits.Append({32})};
  visits.DeleteShared({kept, dead});
  visits.DeleteShared(february);
  visits.Delete(kept, {2});
  const std::int64_t sequence_number = visits.table.metadata().last_sequence_number;
  visits.Commit({}, {dead, february[0], february[1]});
  EXPECT_EQ(visits.RewriteDeletes({})->removed.delete_files, 1);
  EXPECT_EQ(visits.RewriteDeletes()->removed.delete_files, 2);
  ASSERT_THAT(visits.Files().deletes, SizeIs(1));
  EXPECT_EQ(visits.Files().deletes[0]->rows, 2);
  EXPECT_EQ(visits.Files().deletes[0]->sequence_number, sequence_number);
  EXPECT_THAT(visits.Contents(), ElementsAre(2, 4));
  EXPECT_THAT(PlanDeleteRewrite(visits.table, {.min_input_files = 1}, world.runtime).commits,
              IsEmpty());
}

TEST(OldRows, GoByPartitionBoundsOrValue) {
  testing::Simulation world;
  Visits visits(world);
  const WriterOptions no_metrics{.metrics_modes = {{"write.metadata.metrics.default", "none"}}};
  visits.Delete(visits.Append({1, 2, 3}, 1, no_metrics), {0});
  visits.Append({31, 32});
  visits.Delete(visits.Append({41, 39, 42, 40}), {2});
  visits.Append({40, 50}, 1, no_metrics);
  const Timestamp noon = Day(std::chrono::days(40)) + std::chrono::hours(12);
  const RowRemovalPlan plan = PlanOldRowDeletion(visits.table, "DAY", noon, world.runtime);
  EXPECT_EQ(plan.rows, 5);
  EXPECT_THAT(plan.dropped, SizeIs(2));
  EXPECT_THAT(plan.copied, SizeIs(1));
  EXPECT_EQ(DeleteOlderRows(visits.table, plan, world.runtime)->removed.delete_files, 2);
  EXPECT_THAT(visits.Contents(), ElementsAre(40, 40, 41, 50));
  const auto head = visits.table.metadata().HeadId();
  EXPECT_TRUE(visits.DeleteBefore(40));
  EXPECT_EQ(visits.table.metadata().HeadId(), head);
  EXPECT_THROW(PlanOldRowDeletion(visits.table, "id", noon, world.runtime), Error);
}

struct Procedure {
  const char* name;
  std::function<std::optional<SwapReport>(Visits&)> run;
  Ids after;
};

class EachProcedure : public ::testing::TestWithParam<Procedure> {
 protected:
  EachProcedure() {
    Visits visits(start_);
    file_ = visits.Append({1, 2, 3, 4, 5});
    visits.Delete(file_, {1});
    visits.Delete(file_, {2});
    visits.Append({6});
    visits.Append({31});
  }

  // Every snapshot must still be readable, and every Parquet file be of one.
  static void CheckFiles(testing::Simulation& world, bool expect_no_orphans) {
    const Table table = Table::Open(world.catalog, kName);
    std::set<std::string> live;
    for (const Snapshot& snapshot : table.metadata().snapshots) {
      const LiveFiles files = ListLiveFiles(table, snapshot.id);
      for (const auto& kind : {files.data, files.deletes}) {
        for (const DataFilePtr& file : kind) {
          if (!live.insert(file->path).second) continue;
          EXPECT_EQ(std::ssize(world.storage->ReadAll(file->path)), file->bytes);
        }
      }
    }
    for (const std::string& path : world.storage->Paths()) {
      EXPECT_TRUE(!expect_no_orphans || !path.ends_with(".parquet") || live.contains(path)) << path;
    }
  }

  testing::Simulation start_;
  DataFilePtr file_;
  const Ids before_ = {1, 4, 5, 6, 31};
};

TEST_P(EachProcedure, LosesNothingToAFaultAtAnyStep) {
  for (const testing::Fault fault : testing::kAllFaults) {
    for (int step = 0;; ++step) {
      SCOPED_TRACE(fmt::format("fault {} at step {}", std::to_underlying(fault), step));
      testing::Simulation world = start_.Fork(step);
      Visits visits(world);
      world.faults.Arm(fault, step);
      bool done = false;
      try {
        done = GetParam().run(visits).has_value();
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): what it left is judged below.
      }
      if (!world.faults.fired()) {
        EXPECT_TRUE(done && step > 5);
        break;
      }
      world.Recover();
      Visits rebooted(world);
      const Ids contents = rebooted.Contents();
      ASSERT_TRUE(contents == GetParam().after || (!done && contents == before_));
      CheckFiles(world, fault == testing::Fault::kDiskFull);
      ASSERT_TRUE(GetParam().run(rebooted));
      ASSERT_EQ(rebooted.Contents(), GetParam().after);
    }
  }
}

TEST_P(EachProcedure, CommitsOnTopOfARivalsAppend) {
  Visits visits(start_);
  start_.catalog->BeforeCommit(0, [&] { Visits(start_).Append({20}); });
  ASSERT_TRUE(GetParam().run(visits));
  Ids expected = GetParam().after;
  expected.insert(expected.end() - 1, 20);
  EXPECT_EQ(visits.Contents(), expected);
  CheckFiles(start_, true);
}

TEST_P(EachProcedure, YieldsToARivalThatChangesItsFiles) {
  const std::vector<std::pair<std::function<void(Visits&)>, Ids>> rivals = {
      {[&](Visits& rival) { rival.Delete(file_, {4}); }, {1, 4, 6, 31}},
      {[&](Visits& rival) { rival.Commit({}, {file_}); }, {6, 31}},
      {[](Visits& rival) { rival.Rewrite(); }, before_},
      {[](Visits& rival) {
         rival.Commit([](Transaction& rollback) {
           rollback.SetBranch(kMainBranch, rollback.metadata().snapshots[0].id);
         });
       },
       {1, 2, 3, 4, 5}}};
  for (const auto& [change, expected] : rivals) {
    testing::Simulation world = start_.Fork(1);
    Visits visits(world);
    Visits rival(world);
    world.catalog->BeforeCommit(0, [&] { change(rival); });  // NOLINT(*-type-traits)
    EXPECT_FALSE(GetParam().run(visits));
    EXPECT_EQ(visits.Contents(), expected);
    CheckFiles(world, true);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Rewrites, EachProcedure,
    ::testing::Values(
        Procedure{"BinPack",
                  [](Visits& visits) {
                    return visits.Rewrite({{.rewrite_all = true,
                                            .partial_progress = true,
                                            .job_order = JobOrder::kFilesDesc}});
                  },
                  {1, 4, 5, 6, 31}},
        Procedure{"Sort",
                  [](Visits& visits) {
                    DataRewriteOptions options = {{.rewrite_all = true}};
                    options.sort_order = ParseSortOrder(kSchema, "noise");
                    return visits.Rewrite(options);
                  },
                  {1, 4, 5, 6, 31}},
        Procedure{
            "Deletes", [](Visits& visits) { return visits.RewriteDeletes(); }, {1, 4, 5, 6, 31}},
        Procedure{"OldRows", [](Visits& visits) { return visits.DeleteBefore(5); }, {5, 6, 31}}),
    [](const auto& instance) { return instance.param.name; });

}  // namespace
}  // namespace mwhist::iceberg
