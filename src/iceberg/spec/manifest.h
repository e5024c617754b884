#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/spec/data_file.h"
#include "iceberg/spec/table_metadata.h"

namespace mwhist::iceberg {

// The range of one partition field over a manifest's files.
struct PartitionSummary {
  bool contains_null = false;
  std::optional<bool> contains_nan;
  // In the form of EncodeValue.
  std::optional<std::string> lower;
  std::optional<std::string> upper;

  bool operator==(const PartitionSummary&) const = default;
};

struct FileCount {
  // Both are unset in some lists of format 1.
  std::optional<std::int64_t> files;
  std::optional<std::int64_t> rows;

  bool operator==(const FileCount&) const = default;
};

// A manifest, as a manifest list describes it.
struct ManifestFile {
  std::string path;
  std::int64_t bytes = 0;
  int spec_id = 0;
  bool holds_deletes = false;
  std::int64_t sequence_number = 0;
  std::int64_t min_sequence_number = 0;
  SnapshotId added_snapshot_id = 0;
  FileCount added;
  FileCount existing;
  FileCount deleted;
  std::vector<PartitionSummary> partitions;  // Empty if unknown.

  bool MayHoldLiveFiles() const { return added.files != 0 || existing.files != 0; }
  bool operator==(const ManifestFile&) const = default;
};

enum class EntryStatus : std::uint8_t { kExisting, kAdded, kDeleted };

// Inherited values are filled in, here and in the file.
struct ManifestEntry {
  EntryStatus status = EntryStatus::kAdded;
  SnapshotId snapshot_id = 0;                        // That added the file, or deleted it.
  std::optional<std::int64_t> file_sequence_number;  // Early writers did not keep it.
  DataFilePtr file;

  bool live() const { return status != EntryStatus::kDeleted; }
};

// The parsers throw an Error for damaged bytes.
std::vector<ManifestFile> ParseManifestList(std::string_view bytes);
std::vector<ManifestEntry> ParseManifest(std::string_view bytes, const ManifestFile& manifest,
                                         const TableMetadata& table);
// Describes a manifest that no list does, as far as its header tells.
ManifestFile DescribeUnlistedManifest(std::string_view bytes);

// Sets the counts, the partition summaries and the least sequence number.
void Summarize(std::span<const ManifestEntry> entries, const TableMetadata& table,
               ManifestFile& manifest);

struct EncodedManifest {
  std::string bytes;
  std::size_t entries = 0;
};

// Encodes the first entries, at least one, until the file has about `target_bytes`. All must be
// of the content and spec of `manifest`, whose sequence number new entries inherit.
EncodedManifest EncodeManifest(std::span<const ManifestEntry> entries, const ManifestFile& manifest,
                               const TableMetadata& table, std::int64_t target_bytes);
// Requires every count.
std::string EncodeManifestList(std::span<const ManifestFile> manifests, const Snapshot& snapshot,
                               int format_version);

}  // namespace mwhist::iceberg
