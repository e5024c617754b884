#include "iceberg/catalog/file_lock.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "base/error.h"
#include "base/parallel.h"
#include "base/posix_io.h"
#include "io/identity.h"

namespace mwhist::iceberg {
namespace {

constexpr std::chrono::milliseconds kPollInterval{25};
constexpr std::size_t kMaxNoteBytes = 512;

// The file is never deleted: a waiter that had opened it would then lock a file that nobody shares.
class FileLock final : public WriterSlot {
 public:
  explicit FileLock(const std::filesystem::path& path)
      : path_(path), descriptor_(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666)) {
    if (descriptor_ < 0) throw Failure("cannot open {}: {}", path_, LastSystemError().message());
  }
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock() override { ::close(descriptor_); }

  bool TryLock() {
    if (::flock(descriptor_, LOCK_EX | LOCK_NB) == 0) return true;
    if (errno == EWOULDBLOCK || errno == EINTR) return false;
    throw Failure("cannot lock {}: {}", path_, LastSystemError().message());
  }

  // The note only informs waiters, so a full disk must not keep maintenance from freeing space.
  void LeaveNote(std::string_view purpose) const {
    const auto now = std::chrono::floor<std::chrono::seconds>(SystemTime());
    std::ignore = WriteAt(descriptor_, 0,
                          fmt::format("{}, process {} on {}, since {}\n", purpose, ::getpid(),
                                      io::HostName(), FormatTimestamp(now)));
  }

  std::string ReadNote() const {
    std::string note(kMaxNoteBytes, '\0');
    note.resize(std::max<ssize_t>(0, ::pread(descriptor_, note.data(), note.size(), 0)));
    return note.empty() ? "just starting" : note.substr(0, note.find('\n'));
  }

 private:
  std::string path_;
  int descriptor_;
};

}  // namespace

std::unique_ptr<WriterSlot> TakeFileLock(const std::filesystem::path& folder, const TableName& name,
                                         std::string_view purpose,
                                         std::chrono::milliseconds patience) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) throw Failure("cannot create {}: {}", folder.string(), error.message());
  auto lock = std::make_unique<FileLock>(folder / (name.ToString() + ".lock"));
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!lock->TryLock()) {
    if (std::chrono::steady_clock::now() >= deadline) {
      throw NotYet("the table {} has another writer ({}); try again when that has finished",
                   name.ToString(), lock->ReadNote());
    }
    ThrowIfStopRequested();
    std::this_thread::sleep_for(kPollInterval);
  }
  lock->LeaveNote(purpose);
  return lock;
}

}  // namespace mwhist::iceberg
