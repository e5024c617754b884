#include "io/storage.h"

#include <arrow/io/interfaces.h>

#include "base/arrow_status.h"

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

}  // namespace mwhist::io
