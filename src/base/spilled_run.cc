#include "base/spilled_run.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include "base/error.h"

namespace mwhist {
namespace {

// Stands before each record.
using RecordLength = std::uint32_t;

}  // namespace

void SpilledRunWriter::Add(std::string_view head, std::string_view tail) {
  const std::size_t size = head.size() + tail.size();
  Assert(std::in_range<RecordLength>(size), "a spilled record is below 4 GB");
  const auto length =
      std::bit_cast<std::array<char, sizeof(RecordLength)>>(static_cast<RecordLength>(size));
  block_.append(length.data(), length.size()).append(head).append(tail);
  if (block_.size() >= block_bytes_) Flush();
}

void SpilledRunWriter::Flush() {
  const std::int64_t offset = file_->Append(block_);
  if (!run_) run_ = {offset, offset};
  Assert(offset == run_->end, "one run is written at a time");
  run_->end += std::ssize(block_);
  block_.clear();
}

SpilledRun SpilledRunWriter::Finish() {
  Flush();
  return *run_;
}

std::optional<std::string_view> SpilledRunReader::Next() {
  if (taken_ == block_.size() && unread_.begin == unread_.end) return std::nullopt;
  RecordLength length = 0;
  std::memcpy(&length, Take(sizeof length).data(), sizeof length);
  return Take(length);
}

std::string_view SpilledRunReader::Take(std::size_t bytes) {
  if (block_.size() - taken_ < bytes) {
    block_.erase(block_.begin(), block_.begin() + static_cast<std::ptrdiff_t>(taken_));
    taken_ = 0;
    const std::size_t kept = block_.size();
    const auto unread = static_cast<std::size_t>(unread_.end - unread_.begin);
    if (kept + unread < bytes) throw Corrupt("a file in --scratch-dir has changed during the run");
    block_.resize(std::min(std::max(bytes, block_bytes_), kept + unread));
    const std::span<char> fresh = std::span(block_).subspan(kept);
    file_->Read(unread_.begin, fresh);
    unread_.begin += std::ssize(fresh);
  }
  return {block_.data() + std::exchange(taken_, taken_ + bytes), bytes};
}

}  // namespace mwhist
