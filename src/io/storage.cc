#include "io/storage.h"

#include <arrow/io/interfaces.h>
#include <algorithm>

#include "base/arrow_status.h"
#include "base/parallel.h"

namespace mwhist::io {

std::string Storage::ReadAll(const std::string& path) {
  const auto file = Open(path);
  const std::int64_t size = Unwrap(file->GetSize(), path);
  std::string bytes(size, '\0');
  bytes.resize(Unwrap(file->ReadAt(0, size, bytes.data()), path));
  return bytes;
}

void Storage::WriteAll(const std::string& path, std::string_view bytes) {
  const auto file = Create(path);
  Check(file->Write(bytes), path);
  Check(file->Close(), path);
}

void Storage::TryToDelete(const std::vector<std::string>& paths) noexcept {
  for (const std::string& path : paths) {
    try {
      Delete(path);
    } catch (...) {
      continue;
    }
  }
}

void Copy(arrow::io::RandomAccessFile& input, const std::string& input_name,
          arrow::io::OutputStream& output, const std::string& output_name) {
  constexpr std::int64_t kPieceBytes = 8 << 20;
  try {
    const std::int64_t size = Unwrap(input.GetSize(), input_name);
    for (std::int64_t at = 0; at < size; at += kPieceBytes) {
      ThrowIfStopRequested();
      const auto piece =
          input.ReadAt(at, std::min(kPieceBytes, size - at), /*allow_short_read=*/false);
      Check(output.Write(Unwrap(piece, input_name)), output_name);
    }
    Check(output.Close(), output_name);
  } catch (...) {
    // Left to its destructor, a stream to S3 would publish what it has so far.
    std::ignore = output.Abort();
    throw;
  }
}

UncommittedFiles::~UncommittedFiles() {
  if (!kept_) storage_.TryToDelete({paths_.begin(), paths_.end()});
}

void UncommittedFiles::Add(std::string path) {
  const std::scoped_lock lock(mutex_);
  paths_.insert(std::move(path));
}

void UncommittedFiles::Discard(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (paths_.erase(path) != 0) storage_.TryToDelete({path});
}

}  // namespace mwhist::io
