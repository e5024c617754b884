#include "io/output_place.h"

#include "base/error.h"
#include "base/replace_file.h"
#include "io/files.h"
#include "io/uri.h"

namespace mwhist::io {

OutputPlace::OutputPlace(const std::string& path)
    : path_(IsRemote(path) ? path : Absolute(LocalPath(path))) {
  if (IsRemote(path)) {
    if (Stat(path).value_or(StoredFile()).is_folder) throw UsageError("{} is a folder", path);
  } else if (const auto folder = std::filesystem::path(path_).parent_path();
             !is_directory(folder)) {
    throw UsageError("there is no folder {}", folder.string());
  }
}

void OutputPlace::Replace(const std::function<void(const std::filesystem::path&)>& write,
                          const Runtime& runtime) const {
  if (!IsRemote(path_)) return ReplaceFile(path_, write);
  create_directories(runtime.scratch_dir);
  const std::string part = absolute(runtime.scratch_dir) / ("mwhist-output-" + runtime.NewUuid());
  const std::shared_ptr<Storage> local = MakeLocalStorage();
  UncommittedFiles waiting(*local);
  waiting.Add(part);
  write(part);
  const auto whole = local->Open(part);
  // Open, it needs no name, and so a kill during the upload leaves nothing here.
  waiting.Discard(part);
  Upload(*whole, path_);
}

}  // namespace mwhist::io
