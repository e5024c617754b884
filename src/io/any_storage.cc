#include "io/storage.h"

#include "io/files.h"
#include "io/uri.h"

namespace mwhist::io {
namespace {

class AnyStorage final : public Storage {
 public:
  std::shared_ptr<arrow::io::RandomAccessFile> Open(const std::string& path) override {
    return IsRemote(path) ? io::Open(path) : local_->Open(path);
  }

  std::shared_ptr<arrow::io::OutputStream> Create(const std::string& path) override {
    return IsRemote(path) ? io::Create(path) : local_->Create(path);
  }

  void Sync() override { local_->Sync(); }

  void Delete(const std::string& path) override {
    IsRemote(path) ? io::Delete(path) : local_->Delete(path);
  }

  void List(const std::string& folder,
            const std::function<void(const StoredFile&)>& visit) override {
    if (!IsRemote(folder)) return local_->List(folder, visit);
    for (const StoredFile& entry : io::List(folder, /*recursive=*/true)) {
      if (!entry.is_folder) visit(entry);
    }
  }

 private:
  std::shared_ptr<Storage> local_ = MakeLocalStorage();
};

}  // namespace

std::shared_ptr<Storage> MakeAnyStorage() { return std::make_shared<AnyStorage>(); }

}  // namespace mwhist::io
