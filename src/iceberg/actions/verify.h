#pragma once

// Finds where a table's files and what its metadata says of them disagree. Changes nothing.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/runtime.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

// The kinds of finding. `check --json` prints them, so they keep their spelling.
namespace damage {
inline constexpr std::string_view kMissingFile = "missing-file";
inline constexpr std::string_view kUnreadableFile = "unreadable-file";
inline constexpr std::string_view kWrongSize = "wrong-size";
inline constexpr std::string_view kRepeatedFile = "repeated-file";
inline constexpr std::string_view kWrongRowCount = "wrong-row-count";
inline constexpr std::string_view kWrongColumnCount = "wrong-column-count";
inline constexpr std::string_view kWrongBounds = "wrong-bounds";
inline constexpr std::string_view kWrongPartition = "wrong-partition";
inline constexpr std::string_view kWrongManifestSummary = "wrong-manifest-summary";
inline constexpr std::string_view kWrongTotals = "wrong-totals";
inline constexpr std::string_view kUnsortedDeletes = "unsorted-deletes";
inline constexpr std::string_view kRepeatedDeletes = "repeated-deletes";
inline constexpr std::string_view kDanglingDeletes = "dangling-deletes";
inline constexpr std::string_view kDeletesOutOfRange = "deletes-out-of-range";
inline constexpr std::string_view kUnappliedDeletes = "unapplied-deletes";
inline constexpr std::string_view kEqualityDeletes = "equality-deletes";
inline constexpr std::string_view kUnsupportedFile = "unsupported-file";
}  // namespace damage

struct Finding {
  // What suffers: the snapshot that was read, another branch or tag, or nothing in use. Or nothing
  // is known to be wrong, but the snapshot has rows that we cannot read.
  enum class Harm : std::uint8_t { kSnapshot, kOtherRef, kNone, kUnchecked };

  std::string_view kind;
  std::string file;
  std::string problem;
  std::string remedy;
  Harm harm = Harm::kSnapshot;

  bool fault() const { return harm == Harm::kSnapshot || harm == Harm::kOtherRef; }
};

struct Verification {
  std::vector<Finding> findings;  // By file, with at most one of a kind for each.
  // The snapshot and those of its ancestors that need no file with a finding, newest first.
  std::vector<SnapshotId> sound_snapshots;
  // Whether the snapshot's rows can all be read.
  bool readable = true;
  // Of the snapshot. `rows` includes the deleted ones.
  std::int64_t data_files = 0;
  std::int64_t delete_files = 0;
  std::int64_t rows = 0;
  std::int64_t deleted_rows = 0;
};

// Reads every row of `snapshot`, which is usually the head of `main`. Of other snapshots, reads the
// manifests and checks that each file is there at its size. Memory grows with the number of files,
// not of rows.
Verification Verify(const Table& table, std::optional<SnapshotId> snapshot, const Runtime& runtime);

// The remedy for damage to the snapshot that was read, given one that the table can go back to.
std::string RemedyFor(std::string_view kind, std::optional<SnapshotId> sound);

}  // namespace mwhist::iceberg
