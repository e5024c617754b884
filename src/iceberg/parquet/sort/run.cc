#include "iceberg/parquet/sort/run.h"

#include <arrow/util/compression.h>

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

#include "base/arrow_status.h"

namespace mwhist::iceberg::sort {
namespace {

constexpr std::size_t kPrefetchDistance = 8;
// Each block keeps a row in memory, so a spilled one spans frames, up to either of these.
constexpr std::size_t kFramesPerBlock = 16;
constexpr std::size_t kSpilledBlockBytes = 512 << 10;

arrow::util::Codec& SpillCodec() {
  thread_local const auto kCodec = Unwrap(arrow::util::Codec::Create(arrow::Compression::LZ4));
  return *kCodec;
}

std::uint8_t* Unsigned(char* bytes) { return reinterpret_cast<std::uint8_t*>(bytes); }

// Most comparisons end within a row's first bytes, and so never touch its memory.
struct SortEntry {
  explicit SortEntry(PackedRow packed) : row(packed) {
    row.body().copy(reinterpret_cast<char*>(prefix.data()), sizeof prefix);
    for (std::uint64_t& word : prefix) word = std::byteswap(word);
  }
  bool operator<(const SortEntry& other) const {
    if (prefix[0] != other.prefix[0]) return prefix[0] < other.prefix[0];
    if (prefix[1] != other.prefix[1]) return prefix[1] < other.prefix[1];
    return row.body() < other.row.body();
  }

  std::array<std::uint64_t, 2> prefix{};
  PackedRow row;
};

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
  if (file_ == nullptr || run_.empty() || run_.back().frames.size() == kFramesPerBlock ||
      run_.back().frames.size() * frame_bytes_ >= kSpilledBlockBytes) {
    run_.push_back({.first = std::string(PackedRow(rows_.data()).body()), .file = file_});
  }
  Block& block = run_.back();
  block.rows += std::exchange(count_, 0);
  if (file_ == nullptr) {
    block.memory.Append(rows_.view());
  } else {
    const std::int64_t size = std::ssize(rows_);
    const std::int64_t room = SpillCodec().MaxCompressedLen(size, Unsigned(rows_.data()));
    compressed_.Clear();
    const std::size_t stored_size = Unwrap(SpillCodec().Compress(
        size, Unsigned(rows_.data()), room, Unsigned(compressed_.Extend(room))));
    block.frames.push_back(
        {file_->Append(compressed_.view().substr(0, stored_size)), stored_size, rows_.size()});
  }
  rows_.Clear();
}

Run RunWriter::Finish() && {
  if (count_ > 0) EndFrame();
  return std::move(run_);
}

Run SortPieces(std::span<const ByteBuffer> pieces, RunWriter into) {
  std::vector<SortEntry> entries;
  for (const ByteBuffer& piece : pieces) {
    for (std::string_view rest = piece.view(); !rest.empty();) {
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): a row knows its length.
      rest.remove_prefix(entries.emplace_back(PackedRow(rest.data())).row.whole().size());
    }
  }
  std::ranges::sort(entries, std::less());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (i + kPrefetchDistance < entries.size()) entries[i + kPrefetchDistance].row.Prefetch();
    into.Append(entries[i].row);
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
    while (live && cursor.row().body() < range.from) live = Advance(cursor);
    if (live) heap_.push_back(&cursor);
  }
  std::ranges::sort(heap_, {}, [](const Cursor* cursor) { return cursor->row().body(); });
}

bool Merger::Advance(Cursor& cursor) {
  if (!cursor.rest.empty()) cursor.rest.remove_prefix(cursor.row().whole().size());
  if (!cursor.rest.empty()) return true;
  if (cursor.frames.empty()) {
    if (cursor.blocks.empty()) return false;
    const Block& block = cursor.blocks.front();
    cursor.blocks = cursor.blocks.subspan(1);
    if (block.file == nullptr) {
      cursor.rest = block.memory.view();
      return true;
    }
    cursor.file = block.file;
    cursor.frames = block.frames;
  }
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
  return true;
}

void Merger::SinkTop() {
  const auto before = [&](std::size_t a, std::size_t b) {
    return heap_[a]->row().body() < heap_[b]->row().body();
  };
  for (std::size_t at = 0, child = 1; child < heap_.size(); at = child, child = 2 * at + 1) {
    if (child + 1 < heap_.size() && before(child + 1, child)) ++child;
    if (!before(child, at)) return;
    std::swap(heap_[at], heap_[child]);
  }
}

std::optional<PackedRow> Merger::Next() {
  if (std::exchange(started_, true) && !heap_.empty()) {
    if (!Advance(*heap_.front())) {
      heap_.front() = heap_.back();
      heap_.pop_back();
    }
    SinkTop();
  }
  if (heap_.empty() || (end_ && heap_.front()->row().body() >= *end_)) return std::nullopt;
  return heap_.front()->row();
}

}  // namespace mwhist::iceberg::sort
