#pragma once

// Lets several parsers share one dump. Each reads its header, and then some of its pages or log
// entries. The text is cut after their end tags, for as long as nothing else could look like one.

#include <cstdint>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

#include "sources/xml/content.h"

namespace mwhist::sources::xml {

class SharedDocument {
 public:
  // `next` must outlive it.
  explicit SharedDocument(const NextChunk& next);

  // Gives `parse` the header and that thread's share, in pieces, each with the number of lines
  // that others have had since its last. One thread gets the end, as an empty piece. Once one
  // throws, the others get no more.
  void Share(const std::function<void(std::string_view piece, std::uint64_t skipped_lines)>& parse);

 private:
  struct Piece {
    std::string text;
    bool ends_at_cut = false;
  };

  Piece TakePiece();

  const NextChunk& next_;
  std::string header_;
  std::mutex mutex_;  // Held from one cut to the next.
  std::string unread_;
  std::uint64_t lines_ = 0;   // Given out since the header.
  std::string_view end_tag_;  // Empty once there can be no more cuts.
  bool is_over_ = false;
};

}  // namespace mwhist::sources::xml
