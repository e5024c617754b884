#include <sqlite3.h>

#include <filesystem>

#include "iceberg/table/manifest_cache.h"
#include "support/temp_dir.h"
#include "unit/iceberg/metadata_fixture.h"

namespace mwhist::iceberg::fixture {
namespace {

using namespace std::chrono_literals;
using ::testing::Contains;
using testing::Fault;
using ::testing::IsSupersetOf;
using testing::Simulation;

class TableTest : public ::testing::Test {
 protected:
  SnapshotId Commit(SnapshotChange change) { return Apply(table_, runtime_, std::move(change)); }
  std::vector<ManifestFile> Manifests() {
    return table_.manifests().List(*table_.metadata().Head());
  }

  Simulation world_;
  const Runtime& runtime_ = world_.runtime;
  Table table_ = Table::OpenOrCreate(world_.catalog, kName, Events(), runtime_);
};

TEST_F(TableTest, PrunesAtMonthEdgesAndByBounds) {
  Commit({.added = {Data(table_, "feb", "2026-02-10 00:00", 0)}});
  Commit({.added = {Data(table_, "mar", "2026-03-10 00:00", 10),
                    Data(table_, "apr", "2026-04-10 00:00", 20)}});
  const Value march = At("2026-03-01 00:00");
  const Value february_end = At("2026-02-28 23:59:59.999999");
  const std::vector<std::pair<Filter, Names>> cases = {
      {{Predicate::Less(kTime, march)}, {"feb"}},
      {{Predicate::AtMost(kTime, march)}, {"feb", "mar"}},
      {{Predicate::Equal(kTime, march)}, {"mar"}},
      {{Predicate::Equal(kTime, february_end)}, {"feb"}},
      {{Predicate::Greater(kTime, february_end)}, {"mar", "apr"}},
      {{Predicate::AtLeast(kTime, february_end)}, {"feb", "mar", "apr"}},
      {{Predicate::In(kId, {std::int64_t{29}, std::int64_t{9}, std::int64_t{30}})}, {"feb", "apr"}},
      {{Predicate::In(kId, {})}, {}},
      {{Predicate::Greater(kId, std::int64_t{9}), Predicate::Less(kId, std::int64_t{20})}, {"mar"}},
  };
  for (const auto& [filter, expected] : cases) {
    EXPECT_EQ(Contents(table_, kMainBranch, filter), expected);
  }
  // A manifest whose partitions cannot match is not even opened.
  table_.storage().Delete(Manifests().front().path);
  EXPECT_EQ(Contents(table_, kMainBranch, cases.front().first), Names{"feb"});
}

TEST_F(TableTest, MatchesDeletesByPathPartitionAndSequence) {
  const auto a = Data(table_, "a");
  const auto c = Data(table_, "c");
  const auto other_month = Data(table_, "bb", "2026-04-01 00:00");
  Commit({.added = {a, c, Data(table_, "z"), other_month, Deletes(table_, "own", a, a)}});
  Commit({.added = {Deletes(table_, "shared", a, c)}});
  Commit({.added = {Data(table_, "b")}});
  EXPECT_EQ(Contents(table_), (Names{"a-own-shared", "b", "bb", "c-shared", "z"}));

  Commit({.removed = {a}});
  EXPECT_EQ(Contents(table_), (Names{"b", "bb", "c-shared", "z"}));
  EXPECT_THAT(table_.metadata().Head()->summary, IsSupersetOf(Properties{
                                                     {"removed-delete-files", "1"},
                                                     {"total-delete-files", "1"},
                                                     {"total-position-deletes", "2"},
                                                     {"total-data-files", "4"},
                                                     {"total-records", "40"},
                                                     {"total-files-size", "11"},
                                                 }));
}

TEST_F(TableTest, RefusesImpossibleChangesAndLeavesNoFile) {
  const auto a = Data(table_, "a");
  const auto stranger = Data(table_, "stranger");
  const SnapshotId first = Commit({.added = {a}});
  const SnapshotId second = Commit({});
  const auto before = world_.storage->Paths();
  {
    Transaction change(table_, runtime_);
    change.AddSnapshot({.branch = "", .parent = first, .added = {stranger}});
    change.SetTag("v1", first);
    EXPECT_THAT([&] { change.AddSnapshot({.parent = first, .removed = {stranger}}); },
                Refuses("not a live file"));
    EXPECT_THAT([&] { change.AddSnapshot({.parent = first, .added = {a}}); }, Refuses("already"));
    EXPECT_THAT([&] { change.FastForward(kMainBranch, first); }, Refuses("not an ancestor"));
    EXPECT_THAT([&] { change.FastForward("v1", second); }, Refuses("name of a tag"));
    EXPECT_THAT([&] { change.RemoveSnapshots({first}); }, Refuses("`v1` points to it"));
  }
  EXPECT_EQ(world_.storage->Paths(), before);
}

TEST_F(TableTest, PublishesABranchInOneSwap) {
  const SnapshotId first = Commit({.added = {Data(table_, "a")}});
  const SnapshotId audited = Commit({.branch = "run", .added = {Data(table_, "b")}});
  EXPECT_EQ(Contents(table_), Names{"a"});
  const Timestamp before_publishing = runtime_.now();

  Transaction publish(table_, runtime_);
  publish.FastForward(kMainBranch, audited);
  publish.RemoveRef("run");
  publish.SetProperty("day", "1");
  EXPECT_EQ(Scan(table_, publish.metadata().HeadId()).size(), 2);
  ASSERT_EQ(publish.Commit(), CommitOutcome::kDone);

  const Table reopened = Table::Open(world_.catalog, kName);
  EXPECT_EQ(reopened.metadata(), table_.metadata());
  EXPECT_EQ(Contents(table_), (Names{"a", "b"}));
  EXPECT_EQ(reopened.metadata().refs.size(), 1);
  EXPECT_EQ(reopened.metadata().ResolveSnapshot(FormatTimestamp(before_publishing)).id, first);
  EXPECT_EQ(reopened.metadata().ResolveSnapshot("2027-01-01").id, audited);
  EXPECT_THAT([&] { reopened.metadata().ResolveSnapshot("2020-01-01"); }, Refuses("as old as"));
}

TEST_F(TableTest, KeepsManifestsAndTheLogBoundedAndSequenceNumbersIntact) {
  const auto first = Data(table_, "first");
  Commit({.added = {first}});
  Commit({.added = {Deletes(table_, "d", first, first)}});
  const std::string untouched = Manifests().back().path;
  for (int i = 0; i < 110; ++i) {
    Commit({.added = {Data(table_, std::to_string(i))}});
    ASSERT_LE(Manifests().size(), 34);
  }
  EXPECT_EQ(Manifests().back().path, untouched);
  EXPECT_EQ(table_.metadata().metadata_log.size(), 100);
  EXPECT_THAT(Contents(table_), Contains("first-d"));
  EXPECT_EQ(Contents(table_).size(), 111);
}

TEST_F(TableTest, KeepsTimesInOrderWhenTheClockIsSetBack) {
  Commit({});
  world_.Advance(-1h);
  Commit({});
  const auto& log = table_.metadata().snapshot_log;
  EXPECT_LE(log.at(0).time, log.at(1).time);
}

TEST_F(TableTest, ChangesPartitioningAsEachFormatRequires) {
  const PartitionField by_day{
      .source_id = kTime.id, .name = "time_day", .transform = Transform::Parse("day")};
  Table old = Table::OpenOrCreate(world_.catalog, {"db", "old"}, Events(1), runtime_);
  for (Table* table : {&table_, &old}) {
    Apply(*table, runtime_, {.added = {Data(*table, "a")}});
    Transaction change(*table, runtime_);
    change.SetPartitioning({by_day});
    ASSERT_EQ(change.Commit(), CommitOutcome::kDone);
    EXPECT_EQ(table->metadata().spec().fields.back().field_id, 1001);
    EXPECT_EQ(Contents(*table, kMainBranch, {Predicate::Equal(kTime, At("2026-03-01 00:00"))}),
              Names{"a"});
  }
  EXPECT_EQ(table_.metadata().spec().fields.size(), 1);
  EXPECT_EQ(old.metadata().spec().fields.at(0).transform.ToString(), "void");
  EXPECT_EQ(old.metadata().format_version, 1);
  const auto data = Data(old, "b");
  EXPECT_THAT([&] { Apply(old, runtime_, {.added = {Deletes(old, "d", data, data)}}); },
              Refuses("format 1"));
}

TEST(Commit, IsWholeOrAbsentAndSaysWhichAfterAnyFault) {
  Simulation start;
  Table first = Table::OpenOrCreate(start.catalog, kName, Events(), start.runtime);
  const auto a = Data(first, "a");
  Apply(first, start.runtime, {.added = {a}});
  std::set<std::string> outcomes;
  for (const bool raced : {false, true}) {
    for (const Fault fault : testing::kAllFaults) {
      for (int step = 0;; ++step) {
        Simulation world = start.Fork(step);
        Table table = Table::Open(world.catalog, kName);
        Table rival = table;
        if (raced) world.catalog->BeforeCommit(0, [&] { Apply(rival, world.runtime, {}); });
        world.faults.Arm(fault, step);
        std::string outcome;
        try {
          Transaction change(table, world.runtime);
          change.AddSnapshot(
              {.parent = table.metadata().HeadId(), .added = {Data(table, "b")}, .removed = {a}});
          outcome = change.Commit() == CommitOutcome::kDone ? "done" : "conflict";
        } catch (const CommitStateUnknown&) {
          outcome = "unknown";
        } catch (const Error&) {
          outcome = "failed";
        }
        const bool fired = world.faults.fired();
        world.Recover();
        const Names contents = Contents(table);
        ASSERT_EQ(contents.size(), 1);
        outcomes.insert(outcome + " " + *contents.begin());
        if (!fired) break;
      }
    }
  }
  EXPECT_EQ(outcomes, (Names{"done b", "conflict a", "failed a", "unknown a", "unknown b"}));
}

TEST_F(TableTest, ResolvesALostReplyAndKeepsFilesWhileItCannot) {
  const auto commit = [&](Fault fault) {
    Transaction change(table_, runtime_);
    change.AddSnapshot({});
    constexpr int kSwapStep = 4;  // After the metadata file's three steps, and the sync.
    world_.faults.Arm(fault, kSwapStep);
    return change.Commit();
  };
  EXPECT_EQ(commit(Fault::kLostReply), CommitOutcome::kDone);
  EXPECT_TRUE(world_.faults.fired());
  world_.Recover();
  const std::size_t files = world_.storage->Paths().size();
  EXPECT_THROW(std::ignore = commit(Fault::kLostCommit), CommitStateUnknown);
  EXPECT_EQ(world_.storage->Paths().size(), files + 2);
}

class SqliteTest : public ::testing::Test {
 protected:
  testing::TempDir folder_;
  std::string warehouse_ = folder_ / "it's 100% #1?";
  std::shared_ptr<Catalog> catalog_ = OpenCatalog("", warehouse_ + "//", io::MakeLocalStorage());
  Runtime runtime_;
};

TEST_F(SqliteTest, CreatesNothingUntilACommitAndDetectsConflicts) {
  EXPECT_FALSE(Table::Load(catalog_, kName));
  EXPECT_FALSE(std::filesystem::exists(warehouse_));

  Table table = Table::OpenOrCreate(catalog_, kName, Events(), runtime_);
  EXPECT_EQ(table.metadata().location, warehouse_ + "/db/events");
  Table stale = table;
  Apply(table, runtime_, {.added = {Data(table, "a")}});
  Transaction late(stale, runtime_);
  late.AddSnapshot({.added = {Data(stale, "b")}});
  EXPECT_EQ(late.Commit(), CommitOutcome::kConflict);
  EXPECT_EQ(stale.metadata_path(), table.metadata_path());

  const std::string uri = "sqlite:///" + warehouse_ + "/catalog.db";
  EXPECT_EQ(Contents(Table::Open(OpenCatalog(uri, "/", io::MakeLocalStorage()), kName)),
            Names{"a"});
  EXPECT_FALSE(OpenCatalog(uri + "?catalog_name=other", "/", io::MakeLocalStorage())->Load(kName));
  EXPECT_THAT([] { OpenCatalog("glue://host", "/", nullptr); }, Refuses("`glue:`"));
}

TEST_F(SqliteTest, WorksWithTheLayoutThatHasViews) {
  Table::OpenOrCreate(catalog_, {"db", "view"}, Events(), runtime_);
  sqlite3* database = nullptr;
  ASSERT_EQ(sqlite3_open((warehouse_ + "/catalog.db").c_str(), &database), SQLITE_OK);
  EXPECT_EQ(sqlite3_exec(database,
                         "ALTER TABLE iceberg_tables ADD iceberg_type VARCHAR(5);"
                         "UPDATE iceberg_tables SET iceberg_type = 'VIEW'",
                         nullptr, nullptr, nullptr),
            SQLITE_OK);
  sqlite3_close(database);

  EXPECT_THAT([&] { Table::OpenOrCreate(catalog_, {"db", "view"}, Events(), runtime_); },
              Refuses("a view has that name"));
  Table table = Table::OpenOrCreate(catalog_, kName, Events(), runtime_);
  Apply(table, runtime_, {.added = {Data(table, "a")}});
  EXPECT_EQ(Contents(table), Names{"a"});
}

TEST_F(SqliteTest, HasOneWriterSlotForEachTable) {
  auto slot = catalog_->TakeWriterSlot(kName, "ingest", 0ms);
  EXPECT_THAT([&] { catalog_->TakeWriterSlot(kName, "maintain", 30ms); },
              Refuses("another writer (ingest, process"));
  EXPECT_TRUE(catalog_->TakeWriterSlot({"db", "other"}, "maintain", 0ms));
  slot.reset();
  EXPECT_TRUE(catalog_->TakeWriterSlot(kName, "maintain", 0ms));
}

TEST(TableName, CannotLeaveTheWarehouse) {
  EXPECT_EQ(TableName::Parse("a.b.c"), (TableName{"a.b", "c"}));
  for (const char* name : {"events", "db.", ".t", "...t", "db./etc/t"}) {
    EXPECT_THAT([&] { TableName::Parse(name); }, Refuses("DATABASE.NAME"));
  }
}

}  // namespace
}  // namespace mwhist::iceberg::fixture
