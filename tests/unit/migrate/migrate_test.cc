#include "migrate/migrate.h"

#include <filesystem>
#include <set>

#include "iceberg/table/scan.h"
#include "migrate/audit.h"
#include "support/simulation.h"
#include "support/temp_dir.h"
#include "unit/iceberg/parquet/fixture.h"

namespace mwhist::migrate {
namespace {

namespace fixture = iceberg::fixture;
using Numbers = std::multiset<iceberg::Value>;

const iceberg::TableName kName{"db", "daily"};
const iceberg::Schema kNumbers =
    iceberg::WithFreshIds({fixture::Column("n", iceberg::TypeId::kLong)});

class MigrateTest : public ::testing::Test {
 protected:
  void WriteDay(int day, const std::string& rows) const {
    const std::string folder = source_ / fmt::format("year=2020/month=1/day={}", day);
    std::filesystem::remove_all(folder);
    fixture::WriteFile(*io::MakeLocalStorage(), {folder + "/" + Runtime().NewUuid()}, kNumbers,
                       fixture::Rows(kNumbers, rows));
  }

  MigrateReport Run(testing::Simulation& world) const {
    return Migrate({.catalog = world.catalog, .table = kName, .runtime = world.runtime},
                   {.source = source_.path(), .commit_bytes = 1});
  }

  static Numbers Contents(testing::Simulation& world) {
    const auto table = iceberg::Table::Open(world.catalog, kName);
    const auto rows = fixture::ReadAll(*world.storage, Scan(table, table.metadata().HeadId()),
                                       iceberg::Projection(kNumbers));
    Numbers numbers;
    for (int row = 0; row < rows->num_rows(); ++row) {
      numbers.insert(iceberg::ValueAt(*rows->column(0), row));
    }
    return numbers;
  }

  testing::TempDir source_;
};

TEST_F(MigrateTest, AFaultAtAnyStepLeavesWholePartitionsAndTheNextRunFinishes) {
  testing::Simulation start;
  WriteDay(1, "[[1], [2]]");
  Run(start);
  WriteDay(1, "[[3]]");
  WriteDay(2, "[[4], [4]]");
  const Numbers finished = {3L, 4L, 4L};
  const std::set<Numbers> allowed = {{1L, 2L}, {3L}, finished};
  for (const auto fault : {testing::Fault::kLostReply, testing::Fault::kCrash}) {
    for (int step = 0;; ++step) {
      SCOPED_TRACE(step);
      testing::Simulation world = start.Fork(step);
      world.faults.Arm(fault, step);
      try {
        Run(world);
      } catch (const Error& error) {
        ASSERT_TRUE(world.faults.fired()) << error.what();
      }
      if (!world.faults.fired()) break;
      world.Recover();
      ASSERT_TRUE(allowed.contains(Contents(world)));
      ASSERT_EQ(Run(world).validated_rows, 3);
      ASSERT_EQ(Contents(world), finished);
    }
  }
}

TEST_F(MigrateTest, ReadingBackTellsRowsApartAndCountsDuplicatesInLittleMemory) {
  testing::Simulation world;
  const auto table = iceberg::Table::OpenOrCreate(world.catalog, kName, {kNumbers}, world.runtime);
  std::string json = "[[null]";
  for (int i = 0; i < 150'000; ++i) json += fmt::format(",[{}]", i % 100'000);
  const auto rows = fixture::Rows(kNumbers, json + "]");
  world.runtime.memory_limit = 1;
  const ReadBack read = ReadFilesBack(
      table, {fixture::WriteFile(*world.storage, {"/f"}, kNumbers, rows)}, {}, world.runtime);
  EXPECT_EQ(read.duplicates, 50'000);
  EXPECT_EQ(read.digest, Digest::Of(*rows));
  EXPECT_NE(Digest::Of(*rows->Slice(0, 1)), Digest::Of(*rows->Slice(1, 1)));
}

}  // namespace
}  // namespace mwhist::migrate
