#include "base/replace_file.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/error.h"
#include "base/posix_io.h"
#include "base/runtime.h"

namespace mwhist {

void ReplaceFile(const std::filesystem::path& path,
                 const std::function<void(const std::filesystem::path&)>& write) {
  namespace fs = std::filesystem;
  const fs::path target = fs::weakly_canonical(fs::absolute(path));
  const fs::file_status before = fs::status(target);
  if (fs::exists(before) && !fs::is_regular_file(before)) {
    throw UsageError("{} is not a plain file, so it cannot be replaced", path.string());
  }
  if (::access(target.parent_path().c_str(), W_OK) != 0) {
    throw SystemFailure(LastSystemError(), "cannot write {}", path.string());
  }
  const fs::path part = target.parent_path() / (".mwhist-" + Runtime().NewUuid());
  std::error_code error;
  try {
    write(part);
    const int descriptor = ::open(part.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || ::fsync(descriptor) != 0) error = LastSystemError();
    ::close(descriptor);
    if (!error && fs::exists(before)) fs::permissions(part, before.permissions(), error);
    if (!error) fs::rename(part, target, error);
    if (error) throw SystemFailure(error, "cannot write {}", path.string());
  } catch (...) {
    fs::remove(part, error);
    throw;
  }
}

}  // namespace mwhist
