#include "iceberg/table/manifest_cache.h"

#include <utility>

#include "base/error.h"
#include "iceberg/spec/manifest_checksum.h"

namespace mwhist::iceberg {
namespace {

// Some 30,000 files of 48 columns.
constexpr std::size_t kCapacityBytes = std::size_t{256} << 20;

template <typename Parse>
auto ParseFile(io::Storage& storage, const std::string& path, Parse parse) {
  const std::string bytes = storage.ReadAll(path);
  try {
    VerifyChecksum(bytes);
    return parse(bytes);
  } catch (const Error& error) {
    throw error.Or(Cause::kCorrupt).Prefixed("cannot read " + path);
  }
}

}  // namespace

std::vector<ManifestFile> ManifestCache::List(const Snapshot& snapshot) {
  if (!snapshot.manifest_list.empty()) {
    return ParseFile(*storage_, snapshot.manifest_list, [&](std::string_view bytes) {
      std::vector<ManifestFile> manifests = ParseManifestList(bytes);
      // An Avro file that is cut after its header looks whole, and empty.
      if (manifests.empty() && NumberProperty(snapshot.summary, "total-data-files", 0) > 0) {
        throw Failure("it lists no manifests, but its snapshot has files");
      }
      return manifests;
    });
  }
  std::vector<ManifestFile> manifests;
  for (const std::string& path : snapshot.manifests) {
    manifests.push_back(ParseFile(*storage_, path, DescribeUnlistedManifest));
    manifests.back().path = path;
    manifests.back().added_snapshot_id = snapshot.id;
  }
  return manifests;
}

std::vector<ManifestEntry> ManifestCache::Read(const ManifestFile& manifest,
                                               const TableMetadata& table) const {
  return ParseFile(*storage_, manifest.path,
                   [&](std::string_view bytes) { return ParseManifest(bytes, manifest, table); });
}

ManifestEntries ManifestCache::Entries(const ManifestFile& manifest, const TableMetadata& table) {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = by_path_.find(manifest.path); found != by_path_.end()) {
      items_.splice(items_.begin(), items_, found->second);
      return found->second->entries;
    }
  }
  auto entries = std::make_shared<const std::vector<ManifestEntry>>(Read(manifest, table));
  Remember(manifest.path, entries);
  return entries;
}

void ManifestCache::Forget(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = by_path_.extract(path)) {
    bytes_ -= found.mapped()->bytes;
    items_.erase(found.mapped());
  }
}

void ManifestCache::Remember(const std::string& path, ManifestEntries entries) {
  std::size_t bytes = sizeof(Item) + (2 * path.size());
  for (const ManifestEntry& entry : *entries) {
    bytes += sizeof(ManifestEntry) + sizeof(DataFile) + (4 * entry.file->path.size()) +
             (entry.file->metrics.size() * sizeof(ColumnMetrics));
  }
  const std::scoped_lock lock(mutex_);
  if (by_path_.contains(path)) return;
  items_.push_front({.path = path, .entries = std::move(entries), .bytes = bytes});
  by_path_[path] = items_.begin();
  for (bytes_ += bytes; bytes_ > kCapacityBytes; items_.pop_back()) {
    bytes_ -= items_.back().bytes;
    by_path_.erase(items_.back().path);
  }
}

}  // namespace mwhist::iceberg
