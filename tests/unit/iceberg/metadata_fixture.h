#pragma once

#include <gmock/gmock.h>

#include <set>
#include <string>
#include <vector>

#include "iceberg/table/scan.h"
#include "iceberg/table/transaction.h"
#include "support/simulation.h"

// Tables for tests of metadata. Their data files exist but are not Parquet.
namespace mwhist::iceberg::fixture {

inline const TableName kName{"db", "events"};
inline const Field kId{.id = 1, .name = "id", .type = {.id = TypeId::kLong}};
inline const Field kTime{.id = 2, .name = "time", .type = {.id = TypeId::kTimestampTz}};

inline Value At(std::string_view time) { return ToMicros(ParseTimestamp(time).value()); }

inline TableDefinition Events(int format_version = 2, Properties properties = {}) {
  return {.schema = {.fields = {kId, kTime}},
          .spec = {.fields = {{.source_id = kTime.id,
                               .name = "time_month",
                               .transform = Transform::Parse("month")}}},
          .properties = std::move(properties),
          .format_version = format_version};
}

inline DataFilePtr Stored(const Table& table, std::string_view name, DataFile file) {
  file.path = fmt::format("{}/data/{}", table.metadata().location, name);
  file.bytes = std::ssize(name);
  table.storage().WriteAll(file.path, name);
  return std::make_shared<DataFile>(std::move(file));
}

// Ten rows of one month, with ids from `first_id`.
inline DataFilePtr Data(const Table& table, std::string_view name,
                        std::string_view time = "2026-03-15 00:00", std::int64_t first_id = 0) {
  return Stored(table, name,
                {.partition = {Transform::Parse("month").Apply(kTime.type, At(time))},
                 .rows = 10,
                 .metrics = {{.field_id = kId.id,
                              .values = 10,
                              .nulls = 0,
                              .lower = EncodeValue(kId.type, first_id),
                              .upper = EncodeValue(kId.type, first_id + 9)}}});
}

// Deletes for the files whose paths lie from `first` to `last`.
inline DataFilePtr Deletes(const Table& table, std::string_view name, const DataFilePtr& first,
                           const DataFilePtr& last) {
  return Stored(
      table, name,
      {.content = Content::kPositionDeletes,
       .partition = first->partition,
       .rows = 2,
       .metrics = {{.field_id = kDeletePathFieldId, .lower = first->path, .upper = last->path}}});
}

// Commits the change on top of its branch, or of `main` if the branch is new.
inline SnapshotId Apply(Table& table, const Runtime& runtime, SnapshotChange change) {
  Transaction transaction(table, runtime);
  const TableMetadata& metadata = table.metadata();
  change.parent = metadata.HeadId(change.branch).or_else([&] { return metadata.HeadId(); });
  const SnapshotId id = transaction.AddSnapshot(change);
  EXPECT_EQ(transaction.Commit(), CommitOutcome::kDone);
  return id;
}

using Names = std::set<std::string>;

// A name for each data file, such as `a-d1-d2` for `a` with the deletes `d1` and `d2`. Reads every
// file, and no cached manifest.
inline Names Contents(const Table& table, std::string_view ref = kMainBranch,
                      const Filter& filter = {}) {
  const Table fresh = Table::Open(table.catalog(), table.name());
  Names names;
  for (const ScanTask& task : Scan(fresh, fresh.metadata().HeadId(ref), filter)) {
    Names deletes;
    for (const DataFilePtr& file : task.deletes)
      deletes.insert(fresh.storage().ReadAll(file->path));
    std::string name = fresh.storage().ReadAll(task.file->path);
    for (const std::string& suffix : deletes) name += "-" + suffix;
    EXPECT_TRUE(names.insert(name).second) << name << " is in the table twice";
  }
  return names;
}

inline auto Refuses(const std::string& words) {
  return ::testing::ThrowsMessage<Error>(::testing::HasSubstr(words));
}

}  // namespace mwhist::iceberg::fixture
