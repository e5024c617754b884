#include <arrow/io/file.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <set>
#include <utility>
#include <vector>

#include "base/arrow_status.h"
#include "base/parallel.h"
#include "base/posix_io.h"
#include "io/storage.h"

namespace mwhist::io {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kWriteBufferBytes = 256 << 10;
// These threads only wait, and file systems serve waiting syncs with one journal commit.
constexpr int kSyncThreads = 16;
constexpr std::size_t kSyncsPerThread = 8;

void SyncPath(const std::string& path) {
  const int descriptor = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0 && errno == ENOENT) return;
  const bool failed = descriptor < 0 || ::fsync(descriptor) != 0;
  const std::error_code error = LastSystemError();
  if (descriptor >= 0) ::close(descriptor);
  // Some network file systems cannot sync a folder, and say so with EINVAL.
  if (failed && error != std::errc::invalid_argument) {
    throw SystemFailure(error, "cannot sync {}", path);
  }
}

arrow::Status StatusOf(std::error_code error) {
  return ToStatus(Failure(CauseOf(error), "{}", error.message()));
}

class LocalOutput final : public arrow::io::OutputStream {
 public:
  LocalOutput(int descriptor, std::function<void()> on_close)
      : descriptor_(descriptor), on_close_(std::move(on_close)) {}
  ~LocalOutput() override {
    if (descriptor_ >= 0) ::close(descriptor_);
  }

  using OutputStream::Write;
  arrow::Status Write(const void* data, std::int64_t size) override {
    const std::string_view bytes(static_cast<const char*>(data), size);
    if (buffer_.size() + bytes.size() > kWriteBufferBytes) ARROW_RETURN_NOT_OK(Flush());
    if (bytes.size() > kWriteBufferBytes) return WriteThrough(bytes);
    buffer_ += bytes;
    return arrow::Status::OK();
  }

  arrow::Status Flush() override {
    ARROW_RETURN_NOT_OK(WriteThrough(buffer_));
    buffer_.clear();
    return arrow::Status::OK();
  }

  arrow::Status Close() override {
    if (closed()) return arrow::Status::OK();
    ARROW_RETURN_NOT_OK(Flush());
    // Starts the write to disk, so that the sync before a commit has little left to wait for.
    ::sync_file_range(descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
    if (::close(std::exchange(descriptor_, -1)) != 0) {
      return StatusOf(LastSystemError());
    }
    on_close_();
    return arrow::Status::OK();
  }

  arrow::Result<std::int64_t> Tell() const override { return written_ + std::ssize(buffer_); }
  bool closed() const override { return descriptor_ < 0; }

 private:
  arrow::Status WriteThrough(std::string_view bytes) {
    if (const std::error_code error = WriteAt(descriptor_, written_, bytes)) {
      return StatusOf(error);
    }
    written_ += std::ssize(bytes);
    return arrow::Status::OK();
  }

  int descriptor_;
  std::function<void()> on_close_;
  std::string buffer_;
  std::int64_t written_ = 0;
};

class LocalStorage final : public Storage, public std::enable_shared_from_this<LocalStorage> {
 public:
  std::shared_ptr<arrow::io::RandomAccessFile> Open(const std::string& path) override {
    auto file = arrow::io::ReadableFile::Open(LocalPath(path));
    if (const int number = arrow::internal::ErrnoFromStatus(file.status()); number != 0) {
      throw SystemFailure({number, std::generic_category()}, "cannot open {}", LocalPath(path));
    }
    return Unwrap(std::move(file));
  }

  std::shared_ptr<arrow::io::OutputStream> Create(const std::string& path) override {
    const fs::path file = LocalPath(path);
    MakeFolder(file.parent_path());
    const int descriptor = ::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) throw SystemFailure(LastSystemError(), "cannot create {}", path);
    return std::make_shared<LocalOutput>(descriptor, [self = shared_from_this(), file] {
      const std::scoped_lock lock(self->mutex_);
      self->unsynced_.insert({file, file.parent_path()});
    });
  }

  void Sync() override {
    // One at a time: a second caller must not return while its files are in the first one's hands.
    const std::scoped_lock syncing(sync_mutex_);
    // The kernel reports a lost write only once, so a second sync would seem to succeed.
    if (failure_) std::rethrow_exception(failure_);
    std::vector<std::string> paths;
    {
      const std::scoped_lock lock(mutex_);
      paths.assign(unsynced_.begin(), unsynced_.end());
      unsynced_.clear();
    }
    try {
      const auto threads =
          std::min<std::size_t>(kSyncThreads, 1 + (paths.size() / kSyncsPerThread));
      if (threads == 1) {
        // Unlike ParallelFor, this also serves the small commits that tidy up after Ctrl-C.
        std::ranges::for_each(paths, SyncPath);
      } else {
        ParallelFor(static_cast<int>(threads), paths.size(),
                    [&](std::size_t i) { SyncPath(paths[i]); });
      }
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInterrupted) failure_ = std::current_exception();
      const std::scoped_lock lock(mutex_);
      unsynced_.insert(paths.begin(), paths.end());
      throw;
    }
  }

  void Delete(const std::string& path) override {
    if (::unlink(LocalPath(path).c_str()) != 0 && errno != ENOENT) {
      throw SystemFailure(LastSystemError(), "cannot delete {}", path);
    }
  }

  void List(const std::string& folder,
            const std::function<void(const StoredFile&)>& visit) override {
    std::error_code error;
    for (fs::directory_iterator entry(LocalPath(folder), error), end; !error && entry != end;
         entry.increment(error)) {
      struct stat status{};
      if (::lstat(entry->path().c_str(), &status) != 0) continue;
      const std::string path =
          folder + (folder.ends_with('/') ? "" : "/") + entry->path().filename().string();
      if (S_ISDIR(status.st_mode)) List(path, visit);
      if (!S_ISREG(status.st_mode)) continue;
      visit({.path = path,
             .bytes = status.st_size,
             .modified = FromMicros((status.st_mtim.tv_sec * 1'000'000) +
                                    (status.st_mtim.tv_nsec / 1'000))});
    }
    if (error && error != std::errc::no_such_file_or_directory) {
      throw SystemFailure(error, "cannot list {}", folder);
    }
  }

 private:
  void MakeFolder(const fs::path& folder) {
    if (!folder.has_relative_path() || ::access(folder.c_str(), F_OK) == 0) return;
    MakeFolder(folder.parent_path());
    const std::scoped_lock lock(mutex_);
    if (::mkdir(folder.c_str(), 0777) != 0 && errno != EEXIST) {
      throw SystemFailure(LastSystemError(), "cannot create {}", folder.string());
    }
    unsynced_.insert(folder.parent_path());
  }

  std::mutex sync_mutex_;
  std::exception_ptr failure_;
  std::mutex mutex_;
  std::set<std::string> unsynced_;  // Files and folders.
};

}  // namespace

std::shared_ptr<Storage> MakeLocalStorage() { return std::make_shared<LocalStorage>(); }

std::string LocalPath(std::string_view path) {
  for (const std::string_view prefix : {"file://localhost/", "file:///", "file:/"}) {
    if (path.starts_with(prefix)) return std::string(path.substr(prefix.size() - 1));
  }
  const std::size_t slash = path.find('/');
  if (slash != std::string_view::npos && path.substr(0, slash).ends_with(':')) {
    throw Unsupported("{} must be a local path, not one with `{}//`", path, path.substr(0, slash));
  }
  return std::string(path);
}

}  // namespace mwhist::io
