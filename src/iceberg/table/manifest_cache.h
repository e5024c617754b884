#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "iceberg/spec/manifest.h"
#include "io/storage.h"

namespace mwhist::iceberg {

using ManifestEntries = std::shared_ptr<const std::vector<ManifestEntry>>;

// Reads a table's manifests, and keeps the most recently used in a bounded amount of memory. Safe
// to use from several threads. Errors name the file.
class ManifestCache {
 public:
  explicit ManifestCache(std::shared_ptr<io::Storage> storage) : storage_(std::move(storage)) {}

  std::vector<ManifestFile> List(const Snapshot& snapshot);
  ManifestEntries Entries(const ManifestFile& manifest, const TableMetadata& table);
  // From the file itself, whatever is kept.
  std::vector<ManifestEntry> Read(const ManifestFile& manifest, const TableMetadata& table) const;

  // Saves reading back a manifest that has just been written.
  void Remember(const std::string& path, ManifestEntries entries);
  // For one that has been deleted.
  void Forget(const std::string& path);

 private:
  struct Item {
    std::string path;
    ManifestEntries entries;
    std::size_t bytes = 0;
  };

  std::shared_ptr<io::Storage> storage_;
  std::mutex mutex_;
  std::list<Item> items_;  // The most recently used first.
  std::unordered_map<std::string, std::list<Item>::iterator> by_path_;
  std::size_t bytes_ = 0;
};

}  // namespace mwhist::iceberg
