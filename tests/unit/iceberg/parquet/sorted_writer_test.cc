#include "iceberg/parquet/sorted_writer.h"

#include <arrow/scalar.h>
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <mutex>
#include <set>

#include "base/parallel.h"
#include "fixture.h"
#include "iceberg/parquet/sort/row_codec.h"
#include "support/simulation.h"
#include "support/temp_dir.h"

namespace mwhist::iceberg {
namespace {

using namespace fixture;  // NOLINT(google-build-using-namespace)
using Kind = Transform::Kind;

class Sorting : public ::testing::Test {
 protected:
  Table Create(const TableDefinition& definition) {
    world_.runtime.scratch_dir = scratch_.path();
    return Table::OpenOrCreate(world_.catalog, {"db", "t"}, definition, world_.runtime);
  }

  std::vector<DataFilePtr> Load(const Table& table, const Batch& rows,
                                const SortedWriterOptions& options, int threads, int batch_rows) {
    world_.runtime.threads = threads;
    SortedWriter writer(table, options, world_.runtime);
    const std::int64_t batches = (rows->num_rows() + batch_rows - 1) / batch_rows;
    ParallelFor(threads, batches, [&](std::int64_t i) {
      writer.Add(*rows->Slice((threads > 1 ? batches - 1 - i : i) * batch_rows, batch_rows));
    });
    return writer.Finish();
  }

  Batch Read(const Table& table, const std::vector<DataFilePtr>& files) {
    std::vector<ScanTask> tasks;
    tasks.reserve(files.size());
    for (const DataFilePtr& file : files) tasks.push_back({file});
    return ReadAll(*world_.storage, tasks, Projection(table.metadata().schema()));
  }

  testing::TempDir scratch_;
  testing::Simulation world_;
};

TEST(SortKeys, OrderValuesAsIcebergDoes) {
  using Long = std::numeric_limits<std::int64_t>;
  using std::string_literals::operator""s;
  const std::vector<std::vector<Value>> ascending = {
      {Long::min(), -65537L, -257L, -256L, -2L, -1L, 0L, 1L, 255L, 256L, Long::max()},
      {-HUGE_VAL, -1.5, -0.0, 0.0, 1e-300, HUGE_VAL, -std::nan("")},
      {""s, "\0"s, "\0\0"s, "\1"s, "\2"s, "a"s, "a\0"s, "ab"s, "\xff"s},
      {-(Int128{1} << 100), Int128{-1}, Int128{0}, Int128{1} << 63, Int128{1} << 100},
      {false, true}};
  for (const bool descending : {false, true}) {
    for (const bool nulls_first : {false, true}) {
      for (std::vector<Value> values : ascending) {
        if (descending) std::ranges::reverse(values);
        values.emplace(nulls_first ? values.begin() : values.end());
        std::string last;
        for (const Value& value : values) {
          ByteBuffer key;
          sort::AppendKey(value, {.descending = descending, .nulls_first = nulls_first}, key);
          EXPECT_LT(last, key.view());
          last = std::string(key.view()) + "\xff\xff";  // Whatever the next column holds.
        }
      }
    }
  }
}

TEST_F(Sorting, RowsAndFilesDependOnNeitherThreadsNorMemory) {
  const Schema schema = EveryType();
  const SortOrder order{1, {{2, {}, true, false}, {1, {Kind::kTruncate, 1}}}};
  const Table table = Create({schema, {0, {{4, 0, "bucket", {Kind::kBucket, 3}}}}, order});
  const Batch rows = RandomRows(1).Make(schema, 3000);
  const std::vector<DataFilePtr> files = Load(table, rows, {order}, 1, 3000);
  const Batch sorted = Read(table, files);
  ASSERT_EQ(files.size(), 3);

  for (const DataFilePtr& file : files) {
    EXPECT_EQ(file->sort_order_id, 1);
    const Batch part = Read(table, {file});
    std::pair<Value, Value> last;
    for (int row = 0; row < part->num_rows(); ++row) {
      EXPECT_EQ(Transform(Kind::kBucket, 3).Apply({TypeId::kInt}, ValueAt(*part->column(3), row)),
                file->partition[0]);
      const std::pair key(
          ValueAt(*part->column(1), row),
          order.fields[1].transform.Apply({TypeId::kString}, ValueAt(*part->column(0), row)));
      EXPECT_TRUE(row == 0 || key.first < last.first ||
                  (key.first == last.first && key.second >= last.second));
      last = key;
    }
  }
  const auto spelled = [](const Batch& batch) {
    std::multiset<std::string> texts;
    const auto all = Unwrap(batch->ToStructArray());
    for (int row = 0; row < all->length(); ++row) {
      texts.insert(Unwrap(all->GetScalar(row))->ToString());
    }
    return texts;
  };
  EXPECT_TRUE(spelled(sorted) == spelled(rows));

  for (const std::int64_t budget : {1, 200'000}) {
    EXPECT_TRUE(SameRows(Read(table, Load(table, rows, {order, budget}, 3, 37)), sorted));
  }
  world_.runtime.scratch_dir = scratch_.Write("not a folder", "");
  EXPECT_THAT([&] { Load(table, rows, {order, 200'000}, 1, 37); },
              ::testing::ThrowsMessage<Error>(::testing::HasSubstr("cannot spill")));
}

TEST_F(Sorting, ALargePartitionBecomesFilesNearTheTargetThatDoNotOverlap) {
  const Schema schema = WithFreshIds({Column("key", TypeId::kLong), Column("n", TypeId::kLong)});
  const Table table = Create({schema});
  // NOLINTNEXTLINE(bugprone-random-generator-seed)
  std::mt19937_64 random(1);
  std::vector<std::string> json;
  json.reserve(100'000);
  for (int i = 0; i < 100'000; ++i) json.push_back(fmt::format("[{},{}]", random() / 2, i % 900));
  const Batch rows = Rows(schema, fmt::format("[{}]", fmt::join(json, ",")));
  constexpr std::int64_t kTarget = 150'000;
  std::mutex mutex;
  std::map<std::string, arrow::RecordBatchVector> seen;
  const auto collect = [&](const std::string& path, const Batch& batch) {
    const std::scoped_lock lock(mutex);
    seen[path].push_back(batch);
  };
  SortedWriterOptions options{
      .order = {0, {{1}}}, .target_file_bytes = kTarget, .observe = collect};
  const std::vector<DataFilePtr> files = Load(table, rows, options, 2, 5000);
  std::int64_t total = 0;
  Value last;
  for (const DataFilePtr& file : files) {
    EXPECT_LE(file->bytes, kTarget);
    EXPECT_GT(file->bytes, kTarget / 2);
    EXPECT_LT(last, DecodeValue({TypeId::kLong}, *file->Metrics(1)->lower));
    last = DecodeValue({TypeId::kLong}, *file->Metrics(1)->upper);
    EXPECT_TRUE(SameRows(Unwrap(arrow::ConcatenateRecordBatches(seen.at(file->path))),
                         Read(table, {file})));
    total += file->rows;
  }
  EXPECT_EQ(total, rows->num_rows());
  options.memory_budget = 300'000;
  EXPECT_TRUE(SameRows(Read(table, Load(table, rows, options, 1, 999)), Read(table, files)));
}

TEST_F(Sorting, AFailedWriteLeavesNoFile) {
  const Schema schema = WithFreshIds({Column("part", TypeId::kInt)});
  const Table table = Create({schema, {0, {{1, 0, "part"}}}});
  const std::vector<std::string> before = world_.storage->Paths();
  const Batch rows = Rows(schema, "[[1], [null], [2]]");
  for (int step = 0;; ++step) {
    world_.faults.Arm(testing::Fault::kDiskFull, step);
    try {
      EXPECT_EQ(Load(table, rows, {}, 1, 10).size(), 3);
      EXPECT_FALSE(world_.faults.fired());
      break;
    } catch (const Error& error) {
      EXPECT_THAT(error.what(), ::testing::HasSubstr("full disk"));
      ASSERT_EQ(world_.storage->Paths(), before);
    }
  }
}

}  // namespace
}  // namespace mwhist::iceberg
