#include "iceberg/actions/verify/inventory.h"

#include <arrow/io/interfaces.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/arrow_status.h"
#include "base/parallel.h"
#include "iceberg/actions/verify.h"
#include "iceberg/spec/metadata_json.h"
#include "iceberg/table/manifest_cache.h"

namespace mwhist::iceberg {
namespace {

bool Agrees(const FileCount& listed, const FileCount& real) {
  return (!listed.files || listed.files == real.files) &&
         (!listed.rows || listed.rows == real.rows);
}

// Readers skip a manifest by its summary, so that may be wider than the truth but not narrower.
bool Covers(const PartitionSummary& listed, const Type& type, const Value& value) {
  if (std::holds_alternative<std::monostate>(value)) return listed.contains_null;
  if (const auto* number = std::get_if<double>(&value); number != nullptr && std::isnan(*number)) {
    return listed.contains_nan != false;
  }
  return listed.lower && listed.upper && DecodeValue(type, *listed.lower) <= value &&
         value <= DecodeValue(type, *listed.upper);
}

void CheckSummary(const ManifestFile& listed, std::span<const ManifestEntry> entries,
                  const TableMetadata& table, Findings& findings) {
  ManifestFile real = listed;
  Summarize(entries, table, real);
  if (!Agrees(listed.added, real.added) || !Agrees(listed.existing, real.existing) ||
      !Agrees(listed.deleted, real.deleted)) {
    findings.Add(damage::kWrongManifestSummary, listed.path,
                 "it has other numbers of files or rows than its manifest list says");
  }
  const std::vector<Type> types = table.PartitionTypes(table.spec(listed.spec_id));
  for (const ManifestEntry& entry : entries | std::views::filter(&ManifestEntry::live)) {
    for (const auto& [summary, type, value] :
         std::views::zip(listed.partitions, types, entry.file->partition)) {
      if (Covers(summary, type, value)) continue;
      findings.Add(damage::kWrongManifestSummary, listed.path,
                   "the partition of {} lies outside the range that the manifest list gives",
                   entry.file->path);
    }
  }
}

template <typename Map, typename Task>
void ParallelForEach(int threads, Map& map, Task task) {
  std::vector<typename Map::value_type*> items;
  items.reserve(map.size());
  for (auto& item : map) items.push_back(&item);
  ParallelFor(threads, items.size(),
              [&](std::size_t i) { task(items[i]->first, items[i]->second); });
}

}  // namespace

Inventory::Inventory(const Table& table, Findings& findings, const Runtime& runtime)
    : table_(&table), findings_(&findings) {
  const TableMetadata& metadata = table.metadata();
  runtime.reporter->Stage("Checking metadata", 0);
  ParallelFor(runtime.threads, metadata.metadata_log.size(), [&](std::size_t i) {
    const std::string& path = metadata.metadata_log[i].path;
    if (!CheckPresent(path, std::nullopt)) return;
    findings.Attempt(path, [&] { ParseTableMetadata(table.storage().ReadAll(path)); });
  });
  // Newest first: a manifest is compared with the first list that names it.
  for (const Snapshot& snapshot : std::views::reverse(metadata.snapshots)) {
    ThrowIfStopRequested();
    ReadList(snapshot);
  }
  ParallelForEach(runtime.threads, manifests_,
                  [&](const std::string&, Manifest& manifest) { ReadManifest(manifest); });
  for (const auto* files : {&metadata.statistics, &metadata.partition_statistics}) {
    for (const StatisticsFile& file : *files) file_bytes_.try_emplace(file.path);
  }
  ParallelForEach(runtime.threads, file_bytes_,
                  [&](const std::string& path, auto bytes) { CheckPresent(path, bytes); });
}

bool Inventory::CheckPresent(const std::string& path, std::optional<std::int64_t> bytes) {
  std::int64_t size = 0;
  if (!findings_->Attempt(path, [&] { size = Unwrap(table_->storage().Open(path)->GetSize()); })) {
    return false;
  }
  if (!bytes || size == *bytes) return true;
  findings_->Add(damage::kWrongSize, path, "it has {} bytes, but the metadata says {}", size,
                 *bytes);
  return false;
}

void Inventory::ReadList(const Snapshot& snapshot) {
  const bool has_list = !snapshot.manifest_list.empty();
  if (has_list && !CheckPresent(snapshot.manifest_list, std::nullopt)) return;
  const std::string& path =
      snapshot.manifests.empty() ? snapshot.manifest_list : snapshot.manifests[0];
  findings_->Attempt(path, [&] {
    std::vector<ManifestFile> listed = table_->manifests().List(snapshot);
    std::vector<const Manifest*>& list = lists_[snapshot.id];
    for (const ManifestFile& manifest : listed) {
      list.push_back(&manifests_.try_emplace(manifest.path, manifest).first->second);
    }
  });
}

// Not through the table's cache, which would hide damage done since it was filled.
void Inventory::ReadManifest(Manifest& manifest) {
  const ManifestFile& listed = manifest.listed;
  if (!CheckPresent(listed.path, listed.bytes)) return;
  std::vector<ManifestEntry> entries;
  manifest.read = findings_->Attempt(listed.path, [&] {
    entries = table_->manifests().Read(listed, table_->metadata());
    CheckSummary(listed, entries, table_->metadata(), *findings_);
  });
  const std::scoped_lock lock(mutex_);
  for (const ManifestEntry& entry : entries | std::views::filter(&ManifestEntry::live)) {
    const DataFile& file = *entry.file;
    const std::string& path = file_bytes_.try_emplace(file.path, file.bytes).first->first;
    manifest.live_files.push_back(&path);
    if (file.content == Content::kEqualityDeletes) manifest.equality_deletes = &path;
    const bool is_data = file.content == Content::kData;
    manifest.totals[is_data ? "total-data-files" : "total-delete-files"] += 1;
    manifest.totals[is_data ? "total-records" : "total-position-deletes"] += file.rows;
    manifest.totals["total-files-size"] += file.bytes;
  }
}

bool Inventory::CheckSnapshot(const Snapshot& snapshot) {
  const auto list = lists_.find(snapshot.id);
  if (list == lists_.end() || !std::ranges::all_of(list->second, &Manifest::read)) return false;
  Totals totals = {{"total-data-files", 0},
                   {"total-delete-files", 0},
                   {"total-records", 0},
                   {"total-position-deletes", 0},
                   {"total-files-size", 0}};
  std::set<const std::string*> seen;
  for (const Manifest* manifest : list->second) {
    if (manifest->equality_deletes != nullptr) {
      findings_->Add(damage::kEqualityDeletes, *manifest->equality_deletes,
                     "it holds equality deletes, which are not supported");
      return false;
    }
    for (const auto& [key, count] : manifest->totals) totals[key] += count;
    for (const std::string* path : manifest->live_files) {
      if (seen.insert(path).second) continue;
      findings_->Add(damage::kRepeatedFile, snapshot.manifest_list,
                     "its manifests list {} more than once", *path);
    }
  }
  for (const auto& [key, count] : totals) {
    const std::optional<std::string> stated = TextProperty(snapshot.summary, key);
    if (!stated || *stated == std::to_string(count)) continue;
    findings_->Add(damage::kWrongTotals, snapshot.manifest_list,
                   "the summary of snapshot {} says {} is {}, but its manifests add up to {}",
                   snapshot.id, key, *stated, count);
  }
  return true;
}

std::map<SnapshotId, std::set<std::string_view>> Inventory::Damage() const {
  const auto note = [&](const std::string& path, std::set<std::string_view>& into) {
    const auto found = findings_->by_file().find(path);
    if (found != findings_->by_file().end()) into.insert(found->first);
  };
  std::map<const Manifest*, std::set<std::string_view>> by_manifest;
  for (const auto& [path, manifest] : manifests_) {
    std::set<std::string_view>& damaged = by_manifest[&manifest];
    note(path, damaged);
    for (const std::string* file : manifest.live_files) note(*file, damaged);
  }
  std::map<SnapshotId, std::set<std::string_view>> by_snapshot;
  for (const Snapshot& snapshot : table_->metadata().snapshots) {
    std::set<std::string_view>& damaged = by_snapshot[snapshot.id];
    note(snapshot.manifest_list, damaged);
    for (const std::string& path : snapshot.manifests) note(path, damaged);
    const auto list = lists_.find(snapshot.id);
    if (list == lists_.end()) continue;
    for (const Manifest* manifest : list->second) damaged.insert_range(by_manifest[manifest]);
  }
  return by_snapshot;
}

}  // namespace mwhist::iceberg
