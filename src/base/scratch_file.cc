#include "base/scratch_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>
#include <string>
#include <utility>

#include "base/error.h"
#include "base/posix_io.h"

namespace mwhist {
namespace {

void CheckSpill(std::error_code error, const std::filesystem::path& folder) {
  if (!error) return;
  throw Failure(Cause::kTransient,
                "cannot spill to {}: {}. Free some space there, or name another --scratch-dir.",
                folder.string(), error.message());
}

int OpenUnnamed(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  CheckSpill(error, folder);
  std::string name = folder / "mwhist-spill-XXXXXX";
  const int descriptor = ::mkostemp(name.data(), O_CLOEXEC);
  if (descriptor < 0) CheckSpill(LastSystemError(), folder);
  ::unlink(name.c_str());
  return descriptor;
}

}  // namespace

ScratchFile::ScratchFile(std::filesystem::path folder)
    : folder_(std::move(folder)), descriptor_(OpenUnnamed(folder_)) {}

ScratchFile::~ScratchFile() { ::close(descriptor_); }

std::int64_t ScratchFile::Append(std::string_view bytes) {
  const std::int64_t offset = size_.fetch_add(std::ssize(bytes));
  CheckSpill(WriteAt(descriptor_, offset, bytes), folder_);
  return offset;
}

void ScratchFile::Read(std::int64_t offset, std::span<char> into) const {
  CheckSpill(ReadAt(descriptor_, offset, into), folder_);
}

}  // namespace mwhist
