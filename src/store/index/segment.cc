#include "store/index/segment.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "base/posix_io.h"
#include "base/runtime.h"

namespace mwhist::store {
namespace {

constexpr std::size_t kWriteBytes = std::size_t{1} << 20;

Error CannotWrite(const std::filesystem::path& path, const std::error_code& error) {
  return Failure(CauseOf(error),
                 "cannot write the revision index at {}: {}; free some space or pass --index-dir",
                 path.string(), error.message());
}

// The least key that is greater.
RecordKey After(RecordKey key) {
  for (std::size_t column = RecordKey::kSize; column-- > 0;) {
    if (key[column] != kMost) {
      ++key[column];
      break;
    }
    key[column] = kLeast;
  }
  return key;
}

}  // namespace

Segment::Segment(const std::filesystem::path& folder, SegmentSummary summary)
    : path_(folder / summary.file), summary_(std::move(summary)), kept_(true) {
  std::error_code error;
  const auto bytes = static_cast<std::int64_t>(std::filesystem::file_size(path_, error));
  if (!error && bytes == summary_.root.offset + summary_.root.bytes) {
    descriptor_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor_ >= 0) return;
    error = LastSystemError();
  }
  if (error && CauseOf(error) != Cause::kNotFound) {
    throw SystemFailure(error, "cannot open the revision index at {}", path_.string());
  }
  throw IndexDamaged(path_.string() + " is missing or cut short");
}

Segment::Segment(const std::filesystem::path& folder) {
  summary_.file = fmt::format("{:016x}{}", SystemRandom(), kExtension);
  path_ = folder / summary_.file;
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw CannotWrite(folder, error);
  descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) throw CannotWrite(path_, LastSystemError());
  // A reconcile writes segments while other runs come and go. The lock tells them to leave it.
  flock(descriptor_, LOCK_SH);
}

Segment::~Segment() {
  if (!kept_) unlink(path_.c_str());
  close(descriptor_);
}

void Segment::Keep() {
  if (!std::exchange(kept_, true)) flock(descriptor_, LOCK_UN);
}

void Segment::DeleteIfAbandoned(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor < 0) return;
  if (flock(descriptor, LOCK_EX | LOCK_NB) == 0) unlink(path.c_str());
  close(descriptor);
}

void Segment::Read(BlockAddress address, Block& into) const {
  const std::span<char> bytes = into.Reserve(static_cast<std::size_t>(address.bytes));
  const std::error_code error = ReadAt(descriptor_, address.offset, bytes);
  if (error && lseek(descriptor_, 0, SEEK_END) >= address.offset + address.bytes) {
    throw SystemFailure(error, "cannot read the revision index at {}", path_.string());
  }
  if (error || !into.Open()) {
    throw IndexDamaged(fmt::format("{} is damaged at byte {}", path_.string(), address.offset));
  }
}

void SegmentWriter::Add(const Record& record) {
  Assert(last_key_ < record.key, "a segment's keys ascend");
  last_key_ = record.key;
  levels_.front().push_back(record);
  if (!record.blob.empty()) blobs_.append(record.blob);
  if (levels_.front().size() == Block::kMostRecords) EndBlock(0);
}

void SegmentWriter::EndBlock(std::size_t level) {
  if (level + 1 == levels_.size()) levels_.emplace_back();
  std::vector<Record>& records = levels_[level];
  SegmentSummary& summary = segment_->summary_;
  if (level == 0) {
    std::size_t blob_start = 0;
    auto wiki = summary.wiki_records.end();
    for (Record& record : records) {
      record.blob = {blobs_.data() + blob_start, record.blob.size()};
      blob_start += record.blob.size();
      summary.latest = std::max(summary.latest, record.values[1]);
      if (wiki == summary.wiki_records.end() || wiki->first != record.key[0]) {
        wiki = summary.wiki_records.try_emplace(record.key[0]).first;
      }
      ++wiki->second;
    }
  }
  const std::size_t start = unwritten_.size();
  Block::Pack(records, unwritten_);
  summary.root = {written_ + static_cast<std::int64_t>(start),
                  static_cast<std::int64_t>(unwritten_.size() - start)};
  summary.levels = static_cast<std::int64_t>(level) + 1;
  // A block is listed in its parent under its last key.
  levels_[level + 1].push_back({records.back().key, {summary.root.offset, summary.root.bytes}});
  records.clear();
  blobs_.clear();
  if (unwritten_.size() >= kWriteBytes) Flush();
  if (levels_[level + 1].size() == Block::kMostRecords) EndBlock(level + 1);
}

void SegmentWriter::Flush() {
  if (const std::error_code error = WriteAt(segment_->descriptor_, written_, unwritten_)) {
    throw CannotWrite(segment_->path_, error);
  }
  written_ += static_cast<std::int64_t>(unwritten_.size());
  unwritten_.clear();
}

SegmentPtr SegmentWriter::Finish() {
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    const bool names_root = level > 0 && level + 1 == levels_.size() && levels_[level].size() == 1;
    if (!names_root && !levels_[level].empty()) EndBlock(level);
  }
  Flush();
  return written_ == 0 ? nullptr : std::move(segment_);
}

SegmentCursor::SegmentCursor(const Segment& segment)
    : segment_(&segment), path_(static_cast<std::size_t>(segment.summary().levels)) {}

void SegmentCursor::Search(const RecordKey& key) {
  const Block& leaf = path_.back().block;
  const bool in_leaf =
      placed_ && key_ != kLastKey && key <= leaf.KeyAt(leaf.size() - 1) && key >= leaf.KeyAt(0);
  placed_ = true;
  vacant_from_ = key;
  key_ = kLastKey;
  if (in_leaf) {
    row_ = leaf.LowerBound(key);
  } else {
    BlockAddress address = segment_->summary().root;
    for (Level& level : path_) {
      if (level.offset != address.offset) segment_->Read(address, level.block);
      level.offset = address.offset;
      row_ = level.block.LowerBound(key);
      if (row_ == level.block.size()) return;
      address = {level.block.Value(row_, 0), level.block.Value(row_, 1)};
    }
  }
  key_ = leaf.KeyAt(row_);
}

void SegmentCursor::Next() {
  const Block& leaf = path_.back().block;
  vacant_from_ = After(key_);
  if (++row_ < leaf.size()) {
    key_ = leaf.KeyAt(row_);
  } else {
    Search(vacant_from_);
  }
}

}  // namespace mwhist::store
