#include "iceberg/actions/expire_snapshots.h"
#include "iceberg/actions/reachable_files.h"
#include "iceberg/actions/remove_orphan_files.h"
#include "iceberg/actions/rewrite_manifests.h"
#include "iceberg/spec/locations.h"
#include "iceberg/table/manifest_cache.h"
#include "unit/iceberg/metadata_fixture.h"

namespace mwhist::iceberg::fixture {
namespace {

using std::chrono::days;
using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::UnorderedElementsAre;

class MaintenanceTest : public ::testing::Test {
 protected:
  SnapshotId Commit(SnapshotChange change) { return Apply(table_, runtime_, std::move(change)); }

  // Changes the metadata as another engine might.
  void Edit(const std::function<void(TableMetadata&)>& edit) {
    const TableVersion base = world_.catalog->Load(kName).value();
    TableMetadata next = *base.metadata;
    edit(next);
    world_.catalog->Commit(kName, &base, next, runtime_);
    table_.Refresh();
  }

  ExpiryPlan Expire(const ExpiryOptions& options = {}) {
    const ExpiryPlan plan = PlanExpiry(table_, options, runtime_);
    EXPECT_EQ(ExpireSnapshots(table_, plan, runtime_), CommitOutcome::kDone);
    return plan;
  }

  std::vector<std::string> Orphans(const OrphanOptions& options = {}) {
    return PlanOrphanRemoval(table_, options, runtime_).files;
  }

  std::string Plant(const std::string& name) {
    const std::string path = table_.metadata().location + "/" + name;
    world_.storage->WriteAll(path, name);
    return path;
  }

  testing::Simulation world_;
  const Runtime& runtime_ = world_.runtime;
  Table table_ = Table::OpenOrCreate(world_.catalog, kName, Events(), runtime_);
};

TEST_F(MaintenanceTest, ExpiryDeletesOnlyWhatNoKeptSnapshotReaches) {
  const auto tagged = Data(table_, "tagged");
  const auto branched = Data(table_, "branched");
  const auto brief = Data(table_, "brief");
  const auto deletes = Deletes(table_, "deletes", brief, brief);
  const SnapshotId cited = Commit({.added = {tagged}});
  const SnapshotId second = Commit({.added = {branched}, .removed = {tagged}});
  Commit({.branch = "side", .added = {Data(table_, "side")}});
  const SnapshotId third = Commit({.added = {brief, deletes}, .removed = {branched}});
  Commit({.added = {Data(table_, "last")}, .removed = {brief}});
  Edit([&](TableMetadata& table) { table.refs["paper"] = {.snapshot_id = cited, .is_tag = true}; });
  EXPECT_THAT(Expire().snapshots, IsEmpty());

  world_.Advance(days(6));
  const ExpiryPlan plan = Expire();
  EXPECT_THAT(plan.snapshots, ElementsAre(second, third));
  EXPECT_THAT(plan.data_files, ElementsAre(brief->path));
  EXPECT_THAT(plan.delete_files, ElementsAre(deletes->path));
  EXPECT_EQ(Contents(table_), Names{"last"});
  EXPECT_EQ(Contents(table_, "paper"), Names{"tagged"});
  EXPECT_EQ(Contents(table_, "side"), (Names{"branched", "side"}));
  EXPECT_EQ(table_.metadata().snapshot_log.size(), 1);
  EXPECT_THAT(Orphans(), IsEmpty());
}

TEST_F(MaintenanceTest, ExpiryFollowsEachRetentionSetting) {
  std::vector<SnapshotId> ids;
  for (int day = 0; day < 4; ++day) {
    ids.push_back(Commit({}));
    world_.Advance(days(1));
  }
  const SnapshotId staged = Commit({.branch = ""});
  const auto chosen = [&](const ExpiryOptions& options) {
    return PlanExpiry(table_, options, runtime_).snapshots;
  };
  const Timestamp yesterday = runtime_.now() - std::chrono::hours(12);
  EXPECT_THAT(chosen({.older_than = yesterday}), ElementsAre(ids[0], ids[1], ids[2]));
  EXPECT_THAT(chosen({.older_than = runtime_.now(), .retain_last = 3}),
              ElementsAre(ids[0], staged));
  EXPECT_THAT(chosen({.snapshot_ids = {ids[1]}}), ElementsAre(ids[1]));
  EXPECT_THAT([&] { chosen({.snapshot_ids = {ids[3]}}); }, Refuses("`main` points to it"));

  Edit([&](TableMetadata& table) {
    table.properties["history.expire.max-snapshot-age-ms"] = "216000000";  // Two and a half days.
    table.properties["history.expire.max-ref-age-ms"] = "1";
    table.refs["stale"] = {.snapshot_id = ids[0], .is_tag = true};
  });
  // The second was made three days ago, but replaced only two days ago.
  EXPECT_THAT(chosen({}), ElementsAre(ids[0]));
  Edit([&](TableMetadata& table) { table.refs["main"].min_snapshots_to_keep = 3; });
  const ExpiryPlan plan = Expire({.older_than = yesterday, .retain_last = 1});
  EXPECT_THAT(plan.snapshots, ElementsAre(ids[0]));
  EXPECT_THAT(plan.refs, ElementsAre("stale"));
}

TEST_F(MaintenanceTest, ExpiryKeepsAFileThatCameBackUnderAnotherSpelling) {
  const auto file = Data(table_, "a");
  Commit({.added = {file}});
  auto respelled = std::make_shared<DataFile>(*file);
  respelled->path = "file://" + file->path;
  Commit({.added = {respelled}, .removed = {file}});
  const ExpiryPlan plan = Expire({.older_than = runtime_.now()});
  EXPECT_EQ(plan.snapshots.size(), 1);
  EXPECT_THAT(plan.data_files, IsEmpty());
}

TEST_F(MaintenanceTest, StatisticsFilesLiveAsLongAsTheirSnapshots) {
  const SnapshotId old = Commit({});
  Commit({});
  const std::string path = Plant("metadata/old.stats");
  Edit([&](TableMetadata& table) {
    table.statistics = {
        {old, path, fmt::format(R"({{"snapshot-id":{},"statistics-path":"{}"}})", old, path)}};
  });
  world_.Advance(days(6));
  EXPECT_THAT(Orphans(), IsEmpty());
  EXPECT_THAT(Expire().statistics_files, ElementsAre(path));
  EXPECT_THAT(table_.metadata().statistics, IsEmpty());
}

TEST_F(MaintenanceTest, ARivalsTagSavesItsSnapshotFromAPlannedExpiry) {
  const auto file = Data(table_, "a");
  const SnapshotId old = Commit({.added = {file}});
  Commit({.removed = {file}});
  Table planner = table_;
  const ExpiryPlan plan = PlanExpiry(planner, {.older_than = runtime_.now()}, runtime_);
  ASSERT_THAT(plan.data_files, ElementsAre(file->path));
  Edit([&](TableMetadata& table) { table.refs["late"] = {.snapshot_id = old, .is_tag = true}; });
  EXPECT_EQ(ExpireSnapshots(planner, plan, runtime_), CommitOutcome::kConflict);
  EXPECT_EQ(ExpireSnapshots(planner, plan, runtime_), CommitOutcome::kConflict);
  EXPECT_EQ(Contents(table_, "late"), Names{"a"});
}

TEST_F(MaintenanceTest, OrphansAreOldUnnamedAndNotHidden) {
  Commit({.added = {Data(table_, "live")}});
  Commit({.branch = "", .added = {Data(table_, "staged")}});
  const std::string data = Plant("data/_wiki=x/lost.parquet");
  const std::string manifest = Plant("metadata/lost.avro");
  for (const char* name : {"data/.live.crc", "_temporary/0", "metadata/version-hint.text"}) {
    Plant(name);
  }
  world_.Advance(days(2));
  const std::string young = Plant("data/young.parquet");
  world_.Advance(days(2));
  EXPECT_THAT(Orphans(), ElementsAre(data, manifest));
  EXPECT_THAT(
      Orphans({.older_than = runtime_.now() - days(1), .location = "/warehouse/db/events/data/"}),
      UnorderedElementsAre(data, young));
  EXPECT_THAT([&] { Orphans({.older_than = runtime_.now() - std::chrono::hours(23)}); },
              Refuses("24 hours"));
  for (const char* folder : {"/warehouse", "/warehouse/db/events2", "/warehouse/db/events/.."}) {
    EXPECT_THAT([&] { Orphans({.location = folder}); }, Refuses("not one of the table's folders"));
  }
  Table::OpenOrCreate(world_.catalog, {"db/events", "inner"}, Events(), runtime_);
  EXPECT_THAT([&] { Orphans(); }, Refuses("another table's"));
}

TEST_F(MaintenanceTest, AnOrphanThatMayBeALiveFileIsAnError) {
  auto file = std::make_shared<DataFile>(*Data(table_, "a"));
  const std::string listed = std::exchange(file->path, "hdfs://cluster" + file->path);
  Commit({.added = {file}});
  world_.Advance(days(4));
  EXPECT_THAT([&] { Orphans(); }, Refuses("by another name"));
  EXPECT_THAT(Orphans({.prefix_mismatch = PrefixMismatch::kIgnore}), IsEmpty());
  EXPECT_THAT(Orphans({.prefix_mismatch = PrefixMismatch::kDelete}), ElementsAre(listed));
  EXPECT_EQ(NormalizePath("s3a://bucket/a//b"), NormalizePath("s3://bucket/a/b"));
}

TEST_F(MaintenanceTest, AnOldFileCommittedAfterThePlanIsNotRemoved) {
  const auto slow = Data(table_, "slow");
  world_.Advance(days(4));
  Table planner = table_;
  const OrphanPlan plan = PlanOrphanRemoval(planner, {}, runtime_);
  ASSERT_THAT(plan.files, ElementsAre(slow->path));
  Commit({.added = {slow}});
  EXPECT_EQ(RemoveOrphanFiles(planner, plan, runtime_), CommitOutcome::kConflict);
  EXPECT_EQ(Contents(table_), Names{"slow"});
}

TEST_F(MaintenanceTest, NothingIsDeletedFromATableThatSharesItsFiles) {
  Edit([](TableMetadata& table) { table.properties["gc.enabled"] = "False"; });
  EXPECT_THAT([&] { Expire(); }, Refuses("gc.enabled=false"));
  EXPECT_THAT([&] { Orphans(); }, Refuses("gc.enabled=false"));
}

TEST_F(MaintenanceTest, RewritingManifestsKeepsWhichDeletesApply) {
  const auto a = Data(table_, "a");
  const auto c = Data(table_, "c");
  Commit({.added = {a}});
  Commit({.added = {c, Deletes(table_, "wide", a, c)}});
  Commit({.added = {Data(table_, "b"), Deletes(table_, "own", c, c)}});
  const Names before = {"a-wide", "b", "c-own-wide"};
  ASSERT_EQ(Contents(table_), before);

  const ManifestRewritePlan plan = PlanManifestRewrite(table_, {});
  EXPECT_EQ(plan.old_manifests, 5);
  EXPECT_EQ(RewriteManifests(table_, plan, runtime_), 2);
  EXPECT_EQ(table_.manifests().List(*table_.metadata().Head()).size(), 2);
  EXPECT_EQ(Contents(table_), before);
  EXPECT_EQ(PlanManifestRewrite(table_, {}).old_manifests, 0);
}

}  // namespace
}  // namespace mwhist::iceberg::fixture
