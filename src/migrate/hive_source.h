#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace mwhist::migrate {

struct SourceFile {
  std::string path;
  std::int64_t bytes = 0;
  std::int64_t modified = 0;  // Only ever compared for equality.
};

struct HivePartition {
  std::string name;                                // Such as `year=2020/month=5`.
  std::vector<std::optional<std::string>> values;  // One for each key, unescaped.
  std::vector<SourceFile> files;
};

struct HiveSource {
  std::string folder;             // Absolute.
  std::vector<std::string> keys;  // In lower case, outermost first.
  std::vector<HivePartition> partitions;
};

// Lists a local table of `key=value` folders, passing over empty files and those that Hive hides.
// Throws BadInput unless there are files, all under the same keys.
HiveSource ListHiveSource(const std::string& path);

}  // namespace mwhist::migrate
