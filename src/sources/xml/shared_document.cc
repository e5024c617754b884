#include "sources/xml/shared_document.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace mwhist::sources::xml {
namespace {

constexpr std::string_view kPageEnd = "</page>";
constexpr std::string_view kEntryEnd = "</logitem>";
constexpr std::string_view kRootEnd = "</mediawiki";

// Quick where the mark's byte at `rare` is so.
bool Holds(std::string_view text, std::string_view mark, std::size_t rare) {
  for (auto at = text.find(mark[rare], rare); at != std::string_view::npos;
       at = text.find(mark[rare], at + 1)) {
    if (text.substr(at - rare).starts_with(mark)) return true;
  }
  return false;
}

bool Holds(std::string_view text, std::string_view mark) {
  return memmem(text.data(), text.size(), mark.data(), mark.size()) != nullptr;
}

// In CDATA, a comment or an instruction, a tag is mere text. Another header may follow the root.
bool EndsCutting(std::string_view text, std::string_view end_tag) {
  return Holds(text, "<!", 1) || Holds(text, "<?", 1) || Holds(text, kRootEnd) ||
         (end_tag == kEntryEnd && Holds(text, "<page"));
}

std::uint64_t LineEndsIn(std::string_view text) { return std::ranges::count(text, '\n'); }

}  // namespace

SharedDocument::SharedDocument(const NextChunk& next) : next_(next), unread_(next()) {
  const std::size_t root = unread_.find("<mediawiki");
  const std::size_t page = unread_.find("<page>");
  const std::size_t first = std::min(page, unread_.find("<logitem>"));
  if (root > first || first == std::string::npos) return;
  const std::string_view header = std::string_view(unread_).substr(0, first);
  const std::string_view end_tag = first == page ? kPageEnd : kEntryEnd;
  if (EndsCutting(header.substr(root), end_tag) || header.contains("<!")) return;
  end_tag_ = end_tag;
  header_ = header;
  unread_.erase(0, first);
}

SharedDocument::Piece SharedDocument::TakePiece() {
  Piece piece{std::exchange(unread_, {})};
  const std::string chunk = next_();
  piece.text += chunk;
  if (chunk.empty() || (!end_tag_.empty() && EndsCutting(piece.text, end_tag_))) end_tag_ = {};
  if (!end_tag_.empty()) {
    const std::size_t tag = piece.text.rfind(end_tag_);
    piece.ends_at_cut = tag != std::string::npos;
    // With no cut, what may be the start of a mark is left for the next piece.
    const std::size_t size =
        piece.ends_at_cut ? tag + end_tag_.size()
                          : piece.text.size() - std::min(kRootEnd.size(), piece.text.size() - 1);
    unread_ = piece.text.substr(size);
    piece.text.resize(size);
  }
  lines_ += LineEndsIn(piece.text);
  return piece;
}

void SharedDocument::Share(const std::function<void(std::string_view, std::uint64_t)>& parse) {
  std::unique_lock lock(mutex_, std::defer_lock);
  try {
    if (!header_.empty()) parse(header_, 0);
    std::uint64_t lines_seen = 0;
    for (lock.lock(); !is_over_;) {
      const std::uint64_t skipped_lines = lines_ - lines_seen;
      const Piece piece = TakePiece();
      lines_seen = lines_;
      is_over_ = piece.text.empty();
      if (piece.ends_at_cut) lock.unlock();
      parse(piece.text, skipped_lines);
      if (!lock) lock.lock();
    }
  } catch (...) {
    if (!lock) lock.lock();
    is_over_ = true;
    throw;
  }
}

}  // namespace mwhist::sources::xml
