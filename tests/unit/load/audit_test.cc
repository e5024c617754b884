// Each of the audit's checks, failed by a run that goes wrong in just that way.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "iceberg/parquet/position_deletes.h"
#include "machine.h"
#include "store/index/index_sync.h"
#include "store/run/run_branch.h"
#include "store/run/writer.h"

namespace mwhist::load {
namespace {

using ::testing::HasSubstr;

// Starts with revisions 1 to 3 of the wiki c in one file.
class AuditTest : public ::testing::Test {
 protected:
  using Build = std::function<void(store::StagedRun&)>;

  AuditTest() {
    EXPECT_EQ(ErrorOf([](store::StagedRun& staged) { Add(staged, {1, 2, 3}, 3); }), "");
  }

  static std::string Add(store::StagedRun& staged, const std::vector<int>& ids, int counted) {
    std::vector<model::Row> rows(ids.size());
    for (const auto& [row, id] : std::views::zip(rows, ids)) {
      row.source = model::kSourceEvents;
      row.wiki_id = "c";
      row.event_entity = "revision";
      row.event_timestamp = Timestamp();
      row.revision_id = id;
    }
    store::RowWriter writer(staged.rows, false);
    writer.Write(rows);
    writer.Close();
    staged.counts.added = counted;
    for (const auto& file : staged.rows.Change().added) {
      if (file->content == iceberg::Content::kData) return file->path;
    }
    return "";
  }

  static iceberg::ScanTask FirstFile(const store::StagedRun& staged) {
    for (const iceberg::ScanTask& task : staged.rows.Files()) {
      if (task.file->path.contains("1970-01") && task.file->rows == 3) return task;
    }
    throw std::logic_error("the first file is gone");
  }

  // Replaces the first file's deletes by these. Returns the delete file's path.
  static std::string SetDeletes(store::StagedRun& staged,
                                const std::vector<std::int64_t>& positions) {
    staged.rows.DeleteRows(FirstFile(staged), {}, positions);
    return FirstFile(staged).deletes.at(0)->path;
  }

  // Empty if the run was published. Otherwise it must have left no trace.
  std::string ErrorOf(const Build& build) {
    const State before = machine_.Read();
    const auto of_rows = [&] {
      return std::ranges::count_if(storage_.Paths(),
                                   [](const auto& path) { return path.contains("1970-01"); });
    };
    const auto files = of_rows();
    try {
      store::Writer(machine_.workspace, "test").Run({.build = build});
      return "";
    } catch (const Error& failure) {
      EXPECT_TRUE(machine_.Read() == before);
      EXPECT_THAT(store::RunBranches(machine_.Table().metadata()), ::testing::IsEmpty());
      EXPECT_EQ(of_rows(), files);
      return failure.what();
    }
  }

  Machine machine_{*Checkpoints()[1].machine, 0};
  testing::MemoryStorage& storage_ = *machine_.world.storage;
};

TEST_F(AuditTest, StopsAKeyThatNewRowsRepeat) {
  EXPECT_THAT(ErrorOf([](auto& staged) { Add(staged, {4, 4}, 2); }),
              HasSubstr("revision 4 of c would be in the table twice"));
}

TEST_F(AuditTest, StopsAKeyThatAnOldRowHas) {
  EXPECT_THAT(ErrorOf([](auto& staged) { Add(staged, {4, 2}, 2); }),
              HasSubstr("revision 2 of c would be in the table twice"));
  EXPECT_EQ(ErrorOf([](auto& staged) { Add(staged, {4, 5}, 2); }), "");
}

TEST_F(AuditTest, StopsAWrongCount) {
  EXPECT_THAT(ErrorOf([](auto& staged) { Add(staged, {4, 5}, 3); }),
              HasSubstr("by +2 rows, where the run counted +3"));
}

TEST_F(AuditTest, StopsAFileThatIsNotWhatWasWritten) {
  const auto holding = [&](const std::function<std::string(store::StagedRun&)>& bytes) {
    return ErrorOf([&](store::StagedRun& staged) {
      const std::string path = Add(staged, {4, 5}, 2);
      storage_.Delete(path);
      storage_.WriteAll(path, bytes(staged));
    });
  };
  EXPECT_THAT(holding([](auto&) { return "not Parquet"; }), HasSubstr("not a whole Parquet file"));
  EXPECT_THAT(holding([&](auto& staged) { return storage_.ReadAll(FirstFile(staged).file->path); }),
              HasSubstr("holds 3 rows, but the table's manifest says 2"));
}

TEST_F(AuditTest, StopsAPatchThatDeletesAnotherRow) {
  const auto patch = [&](int id, std::int64_t position) {
    return ErrorOf([&](store::StagedRun& staged) {
      SetDeletes(staged, {position});
      Add(staged, {id}, 0);
    });
  };
  EXPECT_THAT(patch(2, 0), HasSubstr("revision 1 of c would be lost"));
  EXPECT_EQ(patch(2, 1), "");
}

TEST_F(AuditTest, LetsOnlyAReadingGoAndOnlyIfTheRunCountsIt) {
  const auto add = [](store::StagedRun& staged) {
    std::vector<model::Row> rows;
    for (const std::string_view id : {"an event", "log:1", "log:2"}) {
      rows.push_back({.source = model::kSourceEvents,
                      .wiki_id = "c",
                      .event_entity = model::kEntityUser,
                      .event_timestamp = FirstDay(std::chrono::year(1971) / 1),
                      .event_meta_id = id});
    }
    store::RowWriter writer(staged.rows, false);
    writer.Write(rows);
    writer.Close();
    staged.counts.added = 3;
  };
  ASSERT_EQ(ErrorOf(add), "");
  const auto remove = [&](std::int64_t position, int counted) {
    return ErrorOf([&](store::StagedRun& staged) {
      for (const iceberg::ScanTask& task : staged.rows.Files()) {
        if (task.file->path.contains("1971-01")) staged.rows.DeleteRows(task, {}, {&position, 1});
      }
      staged.counts.removed = counted;
    });
  };
  EXPECT_THAT(remove(0, 1), HasSubstr("a page or user event of c would be lost"));
  EXPECT_THAT(remove(1, 0), HasSubstr("by -1 rows, where the run counted +0"));
  EXPECT_EQ(remove(1, 1), "");
}

TEST_F(AuditTest, StopsAFileThatIsCopiedWithAnotherRow) {
  EXPECT_THAT(ErrorOf([](store::StagedRun& staged) {
                staged.rows.Remove(FirstFile(staged));
                Add(staged, {1, 2, 4}, 0);
              }),
              HasSubstr("revision 3 of c would be lost"));
}

TEST_F(AuditTest, StopsADeleteOutsideItsFileOrForAnother) {
  for (const bool for_another : {false, true}) {
    EXPECT_THAT(ErrorOf([&](store::StagedRun& staged) {
                  iceberg::DataFile target = *FirstFile(staged).file;
                  target.rows = 100;
                  if (for_another) target.path += ".other";
                  const std::string path = SetDeletes(staged, {0});
                  storage_.Delete(path);
                  const std::int64_t position = for_another ? 0 : 3;
                  WritePositionDeletes(storage_, path, target, {&position, 1});
                }),
                ::testing::ContainsRegex("deletes 0 rows of .*, where it should delete 1"));
  }
}

TEST_F(AuditTest, StopsADeletedRowFromComingBack) {
  const auto patch = [&](int id) {
    return ErrorOf([&](store::StagedRun& staged) {
      SetDeletes(staged, {id - 1});
      Add(staged, {id}, id == 1 ? 0 : 1);
    });
  };
  EXPECT_EQ(patch(1), "");
  EXPECT_THAT(patch(2), HasSubstr("would come back"));
}

TEST(Audit, HasAnIndexThatLacksAKeyBuiltAgain) {
  Machine machine(*Checkpoints()[2].machine, 0);
  {
    const auto table = store::HistoryTable::Open(machine.world.catalog, machine.workspace.table);
    store::RevisionIndex index(machine.workspace.IndexFolder(table.rows),
                               machine.workspace.runtime);
    ASSERT_TRUE(index.Load());
    index.ForgetRows();
    index.Save(index.position());
  }
  EXPECT_TRUE(machine.Try(1)) << machine.last_error;
  EXPECT_THAT(machine.warnings.text, HasSubstr("would be in the table twice; rebuilding"));
  EXPECT_TRUE(machine.Read() == Checkpoints()[2].state);
}

}  // namespace
}  // namespace mwhist::load
