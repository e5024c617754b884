#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.h"
#include "iceberg/spec/partition.h"
#include "iceberg/spec/schema.h"

namespace mwhist::iceberg {

using Properties = std::map<std::string, std::string, std::less<>>;
using SnapshotId = std::int64_t;

inline constexpr std::string_view kMainBranch = "main";

std::optional<std::string> TextProperty(const Properties& properties, std::string_view key);
// Both throw if the value is present but of another type.
std::int64_t NumberProperty(const Properties& properties, std::string_view key,
                            std::int64_t fallback);
bool FlagProperty(const Properties& properties, std::string_view key, bool fallback);

struct Snapshot {
  SnapshotId id = 0;
  std::optional<SnapshotId> parent_id;  // May name a snapshot that has expired.
  std::int64_t sequence_number = 0;     // Always 0 in format 1.
  Timestamp time;                       // In whole milliseconds.
  std::string manifest_list;
  std::vector<std::string> manifests;  // Early format 1 writers' stand-in for a manifest list.
  Properties summary;                  // Includes `operation`.
  std::optional<int> schema_id;
  UnknownKeys unknown;

  bool operator==(const Snapshot&) const = default;
};

// A branch or a tag.
struct Ref {
  SnapshotId snapshot_id = 0;
  bool is_tag = false;
  std::optional<std::int64_t> min_snapshots_to_keep;
  std::optional<std::int64_t> max_snapshot_age_ms;
  std::optional<std::int64_t> max_ref_age_ms;
  UnknownKeys unknown;

  bool operator==(const Ref&) const = default;
};

// From `time` on, `main` was this snapshot.
struct SnapshotLogEntry {
  Timestamp time;
  SnapshotId snapshot_id = 0;
  UnknownKeys unknown;

  bool operator==(const SnapshotLogEntry&) const = default;
};

struct MetadataLogEntry {
  Timestamp time;
  std::string path;
  UnknownKeys unknown;

  bool operator==(const MetadataLogEntry&) const = default;
};

// A Puffin or partition statistics file that another engine attached to a snapshot.
struct StatisticsFile {
  SnapshotId snapshot_id = 0;
  std::string path;
  std::string json;  // The whole entry.

  bool operator==(const StatisticsFile&) const = default;
};

// The content of one metadata file.
struct TableMetadata {
  int format_version = 2;
  std::string uuid;
  std::string location;
  std::int64_t last_sequence_number = 0;
  Timestamp last_updated;
  int last_column_id = 0;
  int last_partition_id = 999;
  std::vector<Schema> schemas;
  int current_schema_id = 0;
  std::vector<PartitionSpec> specs;
  int default_spec_id = 0;
  std::vector<SortOrder> sort_orders;
  int default_sort_order_id = 0;
  Properties properties;
  std::vector<Snapshot> snapshots;  // Oldest first.
  std::map<std::string, Ref, std::less<>> refs;
  std::vector<SnapshotLogEntry> snapshot_log;
  std::vector<MetadataLogEntry> metadata_log;
  std::vector<StatisticsFile> statistics;
  std::vector<StatisticsFile> partition_statistics;
  UnknownKeys unknown;

  // Without an id, the current one. All throw if there is none of that id.
  const Schema& schema() const { return schema(current_schema_id); }
  const Schema& schema(int id) const;
  const PartitionSpec& spec() const { return spec(default_spec_id); }
  const PartitionSpec& spec(int id) const;
  const SortOrder& sort_order() const;
  const Snapshot& snapshot(SnapshotId id) const;

  // The field as the current schema has it, else as the newest schema that has it. May be null.
  const Field* FindField(int field_id) const;
  // The type of each of the spec's partition values.
  std::vector<Type> PartitionTypes(const PartitionSpec& spec) const;

  // All return null or nothing if there is no such snapshot or ref.
  const Snapshot* FindSnapshot(SnapshotId id) const;
  const Snapshot* Head(std::string_view ref = kMainBranch) const;
  std::optional<SnapshotId> HeadId(std::string_view ref = kMainBranch) const;
  const Snapshot* SnapshotAsOf(Timestamp time) const;

  // The snapshot that a user means by a ref's name, a snapshot id, a day (its start), a time or
  // `now`. Throws a usage error if there is none.
  const Snapshot& ResolveSnapshot(std::string_view text) const;

  // The snapshot and its ancestors that have not expired, newest first.
  std::vector<const Snapshot*> Ancestry(SnapshotId id) const;
  // A snapshot counts as its own ancestor.
  bool IsAncestor(SnapshotId ancestor, SnapshotId descendant) const;

  bool operator==(const TableMetadata&) const = default;
};

}  // namespace mwhist::iceberg
