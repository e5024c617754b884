#pragma once

// Sorted sequences of packed rows, in memory or spilled, and their merging.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/scratch_file.h"
#include "iceberg/parquet/byte_buffer.h"
#include "iceberg/parquet/sort/row_codec.h"

namespace mwhist::iceberg::sort {

// Where some spilled rows lie, compressed together.
struct Frame {
  std::int64_t offset = 0;
  std::size_t stored_size = 0;
  std::size_t size = 0;
};

// The rows from one place at which a run can be entered to the next.
struct Block {
  std::string first;  // The body of its first row.
  std::int64_t rows = 0;
  std::vector<PackedRow> held;  // Empty if spilled.
  const ScratchFile* file = nullptr;
  std::vector<Frame> frames;
};

using Run = std::vector<Block>;

// Spills rows that come in order.
class RunWriter {
 public:
  RunWriter(ScratchFile& file, std::size_t frame_bytes) : file_(&file), frame_bytes_(frame_bytes) {}

  void Append(PackedRow row);
  Run Finish() &&;

 private:
  void EndFrame();

  ScratchFile* file_;
  std::size_t frame_bytes_;
  ByteBuffer rows_;
  std::int64_t count_ = 0;
  ByteBuffer compressed_;
  Run run_;
};

// Each piece holds rows end to end, in any order.
std::vector<PackedRow> SortPieces(std::span<const ByteBuffer> pieces);

// Both take sorted rows. The first leaves them where they are.
Run HoldRun(std::span<const PackedRow> rows);
Run SpillRun(std::span<const PackedRow> rows, RunWriter into);

// The rows whose bodies are at least `from` and, if there is a `to`, below that.
struct BodyRange {
  std::string_view from;
  std::optional<std::string_view> to;
};

// Exact for all rows; otherwise good to a block for each run.
std::int64_t EstimateRows(std::span<const Run> runs, const BodyRange& range);

// Reads a range of several runs as one, holding a frame of each.
class Merger {
 public:
  // What both arguments point to must outlive the merger.
  Merger(std::span<const Run> runs, const BodyRange& range);

  // The row lives until the next call. Nothing at the end.
  std::optional<PackedRow> Next();

 private:
  struct Cursor {
    std::span<const Block> blocks;  // Those not yet begun.
    const ScratchFile* file = nullptr;
    std::span<const Frame> frames;  // Those of the current block that are not yet begun.
    ByteBuffer memory;
    // What follows the current row: in its frame, or else in its block.
    std::string_view rest;
    std::span<const PackedRow> held;
    PackedRow row{nullptr};
  };

  // Moves to the cursor's next row, or its first. False at the end.
  bool Advance(Cursor& cursor);
  void ReadFrame(Cursor& cursor);

  std::optional<std::string_view> end_;
  std::vector<Cursor> cursors_;
  std::vector<Cursor*> heap_;  // The least row is on top.
  bool started_ = false;
  ByteBuffer compressed_;
};

}  // namespace mwhist::iceberg::sort
