#include "iceberg/parquet/sort/run.h"

#include <arrow/util/compression.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <ranges>
#include <utility>

#include "base/arrow_status.h"
#include "base/heap.h"
#include "base/prefetch.h"
#include "base/word_sort.h"

namespace mwhist::iceberg::sort {
namespace {

constexpr std::size_t kRowsPerHeldBlock = 512;
// Most rows differ within this many words.
constexpr std::size_t kSortedWords = 4;
// Each block keeps a row in memory, so a spilled one spans frames, up to either of these.
constexpr std::size_t kFramesPerBlock = 16;
constexpr std::size_t kSpilledBlockBytes = 512 << 10;

arrow::util::Codec& SpillCodec() {
  thread_local const auto kCodec = Unwrap(arrow::util::Codec::Create(arrow::Compression::LZ4));
  return *kCodec;
}

std::uint8_t* Unsigned(char* bytes) { return reinterpret_cast<std::uint8_t*>(bytes); }

// Takes the first of some rows that lie end to end.
PackedRow TakeRow(std::string_view& rows) {
  const PackedRow row(rows.begin());
  rows.remove_prefix(row.whole().size());
  return row;
}

// The first block that does not start before `body`.
Run::const_iterator BlockFrom(const Run& run, std::string_view body) {
  return std::ranges::partition_point(run, [&](const Block& block) { return block.first < body; });
}

}  // namespace

void RunWriter::Append(PackedRow row) {
  if (count_ > 0 && rows_.size() + row.whole().size() > frame_bytes_) EndFrame();
  rows_.Append(row.whole());
  ++count_;
}

void RunWriter::EndFrame() {
  if (run_.empty() || run_.back().frames.size() == kFramesPerBlock ||
      run_.back().frames.size() * frame_bytes_ >= kSpilledBlockBytes) {
    run_.push_back({.first = std::string(PackedRow(rows_.data()).body()), .file = file_});
  }
  Block& block = run_.back();
  block.rows += std::exchange(count_, 0);
  const std::int64_t size = std::ssize(rows_);
  const std::int64_t room = SpillCodec().MaxCompressedLen(size, Unsigned(rows_.data()));
  compressed_.Clear();
  const std::size_t stored_size = Unwrap(SpillCodec().Compress(size, Unsigned(rows_.data()), room,
                                                               Unsigned(compressed_.Extend(room))));
  block.frames.push_back(
      {file_->Append(compressed_.view().substr(0, stored_size)), stored_size, rows_.size()});
  rows_.Clear();
}

Run RunWriter::Finish() && {
  if (count_ > 0) EndFrame();
  return std::move(run_);
}

std::vector<PackedRow> SortPieces(std::span<const ByteBuffer> pieces) {
  struct Entry {
    std::array<std::int64_t, kSortedWords> start{};  // Of its body, in the order of the bytes.
    PackedRow row;
  };
  std::vector<Entry> entries;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    // Each row's place follows from the one before, so a piece that is not at hand is slow to walk.
    if (i + 1 < pieces.size())
      Prefetch(pieces[i + 1].data(), std::min<std::size_t>(pieces[i + 1].size(), 8 << 10));
    for (std::string_view rest = pieces[i].view(); !rest.empty();) {
      Entry& entry = entries.emplace_back(Entry{.row = TakeRow(rest)});
      entry.row.body().copy(reinterpret_cast<char*>(entry.start.data()), sizeof entry.start);
      for (std::int64_t& word : entry.start)
        word = std::byteswap(word) ^ std::numeric_limits<std::int64_t>::min();
    }
  }
  const WordSort order(entries.size(), kSortedWords,
                       [&](std::size_t i, std::size_t place) { return entries[i].start[place]; });
  std::vector<PackedRow> rows;
  rows.reserve(order.size());
  for (std::size_t first = 0; first < order.size(); first = rows.size()) {
    const Entry& entry = entries[order[first]];
    do {
      rows.push_back(entries[order[rows.size()]].row);
    } while (rows.size() < order.size() && entries[order[rows.size()]].start == entry.start);
    if (rows.size() > first + 1)
      std::ranges::sort(std::span(rows).subspan(first), {}, &PackedRow::body);
  }
  return rows;
}

Run HoldRun(std::span<const PackedRow> rows) {
  Run run;
  for (const auto some : rows | std::views::chunk(kRowsPerHeldBlock)) {
    run.push_back({std::string(some.front().body()), std::ssize(some), {some.begin(), some.end()}});
  }
  return run;
}

Run SpillRun(std::span<const PackedRow> rows, RunWriter into) {
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i + kPrefetchDistance < rows.size()) rows[i + kPrefetchDistance].Prefetch();
    into.Append(rows[i]);
  }
  return std::move(into).Finish();
}

std::int64_t EstimateRows(std::span<const Run> runs, const BodyRange& range) {
  std::int64_t rows = 0;
  for (const Run& run : runs) {
    const auto end = range.to ? BlockFrom(run, *range.to) : run.end();
    for (auto block = BlockFrom(run, range.from); block < end; ++block) rows += block->rows;
  }
  return rows;
}

Merger::Merger(std::span<const Run> runs, const BodyRange& range)
    : end_(range.to), cursors_(runs.size()) {
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const auto first = BlockFrom(runs[i], range.from);
    Cursor& cursor = cursors_[i];
    cursor.blocks = {first == runs[i].begin() ? first : first - 1, runs[i].end()};
    bool live = Advance(cursor);
    while (live && cursor.row.body() < range.from) live = Advance(cursor);
    if (live) heap_.push_back(&cursor);
  }
  std::ranges::sort(heap_, {}, [](const Cursor* cursor) { return cursor->row.body(); });
}

bool Merger::Advance(Cursor& cursor) {
  if (cursor.rest.empty() && cursor.held.empty() && cursor.frames.empty()) {
    if (cursor.blocks.empty()) return false;
    const Block& block = cursor.blocks.front();
    cursor.blocks = cursor.blocks.subspan(1);
    cursor.held = block.held;
    cursor.file = block.file;
    cursor.frames = block.frames;
  }
  if (cursor.held.empty()) {
    if (cursor.rest.empty()) ReadFrame(cursor);
    cursor.row = TakeRow(cursor.rest);
    return true;
  }
  if (cursor.held.size() > kPrefetchDistance) cursor.held[kPrefetchDistance].Prefetch();
  cursor.row = cursor.held.front();
  cursor.held = cursor.held.subspan(1);
  return true;
}

void Merger::ReadFrame(Cursor& cursor) {
  const Frame& frame = cursor.frames.front();
  cursor.frames = cursor.frames.subspan(1);
  compressed_.Clear();
  cursor.file->Read(frame.offset, {compressed_.Extend(frame.stored_size), frame.stored_size});
  cursor.memory.Clear();
  Unwrap(SpillCodec().Decompress(std::ssize(compressed_), Unsigned(compressed_.data()),
                                 static_cast<std::int64_t>(frame.size),
                                 Unsigned(cursor.memory.Extend(frame.size))),
         "spilled rows");
  cursor.rest = cursor.memory.view();
}

std::optional<PackedRow> Merger::Next() {
  if (std::exchange(started_, true) && !heap_.empty()) {
    if (!Advance(*heap_.front())) {
      heap_.front() = heap_.back();
      heap_.pop_back();
    }
    SinkTop(heap_, [](const Cursor* a, const Cursor* b) { return b->row.body() < a->row.body(); });
  }
  if (heap_.empty() || (end_ && heap_.front()->row.body() >= *end_)) return std::nullopt;
  return heap_.front()->row;
}

}  // namespace mwhist::iceberg::sort
