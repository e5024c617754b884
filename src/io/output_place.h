#pragma once

#include <filesystem>
#include <functional>
#include <string>

#include "base/runtime.h"

namespace mwhist::io {

// Where a user wants a file: a local path, or an address on S3 or HDFS.
class OutputPlace {
 public:
  // Throws a usage error for a folder, and for a local file whose folder is missing.
  explicit OutputPlace(const std::string& path);

  // Has `write` make a new local file, and then puts that here. If anything fails or crashes, what
  // was here stays whole.
  void Replace(const std::function<void(const std::filesystem::path&)>& write,
               const Runtime& runtime) const;

 private:
  std::string path_;
};

}  // namespace mwhist::io
