#include "sources/baseline/line_reader.h"

#include <algorithm>
#include <exception>
#include <utility>

#include "base/error.h"
#include "sources/limits.h"

namespace mwhist::sources {
namespace {

constexpr std::size_t kPartBytes = std::size_t{1} << 20;

std::int64_t CountLineEnds(std::string_view text) {
  std::int64_t count = 0;
  for (auto at = text.find('\n'); at != std::string_view::npos; at = text.find('\n', at + 1))
    ++count;
  return count;
}

template <typename Work>
auto NamingFile(std::string_view name, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace

std::string_view TakeLine(std::string_view& text) {
  std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(text.size(), line.size() + 1));
  while (line.ends_with('\r')) line.remove_suffix(1);
  if (line.starts_with(io::kByteOrderMark)) line.remove_prefix(io::kByteOrderMark.size());
  return line;
}

struct LineReader::Part {
  std::optional<Bzip2Piece> piece;
  std::optional<std::string> content;
  std::int64_t stored_bytes = 0;
  bool last = true;
};

LineReader::LineReader(const io::InputFile& file) : name_(file.name()), stream_(file) {
  if (stream_->compression() != io::Compression::kBzip2) return;
  NamingFile(name_, [&] {
    splitter_.emplace([this](std::span<char> into) { return stream_->ReadStored(into); });
  });
}

void LineReader::Read(Part& part) {
  if (splitter_) {
    const Bzip2Piece& piece =
        part.piece.emplace(NamingFile(name_, [&] { return splitter_->Next(); }));
    part.stored_bytes = static_cast<std::int64_t>(piece.end_bit / 8);
    part.last = piece.last;
  } else if (stream_) {
    std::string& content = part.content.emplace(kPartBytes, '\0');
    content.resize(stream_->Read(content));
    part.stored_bytes = stream_->stored_bytes_read() - stored_bytes_read_;
    stored_bytes_read_ += part.stored_bytes;
    part.last = content.size() < kPartBytes;
  }
}

Lines LineReader::Join(Part& part) {
  Lines lines{.first_number = next_number_, .stored_bytes = part.stored_bytes};
  if (part.piece) {
    lines.text = NamingFile(
        name_, [&] { return joiner_.Add(*std::move(part.piece), std::move(part.content)); });
    stored_bytes_joined_ += part.stored_bytes;
    bytes_joined_ += std::ssize(lines.text);
    io::LimitExpansion(name_, stored_bytes_joined_, bytes_joined_);
  } else if (part.content) {
    lines.text = *std::move(part.content);
  }
  const std::size_t first_end = std::min(lines.text.find('\n'), lines.text.size());
  if (unfinished_line_.size() + first_end > kMaxRecordBytes) {
    throw BadInput("{}:{}: the line is longer than {} MiB, the limit; a dump's lines end in LF",
                   name_, next_number_, kMaxRecordBytes >> 20);
  }
  if (first_end == lines.text.size() && !part.last) {
    unfinished_line_ += std::exchange(lines.text, {});
    return lines;
  }
  next_number_ += CountLineEnds(lines.text);
  lines.text.insert(0, unfinished_line_);
  const std::size_t whole = part.last ? lines.text.size() : lines.text.rfind('\n') + 1;
  unfinished_line_.assign(lines.text, whole);
  lines.text.resize(whole);
  return lines;
}

std::optional<Lines> LineReader::Next() {
  Part part;
  std::exception_ptr failure;
  std::unique_lock reading(read_mutex_);
  if (all_read_) return std::nullopt;
  const std::int64_t ticket = tickets_++;
  // Whatever happens, the ticket must take its turn, or later ones would wait for ever.
  try {
    all_read_ = true;
    Read(part);
    all_read_ = part.last;
    reading.unlock();
    if (part.piece) part.content = UnpackBlock(*part.piece);
  } catch (...) {
    failure = std::current_exception();
  }
  if (reading) reading.unlock();

  std::unique_lock joining(join_mutex_);
  turn_changed_.wait(joining, [&] { return turn_ == ticket; });
  ++turn_;
  turn_changed_.notify_all();
  if (std::exchange(failed_, true)) return std::nullopt;
  if (failure) std::rethrow_exception(failure);
  Lines lines = Join(part);
  failed_ = false;
  return lines;
}

}  // namespace mwhist::sources
