// Cutting a bzip2 file into blocks and joining them must give what libbz2 reads from it in one go,
// and refuse what libbz2 refuses.
//
// Input: a byte for the size of reads, then a file. Hardly any mutation of a file passes its
// checksums, so all that does not start as one is packed first: see Packed.

#include <bzlib.h>

#include <algorithm>
#include <array>
#include <optional>
#include <ranges>
#include <string>

#include "fuzzer.h"
#include "sources/baseline/bzip2_blocks.h"

namespace mwhist::fuzz {
namespace {

constexpr std::string_view kMagic = "BZh";

// Runs `step` until it returns `done`, and appends the output. False if it fails or stalls.
template <typename Step>
bool Drain(bz_stream& stream, int done, std::string& output, Step step) {
  std::array<char, 1 << 14> buffer{};
  while (true) {
    stream.next_out = buffer.data();
    stream.avail_out = buffer.size();
    const int status = step();
    output.append(buffer.data(), stream.next_out);
    if (status == done) return true;
    if (status < 0 || stream.next_out == buffer.data()) return false;
  }
}

// A byte of 0xff ends a stream, and one of 0xfe a block.
std::string Packed(std::string text) {
  std::string file;
  for (const auto of_stream : std::views::split(text, '\xff')) {
    bz_stream stream{};
    BZ2_bzCompressInit(&stream, 1, 0, 0);
    for (const auto block : std::views::split(of_stream, '\xfe')) {
      stream.next_in = block.data();
      stream.avail_in = block.size();
      Require(Drain(stream, BZ_RUN_OK, file, [&] { return BZ2_bzCompress(&stream, BZ_FLUSH); }));
    }
    Require(Drain(stream, BZ_STREAM_END, file, [&] { return BZ2_bzCompress(&stream, BZ_FINISH); }));
    BZ2_bzCompressEnd(&stream);
  }
  return file;
}

std::optional<std::string> ReadByLibrary(std::string file) {
  std::string content;
  for (std::span<char> rest = file; !rest.empty();) {
    // The splitter ignores the digit for the size of blocks, on which no content depends.
    if (rest.size() > kMagic.size()) rest[kMagic.size()] = '9';
    bz_stream stream{.next_in = rest.data(), .avail_in = static_cast<unsigned>(rest.size())};
    BZ2_bzDecompressInit(&stream, 0, 0);
    const bool whole =
        Drain(stream, BZ_STREAM_END, content, [&] { return BZ2_bzDecompress(&stream); });
    rest = rest.last(stream.avail_in);
    BZ2_bzDecompressEnd(&stream);
    if (!whole) return std::nullopt;
  }
  return content;
}

std::string ReadByBlocks(std::string_view file, std::size_t read_bytes) {
  sources::Bzip2Splitter splitter([&](std::span<char> into) {
    const std::size_t size = file.copy(into.data(), std::min(into.size(), read_bytes));
    file.remove_prefix(size);
    return size;
  });
  sources::Bzip2Joiner joiner;
  std::string content;
  for (bool last = false; !last;) {
    const sources::Bzip2Piece piece = splitter.Next();
    last = piece.last;
    content += joiner.Add(piece, UnpackBlock(piece));
  }
  return content;
}

}  // namespace

void Try(std::string_view input) {
  // Each block costs megabytes of tables, and a few show all that many can.
  constexpr std::size_t kMostCuts = 5;
  if (input.size() < 2) return;
  const std::size_t read_bytes = 1 + static_cast<std::uint8_t>(input[0]);
  input.remove_prefix(1);
  const bool is_file = input.starts_with(kMagic);
  const auto cuts = std::ranges::count_if(input, [](std::uint8_t byte) { return byte >= 0xfe; });
  if (!is_file && std::cmp_greater(cuts, kMostCuts)) return;

  const std::string file = is_file ? std::string(input) : Packed(std::string(input));
  std::optional<std::string> content;
  Succeeds([&] { content = ReadByBlocks(file, read_bytes); });
  Require(content == ReadByLibrary(file) && (is_file || content));
}

}  // namespace mwhist::fuzz
