#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/time.h"

namespace mwhist::io {

struct StoredFile {
  std::string path;
  std::int64_t bytes = 0;
  Timestamp modified;
};

// Where a table's files live. Paths are spelled as table metadata spells them. Files are written
// once and never changed. Safe to use from several threads. Failures throw, or for an open
// file return a status, and always have a Cause.
class Storage {
 public:
  virtual ~Storage() = default;

  virtual std::shared_ptr<arrow::io::RandomAccessFile> Open(const std::string& path) = 0;
  // Makes missing folders. The file may be lost or torn in a crash until it is closed and synced.
  virtual std::shared_ptr<arrow::io::OutputStream> Create(const std::string& path) = 0;
  // Makes every file closed so far durable, and its name. Commits call it before they swap.
  virtual void Sync() = 0;
  // A file that is already gone is no failure.
  virtual void Delete(const std::string& path) = 0;
  // Visits the files below `folder`, at any depth.
  virtual void List(const std::string& folder,
                    const std::function<void(const StoredFile&)>& visit) = 0;

  std::string ReadAll(const std::string& path);
  void WriteAll(const std::string& path, std::string_view bytes);
};

// Local files, named by absolute path or `file:` URI.
std::shared_ptr<Storage> MakeLocalStorage();

// The path without its `file:` scheme. As in Hadoop, nothing is unescaped. Throws for other
// schemes.
std::string LocalPath(std::string_view path);

}  // namespace mwhist::io
