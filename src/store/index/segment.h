#pragma once

// A segment is an immutable file of sorted records: a B+tree, written from its leaves up.

#include <cstdint>
#include <filesystem>
#include <flat_map>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "store/index/block.h"

namespace mwhist::store {

inline constexpr std::int64_t kLeast = std::numeric_limits<std::int64_t>::min();
inline constexpr std::int64_t kMost = std::numeric_limits<std::int64_t>::max();
inline constexpr RecordKey kFirstKey = {kLeast, kLeast, kLeast, kLeast};
inline constexpr RecordKey kLastKey = {kMost, kMost, kMost, kMost};

struct BlockAddress {
  std::int64_t offset = -1;
  std::int64_t bytes = 0;
};

// Kept in the index's state file. The root block ends the segment's file.
struct SegmentSummary {
  std::string file;
  BlockAddress root;
  std::int64_t levels = 0;
  std::int64_t latest = kLeast;  // The greatest of the records' second values.
  // How many each wiki has. Every run reads all of these, in every segment.
  std::flat_map<std::int64_t, std::int64_t> wiki_records;
};

// An open segment file. A new one is deleted when closed, unless the index has kept it.
class Segment {
 public:
  static constexpr std::string_view kExtension = ".segment";

  // Throws IndexDamaged if the file is missing or of another size.
  Segment(const std::filesystem::path& folder, SegmentSummary summary);
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;
  ~Segment();

  const SegmentSummary& summary() const { return summary_; }
  void Read(BlockAddress address, Block& into) const;
  void Keep();

  // Deletes a segment file that no state names, unless a living process is still to keep it.
  static void DeleteIfAbandoned(const std::filesystem::path& path);

 private:
  friend class SegmentWriter;
  explicit Segment(const std::filesystem::path& folder);

  std::filesystem::path path_;
  SegmentSummary summary_;
  int descriptor_ = -1;
  bool kept_ = false;
};

using SegmentPtr = std::shared_ptr<Segment>;

class SegmentWriter {
 public:
  explicit SegmentWriter(const std::filesystem::path& folder) : segment_(new Segment(folder)) {}

  // Keys must ascend strictly.
  void Add(const Record& record);
  // Null if nothing was added.
  SegmentPtr Finish();

 private:
  void EndBlock(std::size_t level);
  void Flush();

  SegmentPtr segment_;
  RecordKey last_key_ = kFirstKey;
  std::vector<std::vector<Record>> levels_{1};  // The open block of each, leaves first.
  std::string blobs_;                           // Those of the open leaf.
  std::string unwritten_;
  std::int64_t written_ = 0;
};

// A position in a segment. It holds one block of each level, so nearby seeks read nothing.
class SegmentCursor {
 public:
  explicit SegmentCursor(const Segment& segment);

  // Moves to the first record whose key is not less.
  void Seek(const RecordKey& key) {
    if (!placed_ || key < vacant_from_ || key > key_) Search(key);
  }
  void Next();

  // kLastKey at the end.
  const RecordKey& key() const { return key_; }
  // Its blob lasts until the cursor moves.
  Record record() const { return path_.back().block.At(row_, key_); }

 private:
  struct Level {
    std::int64_t offset = -1;
    Block block;
  };

  void Search(const RecordKey& key);

  const Segment* segment_;
  std::vector<Level> path_;  // From the root to a leaf.
  std::size_t row_ = 0;
  bool placed_ = false;
  // No record lies from here up to `key_`.
  RecordKey vacant_from_{};
  RecordKey key_ = kLastKey;
};

}  // namespace mwhist::store
