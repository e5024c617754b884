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
  ByteBuffer memory;  // Empty if spilled.
  const ScratchFile* file = nullptr;
  std::vector<Frame> frames;
};

using Run = std::vector<Block>;

// Gathers rows that come in order.
class RunWriter {
 public:
  // With no file, the run stays in memory.
  RunWriter(ScratchFile* file, std::size_t frame_bytes) : file_(file), frame_bytes_(frame_bytes) {}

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
Run SortPieces(std::span<const ByteBuffer> pieces, RunWriter into);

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
    std::string_view rest;  // Of the frame, from the current row on.

    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a row knows its length.
    PackedRow row() const { return PackedRow(rest.data()); }
  };

  // Moves to the cursor's next row, or its first. False at the end.
  bool Advance(Cursor& cursor);
  void SinkTop();

  std::optional<std::string_view> end_;
  std::vector<Cursor> cursors_;
  std::vector<Cursor*> heap_;  // The least row is on top.
  bool started_ = false;
  ByteBuffer compressed_;
};

}  // namespace mwhist::iceberg::sort
