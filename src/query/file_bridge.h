#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "iceberg/spec/data_file.h"
#include "io/storage.h"

namespace parquet {
class FileMetaData;
}

namespace mwhist::query {

// Lets DuckDB read a table's files wherever they are, and keeps damaged pages from it, as it
// verifies none of Parquet's checksums.
//
// It opens a local file itself if little in it is left to verify: a small one is verified at once,
// and zstd verifies all of our own but their pages' headers. Any other is served to it on loopback,
// under an address that cannot be guessed, and each column chunk is verified when it is first asked
// for. So DuckDB needs no credentials and no driver of its own. Nothing listens until the first
// such file is offered.
class FileBridge {
 public:
  struct Offered {
    std::string path;  // For DuckDB, while the bridge lives.
    std::shared_ptr<parquet::FileMetaData> footer;
  };

  // `verifies_headers` leaves nothing to zstd, which slows a scan by up to a half.
  FileBridge(io::Storage& storage, bool verifies_headers);
  ~FileBridge();

  // Safe to call from several threads. Throws unless the file is whole Parquet, of as many rows as
  // its manifest says.
  Offered Offer(const iceberg::DataFile& file);

  // What DuckDB must run before it reads those paths, and whether that loads an extension.
  std::string Setup() const;
  bool is_serving() const { return server_ != nullptr; }
  // Throws why a file could not be served, if one could not.
  void RethrowFailure() const;

 private:
  class Server;

  io::Storage& storage_;
  bool verifies_headers_;
  std::atomic<bool> has_remote_files_ = false;
  std::once_flag started_;
  std::unique_ptr<Server> server_;
};

}  // namespace mwhist::query
