#include "sources/xml/content.h"

#include <archive.h>
#include <archive_entry.h>
#include <arrow/io/interfaces.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <bit>
#include <deque>
#include <exception>
#include <future>
#include <memory>
#include <utility>

#include "base/arrow_status.h"
#include "base/error.h"
#include "base/parallel.h"
#include "sources/baseline/bzip2_blocks.h"

namespace mwhist::sources::xml {
namespace {

constexpr std::size_t kChunkBytes = std::size_t{1} << 20;
constexpr std::size_t kStoredChunkBytes = std::size_t{128} << 10;

std::launch LaunchOf(const Runtime& runtime) {
  return runtime.threads > 1 ? std::launch::async : std::launch::deferred;
}

Error Damaged(std::string_view name, std::string_view cause) {
  return BadInput("{}: the file is truncated or corrupt ({}); fetch it again", name, cause);
}

class Unpacker {
 public:
  Unpacker(const io::InputFile& file, io::InputStream& stream, const Runtime& runtime)
      : file_(file), stream_(stream), runtime_(runtime) {}
  virtual ~Unpacker() = default;

  // Moves on to the next of the files that it holds, and gives its name.
  virtual std::optional<std::string> NextFile() {
    return std::exchange(is_started_, true) ? std::nullopt : std::optional(file_.name());
  }

  std::string Next() {
    ThrowIfStopRequested();
    std::string chunk = Unpack();
    const std::int64_t stored = stored_bytes_read();
    runtime_.reporter->Advance(stored - std::exchange(reported_, stored));
    unpacked_ += std::ssize(chunk);
    io::LimitExpansion(file_.name(), stored, unpacked_);
    return chunk;
  }

 protected:
  virtual std::string Unpack() {
    std::string chunk(kChunkBytes, '\0');
    chunk.resize(stream_.Read(chunk));
    return chunk;
  }
  virtual std::int64_t stored_bytes_read() const { return stream_.stored_bytes_read(); }

  const io::InputFile& file() const { return file_; }
  io::InputStream& stream() const { return stream_; }
  const Runtime& runtime() const { return runtime_; }

 private:
  const io::InputFile& file_;
  io::InputStream& stream_;
  const Runtime& runtime_;
  bool is_started_ = false;
  std::int64_t reported_ = 0;
  std::int64_t unpacked_ = 0;
};

// Unpacks a block on each thread.
class Bzip2Unpacker final : public Unpacker {
 public:
  using Unpacker::Unpacker;

 private:
  using Block = std::pair<Bzip2Piece, std::optional<std::string>>;

  std::string Unpack() override try {
    if (!splitter_) splitter_.emplace([&](auto into) { return stream().ReadStored(into); });
    std::string chunk;
    while (chunk.empty() && !(is_all_read_ && blocks_.empty())) {
      while (!is_all_read_ && std::ssize(blocks_) < runtime().threads) {
        Bzip2Piece next = splitter_->Next();
        is_all_read_ = next.last;
        blocks_.push_back(std::async(LaunchOf(runtime()), [piece = std::move(next)] {
          return Block(piece, UnpackBlock(piece));
        }));
      }
      Block block = blocks_.front().get();
      blocks_.pop_front();
      chunk = joiner_.Add(std::move(block.first), std::move(block.second));
    }
    return chunk;
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("{}: {}", file().name(), error.what()));
  }

  std::optional<Bzip2Splitter> splitter_;
  std::deque<std::future<Block>> blocks_;
  Bzip2Joiner joiner_;
  bool is_all_read_ = false;
};

// WikiTeam packs with a window of 2 GiB, which Arrow's codec refuses.
class ZstdUnpacker final : public Unpacker {
 public:
  ZstdUnpacker(const io::InputFile& file, io::InputStream& stream, const Runtime& runtime)
      : Unpacker(file, stream, runtime) {
    const int of_half_the_limit = std::bit_width<std::uint64_t>(runtime.memory_limit) - 2;
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax,
                           std::clamp(of_half_the_limit, 27, 31));
  }

 private:
  std::string Unpack() override {
    std::string chunk(kChunkBytes, '\0');
    ZSTD_outBuffer out{chunk.data(), chunk.size(), 0};
    while (out.pos == 0) {
      if (in_.pos == in_.size) in_ = {stored_.data(), stream().ReadStored(stored_), 0};
      if (in_.size == 0 && !is_in_frame_) break;
      const std::size_t left = ZSTD_decompressStream(context_.get(), &out, &in_);
      if (ZSTD_getErrorCode(left) == ZSTD_error_frameParameter_windowTooLarge) {
        throw BadInput("{}: unpacking it takes over half of --memory-limit; raise that to 4GB",
                       file().name());
      }
      if (ZSTD_isError(left) != 0) throw Damaged(file().name(), ZSTD_getErrorName(left));
      if (in_.size == 0 && out.pos == 0) throw Damaged(file().name(), "it ends early");
      is_in_frame_ = left != 0;
    }
    chunk.resize(out.pos);
    return chunk;
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::string stored_ = std::string(kStoredChunkBytes, '\0');
  ZSTD_inBuffer in_{};
  bool is_in_frame_ = false;
};

// xz and 7z.
class ArchiveUnpacker final : public Unpacker {
 public:
  ArchiveUnpacker(const io::InputFile& file, io::InputStream& stream, const Runtime& runtime)
      : Unpacker(file, stream, runtime) {
    if (stream.compression() == io::Compression::kXz) {
      archive_read_support_filter_xz(archive_.get());
      archive_read_support_format_raw(archive_.get());
    } else if (file.is_pipe) {
      throw BadInput("{}: a 7z archive cannot be read from a pipe; name the file", file.name());
    } else {
      at_random_ = io::OpenAtRandom(file);
      archive_read_support_format_7zip(archive_.get());
      archive_read_set_seek_callback(archive_.get(), Seek);
    }
    Require(archive_read_open(archive_.get(), this, nullptr, Read, nullptr) == ARCHIVE_OK);
  }

  std::optional<std::string> NextFile() override {
    archive_entry* entry = nullptr;
    // It warns of a name that is not ASCII.
    const int status = archive_read_next_header(archive_.get(), &entry);
    if (status == ARCHIVE_EOF) return std::nullopt;
    Require(status >= ARCHIVE_WARN);
    const char* name = archive_entry_pathname(entry);
    return at_random_ && name != nullptr ? fmt::format("{}/{}", file().name(), name)
                                         : file().name();
  }

 private:
  std::string Unpack() override {
    std::string chunk(kChunkBytes, '\0');
    const la_ssize_t size = archive_read_data(archive_.get(), chunk.data(), chunk.size());
    Require(size >= 0);
    chunk.resize(size);
    return chunk;
  }

  std::int64_t stored_bytes_read() const override { return bytes_read_; }

  void Require(bool is_sound) const {
    if (failure_) std::rethrow_exception(failure_);
    if (is_sound) return;
    const char* cause = archive_error_string(archive_.get());
    throw Damaged(file().name(), cause == nullptr ? "it ends early" : cause);
  }

  static la_ssize_t Read(archive* /*archive*/, void* data, const void** bytes) {
    auto& self = *static_cast<ArchiveUnpacker*>(data);
    std::string& into = self.stored_;
    *bytes = into.data();
    try {
      const std::int64_t size =
          self.at_random_
              ? Unwrap(self.at_random_->ReadAt(std::min(self.position_, self.file().size),
                                               std::ssize(into), into.data()),
                       self.file().name())
              : static_cast<std::int64_t>(self.stream().ReadStored(into));
      self.position_ += size;
      self.bytes_read_ += size;
      return size;
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  static la_int64_t Seek(archive* /*archive*/, void* data, la_int64_t offset, int whence) {
    auto& self = *static_cast<ArchiveUnpacker*>(data);
    if (whence == SEEK_CUR) offset += self.position_;
    if (whence == SEEK_END) offset += self.file().size;
    return self.position_ = offset;
  }

  std::shared_ptr<arrow::io::RandomAccessFile> at_random_;
  std::string stored_ = std::string(kStoredChunkBytes, '\0');
  std::int64_t position_ = 0;
  std::int64_t bytes_read_ = 0;
  std::exception_ptr failure_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(),
                                                                  archive_read_free};
};

std::unique_ptr<Unpacker> UnpackerOf(const io::InputFile& file, io::InputStream& stream,
                                     const Runtime& runtime) {
  switch (stream.compression()) {
    case io::Compression::kBzip2:
      return std::make_unique<Bzip2Unpacker>(file, stream, runtime);
    case io::Compression::kZstd:
      return std::make_unique<ZstdUnpacker>(file, stream, runtime);
    case io::Compression::kXz:
    case io::Compression::k7z:
      return std::make_unique<ArchiveUnpacker>(file, stream, runtime);
    default:
      return std::make_unique<Unpacker>(file, stream, runtime);
  }
}

}  // namespace

void ReadContent(const io::InputFile& file, const Runtime& runtime,
                 const std::function<bool(const std::string&, const NextChunk&)>& take) {
  io::InputStream stream(file, /*takes_archives=*/true);
  const std::unique_ptr<Unpacker> unpacker = UnpackerOf(file, stream, runtime);
  const auto start = [&] {
    return std::async(LaunchOf(runtime), [&] { return unpacker->Next(); });
  };
  while (const std::optional<std::string> name = unpacker->NextFile()) {
    std::future<std::string> ahead = start();
    const auto next = [&] {
      std::string chunk = ahead.valid() ? ahead.get() : "";
      if (!chunk.empty()) ahead = start();
      return chunk;
    };
    if (!take(*name, next)) return;
  }
}

}  // namespace mwhist::sources::xml
