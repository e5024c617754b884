#pragma once

// Lets many threads unpack one bzip2 file. Its blocks are independent, but start at any bit and
// have no index, so the file is cut wherever one of the format's two 48-bit marks appears. A mark
// may also appear by chance inside a block: both halves then fail to unpack, and are joined again.
// Errors are BadInput and do not name the file.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

namespace mwhist::sources {

// The bits from one mark up to the next, or to the file's end.
struct Bzip2Piece {
  std::string bytes;          // Every byte that holds one of them.
  std::size_t first_bit = 0;  // In `bytes`, from the top bit of the first.
  std::size_t end_bit = 0;
  bool last = false;
};

// Not thread-safe.
class Bzip2Splitter {
 public:
  // `read` puts the file's next bytes in its argument, and returns how many: 0 only at the end.
  using Reader = std::function<std::size_t(std::span<char>)>;
  explicit Bzip2Splitter(Reader read);

  // Not to be called after the last piece.
  Bzip2Piece Next();

 private:
  bool ReadMore();

  Reader read_;
  std::string buffer_;
  std::size_t start_bit_;
};

// A block's content. Nothing for any other piece.
std::optional<std::string> UnpackBlock(const Bzip2Piece& piece);

// Takes the pieces in the file's order, and checks that they make whole streams.
class Bzip2Joiner {
 public:
  // `content` is UnpackBlock(piece). Returns the content that the piece adds to the file's.
  std::string Add(Bzip2Piece piece, std::optional<std::string> content);

 private:
  bool EndsStream(const Bzip2Piece& piece) const;

  std::optional<Bzip2Piece> unfinished_;
  int cuts_in_unfinished_ = 0;
  std::uint32_t stream_checksum_ = 0;
};

}  // namespace mwhist::sources
