#include "iceberg/actions/relocate_table.h"

#include <xxhash.h>

#include <arrow/io/interfaces.h>
#include <array>
#include <atomic>
#include <limits>
#include <ranges>
#include <set>
#include <utility>

#include "base/arrow_status.h"
#include "base/parallel.h"
#include "iceberg/parquet/position_deletes.h"
#include "iceberg/spec/json.h"
#include "iceberg/spec/locations.h"
#include "iceberg/spec/metadata_json.h"
#include "iceberg/table/manifest_cache.h"

namespace mwhist::iceberg {
namespace {

// Each would send new files to the old place.
constexpr std::array kPathProperties = {"write.data.path", "write.metadata.path",
                                        "write.object-storage.path", "write.folder-storage.path"};

std::vector<std::string> KeysOf(const auto& map) {
  return {std::from_range, map | std::views::keys};
}

void AddToCount(Properties& summary, const std::string& key, std::int64_t more) {
  if (more != 0 && summary.contains(key)) {
    summary[key] = std::to_string(NumberProperty(summary, key, 0) + more);
  }
}

}  // namespace

TableRelocation::TableRelocation(Table table, std::string location, io::Storage& storage,
                                 const Runtime& runtime)
    : table_(std::move(table)),
      old_location_(NormalizePath(WithoutTrailingSlashes(table_.metadata().location))),
      location_(std::move(location)),
      storage_(storage),
      runtime_(runtime) {
  const TableMetadata& metadata = table_.metadata();
  runtime.reporter->Stage("Reading manifests", 0);
  std::vector<const Snapshot*> snapshots;
  snapshots.reserve(metadata.snapshots.size());
  for (const Snapshot& snapshot : metadata.snapshots) snapshots.push_back(&snapshot);
  manifests_ = ManifestsOf(table_, snapshots, runtime.threads);
  ForEachLiveFile(table_, manifests_, runtime.threads, [&](const DataFile& file) {
    if (file.content == Content::kEqualityDeletes) {
      throw Unsupported("{} holds equality deletes, which are not supported", file.path);
    }
    if (file.content == Content::kData) {
      kept_bytes_.try_emplace(file.path, file.bytes);
    } else {
      deletes_.try_emplace(file.path, file);
    }
  });
  for (const auto* files : {&metadata.statistics, &metadata.partition_statistics}) {
    for (const StatisticsFile& file : *files) kept_bytes_.try_emplace(file.path);
  }
}

std::string TableRelocation::NameFor(std::string_view old_path) const {
  const std::string text = fmt::format("{}\n{}", NormalizePath(old_path), location_);
  const XXH128_hash_t hash = XXH3_128bits(text.data(), text.size());
  return fmt::format("{:08x}-{:04x}-{:04x}-{:04x}-{:012x}", hash.high64 >> 32,
                     (hash.high64 >> 16) & 0xffff, hash.high64 & 0xffff, hash.low64 >> 48,
                     hash.low64 & 0xffff'ffff'ffff);
}

std::string TableRelocation::KeptPath(const std::string& path) const {
  const std::string stored = NormalizePath(path);
  if (IsWithin(stored, old_location_)) return location_ + stored.substr(old_location_.size());
  // Left where it is, it would be shared with the original, and either table could delete it.
  return fmt::format("{}/data/{}-{}", location_, NameFor(path), FileName(path));
}

std::string TableRelocation::DeletesPath(const std::string& path) const {
  return fmt::format("{}/{}-deletes.parquet", FolderName(KeptPath(path)), NameFor(path));
}

std::string TableRelocation::AvroPath(const std::string& path) const {
  return fmt::format("{}/metadata/{}.avro", location_, NameFor(path));
}

std::string TableRelocation::ListPath(const Snapshot& snapshot) const {
  return fmt::format("{}/metadata/snap-{}-{}.avro", location_, snapshot.id,
                     NameFor(table_.metadata_path()));
}

std::string TableRelocation::MetadataPath() const {
  const std::string& old = table_.metadata_path();
  return fmt::format("{}/metadata/{:05}-{}.metadata.json", location_, VersionNumberOf(old) + 1,
                     NameFor(old));
}

std::string TableRelocation::FindOccupant() const {
  std::set<std::string> own = {MetadataPath()};
  for (const std::string& path : kept_bytes_ | std::views::keys) own.insert(KeptPath(path));
  for (const std::string& path : deletes_ | std::views::keys) own.insert(DeletesPath(path));
  for (const std::string& path : manifests_ | std::views::keys) own.insert(AvroPath(path));
  for (const Snapshot& snapshot : table_.metadata().snapshots) own.insert(ListPath(snapshot));
  std::string occupant;
  storage_.List(location_, [&](const io::StoredFile& file) {
    if (!own.contains(file.path) && !FileName(file.path).starts_with('.')) occupant = file.path;
  });
  return occupant;
}

void TableRelocation::Replace(const std::string& path, std::string_view bytes) const {
  storage_.Delete(path);
  storage_.WriteAll(path, bytes);
}

void TableRelocation::CopyKeptFiles() {
  std::atomic<std::int64_t> copied = 0;
  RunStage("Placing data files", KeysOf(kept_bytes_), runtime_, [&](const std::string& old) {
    const std::string source = table_.storage().Resolve(old);
    const std::string path = KeptPath(old);
    const auto input = table_.storage().Open(old);
    const std::int64_t bytes = Unwrap(input->GetSize(), source);
    if (kept_bytes_.at(old).value_or(bytes) != bytes) {
      throw Corrupt("{} has {} bytes, but the metadata says {}; copy it again", source, bytes,
                    *kept_bytes_.at(old));
    }
    if (IsOnePlace(source, path)) return;
    storage_.Delete(path);
    io::Copy(*input, source, *storage_.Create(path), path);
    ++copied;
  });
  files_copied_ = copied;
}

DataFile TableRelocation::RewriteDeletes(const DataFile& old) const {
  PositionsByFile positions;
  for (auto& [target, of_target] : ReadPositionDeletes(table_.storage(), old)) {
    positions[KeptPath(target)].append_range(of_target);
  }
  const std::string path = DeletesPath(old.path);
  storage_.Delete(path);
  return WritePositionDeletes(storage_, path, std::move(positions));
}

DataFilePtr TableRelocation::Relocated(const DataFile& old) const {
  auto file = std::make_shared<DataFile>(old);
  if (const auto found = new_deletes_.find(old.path); found != new_deletes_.end()) {
    *file = found->second;
    file->spec_id = old.spec_id;
    file->partition = old.partition;
    file->sequence_number = old.sequence_number;
  } else if (old.content == Content::kData) {
    file->path = KeptPath(old.path);
  } else {
    // Only the entry that records its removal is left of it.
    file->path = DeletesPath(old.path);
    file->metrics.clear();
    if (old.referenced_data_file) file->referenced_data_file = KeptPath(*old.referenced_data_file);
  }
  return file;
}

TableRelocation::NewManifest TableRelocation::RewriteManifest(const ManifestFile& old) const {
  const TableMetadata& metadata = table_.metadata();
  std::vector<ManifestEntry> entries = *table_.manifests().Entries(old, metadata);
  NewManifest manifest{old};
  for (ManifestEntry& entry : entries) {
    const DataFilePtr before = std::exchange(entry.file, Relocated(*entry.file));
    const std::int64_t growth = entry.file->bytes - before->bytes;
    (entry.live() ? manifest.growth.live : manifest.growth.removed) += growth;
    if (entry.status == EntryStatus::kAdded) manifest.growth.added += growth;
  }
  const std::string bytes =
      EncodeManifest(entries, old, metadata, std::numeric_limits<std::int64_t>::max()).bytes;
  manifest.file.path = AvroPath(old.path);
  manifest.file.bytes = std::ssize(bytes);
  Summarize(entries, metadata, manifest.file);
  Replace(manifest.file.path, bytes);
  return manifest;
}

void TableRelocation::RewriteList(Snapshot& snapshot) const {
  std::vector<ManifestFile> manifests = table_.manifests().List(snapshot);
  for (ManifestFile& manifest : manifests) {
    const auto& [file, growth] = new_manifests_.at(manifest.path);
    AddToCount(snapshot.summary, "total-files-size", growth.live);
    if (manifest.added_snapshot_id == snapshot.id) {
      AddToCount(snapshot.summary, "added-files-size", growth.added);
      AddToCount(snapshot.summary, "removed-files-size", growth.removed);
    }
    manifest = file;
  }
  snapshot.manifests.clear();
  snapshot.manifest_list = ListPath(snapshot);
  Replace(snapshot.manifest_list,
          EncodeManifestList(manifests, snapshot, table_.metadata().format_version));
}

TableVersion TableRelocation::Write() {
  CopyKeptFiles();
  // The keys come first, so that threads change only values.
  for (const std::string& path : deletes_ | std::views::keys) new_deletes_.try_emplace(path);
  RunStage("Rewriting delete files", KeysOf(deletes_), runtime_, [&](const std::string& path) {
    new_deletes_.at(path) = RewriteDeletes(deletes_.at(path));
  });
  for (const std::string& path : manifests_ | std::views::keys) new_manifests_.try_emplace(path);
  RunStage("Rewriting manifests", KeysOf(manifests_), runtime_, [&](const std::string& path) {
    new_manifests_.at(path) = RewriteManifest(manifests_.at(path));
  });

  TableMetadata next = table_.metadata();
  ParallelFor(runtime_.threads, next.snapshots.size(),
              [&](std::size_t i) { RewriteList(next.snapshots[i]); });
  next.location = location_;
  next.metadata_log.clear();
  for (const char* property : kPathProperties) next.properties.erase(property);
  for (auto* files : {&next.statistics, &next.partition_statistics}) {
    for (StatisticsFile& file : *files) {
      Json entry = ParseJson(file.json);
      entry["statistics-path"] = file.path = KeptPath(file.path);
      file.json = entry.dump();
    }
  }
  Replace(MetadataPath(), ToJson(next));
  return {MetadataPath(), std::make_shared<TableMetadata>(std::move(next))};
}

std::int64_t TableRelocation::files_rewritten() const {
  return std::ssize(deletes_) + std::ssize(manifests_) + std::ssize(table_.metadata().snapshots) +
         1;
}

std::vector<std::string> TableRelocation::SupersededFiles() const {
  const TableMetadata& metadata = table_.metadata();
  std::vector<std::string> paths = KeysOf(deletes_);
  paths.append_range(KeysOf(manifests_));
  for (const Snapshot& snapshot : metadata.snapshots) paths.push_back(snapshot.manifest_list);
  for (const MetadataLogEntry& entry : metadata.metadata_log) paths.push_back(entry.path);
  paths.push_back(table_.metadata_path());
  for (std::string& path : paths) path = table_.storage().Resolve(path);
  std::erase_if(paths, [&](const std::string& path) { return !IsWithin(path, location_); });
  return paths;
}

}  // namespace mwhist::iceberg
