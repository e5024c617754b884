#include "iceberg/table/snapshot_writer.h"

#include <algorithm>
#include <array>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "iceberg/spec/locations.h"
#include "iceberg/table/manifest_cache.h"
#include "iceberg/table/scan.h"

namespace mwhist::iceberg {
namespace {

// In the order of Operation.
constexpr std::array<std::string_view, 4> kOperationNames = {"append", "replace", "overwrite",
                                                             "delete"};
constexpr std::int64_t kDefaultTargetBytes = 8 << 20;
constexpr std::int64_t kDefaultMinCountToMerge = 32;
// Manifests under this share of the target size are merged. Larger ones cost more to write again
// than to keep.
constexpr std::int64_t kSmallManifestDivisor = 8;

struct Tally {
  std::int64_t data_files = 0;
  std::int64_t rows = 0;
  std::int64_t delete_files = 0;
  std::int64_t position_deletes = 0;
  std::int64_t equality_deletes = 0;
  std::int64_t bytes = 0;

  void Add(const DataFile& file) {
    bytes += file.bytes;
    if (file.content == Content::kData) {
      ++data_files;
      rows += file.rows;
    } else {
      ++delete_files;
      (file.content == Content::kPositionDeletes ? position_deletes : equality_deletes) +=
          file.rows;
    }
  }
};

// The part of the new snapshot that has one kind of content and one spec.
struct Group {
  std::vector<ManifestFile> untouched;
  std::vector<ManifestEntry> carried;  // Out of manifests that are written again.
  // Kept apart from older files, since young files are the likeliest to be replaced soon.
  std::vector<ManifestEntry> added;
};

class SnapshotWriter {
 public:
  SnapshotWriter(const Table& table, const TableMetadata& metadata, const SnapshotChange& change,
                 const Runtime& runtime, io::UncommittedFiles& written)
      : table_(table),
        metadata_(metadata),
        change_(change),
        runtime_(runtime),
        written_(written),
        file_prefix_(runtime.NewUuid()),
        target_bytes_(ManifestTargetBytes(metadata)) {}

  Snapshot Write(Timestamp time) && {
    snapshot_ = {
        .id = NewSnapshotId(),
        .parent_id = change_.parent,
        .sequence_number = metadata_.format_version > 1 ? metadata_.last_sequence_number + 1 : 0,
        .time = time,
        .schema_id = change_.schema_id.value_or(metadata_.current_schema_id)};
    for (const DataFilePtr& file : change_.added) Add(file);
    for (const DataFilePtr& file : change_.removed) was_live_[file->path] = false;
    if (change_.parent) {
      for (ManifestFile& manifest : table_.manifests().List(metadata_.snapshot(*change_.parent))) {
        if (manifest.MayHoldLiveFiles()) Inherit(std::move(manifest));
      }
    }
    for (const auto& [path, was_live] : was_live_) {
      if (!was_live) throw Failure("cannot remove {}: it is not a live file of the table", path);
    }

    for (auto& [key, group] : groups_) {
      MergeSmallManifests(group);
      WriteManifests(key, std::move(group.added));
      WriteManifests(key, std::move(group.carried));
      manifests_.insert(manifests_.end(), group.untouched.begin(), group.untouched.end());
    }
    Assert(change_.operation != Operation::kAppend || removed_.bytes == 0,
           "an append removes no file");
    snapshot_.manifest_list =
        WriteFile(fmt::format("snap-{}-1-{}.avro", snapshot_.id, file_prefix_),
                  EncodeManifestList(manifests_, snapshot_, metadata_.format_version));
    snapshot_.summary = Summary();
    return std::move(snapshot_);
  }

 private:
  // Whether it holds deletes, and the spec's id.
  using GroupKey = std::pair<bool, int>;

  SnapshotId NewSnapshotId() const {
    auto id = static_cast<SnapshotId>(runtime_.random() >> 2) + 1;
    while (metadata_.FindSnapshot(id) != nullptr) ++id;
    return id;
  }

  void Add(const DataFilePtr& file) {
    const bool deletes = file->content != Content::kData;
    if (deletes && metadata_.format_version == 1) {
      throw Failure("a table of Iceberg format 1 cannot have delete files");
    }
    Assert(file->partition.size() == metadata_.spec(file->spec_id).fields.size(),
           "a new file's partition fits its spec");
    Assert(file->rows >= 0 && file->sequence_number <= snapshot_.sequence_number,
           "a new file has a count of rows, and no sequence number after its snapshot's");
    if (!added_paths_.insert(file->path).second) throw Failure("cannot add {} twice", file->path);
    auto numbered = std::make_shared<DataFile>(*file);
    numbered->sequence_number = file->sequence_number.value_or(snapshot_.sequence_number);
    groups_[{deletes, file->spec_id}].added.push_back(
        {.status = EntryStatus::kAdded,
         .snapshot_id = snapshot_.id,
         .file_sequence_number = snapshot_.sequence_number,
         .file = std::move(numbered)});
    added_.Add(*file);
    total_.Add(*file);
  }

  bool Removes(const DataFile& file) const {
    if (was_live_.contains(file.path)) return true;
    const auto target = SoleTarget(file);
    return target && was_live_.contains(*target);
  }

  // Reads even untouched manifests, so that no wrong total of the parent's is passed on.
  void Inherit(ManifestFile manifest) {
    const ManifestEntries entries = table_.manifests().Entries(manifest, metadata_);
    bool touched = manifest.spec_id == change_.rewrite_manifests_of_spec;
    for (const ManifestEntry& entry : *entries) {
      if (!entry.live()) continue;
      const DataFile& file = *entry.file;
      if (Removes(file)) {
        touched = true;
        removed_.Add(file);
        if (const auto named = was_live_.find(file.path); named != was_live_.end()) {
          named->second = true;
        }
      } else if (added_paths_.contains(file.path)) {
        throw Failure("cannot add {}: the table has it already", file.path);
      } else {
        total_.Add(file);
      }
    }
    Group& group = groups_[{manifest.holds_deletes, manifest.spec_id}];
    if (touched) return Carry(*entries, group);
    // Format 1 lists need not have these, and ours always do.
    const bool counted =
        std::ranges::all_of(std::array{manifest.added, manifest.existing, manifest.deleted},
                            [](const FileCount& count) { return count.files && count.rows; });
    if (!counted || manifest.partitions.empty()) Summarize(*entries, metadata_, manifest);
    group.untouched.push_back(std::move(manifest));
  }

  void Carry(const std::vector<ManifestEntry>& entries, Group& group) const {
    for (ManifestEntry entry : entries) {
      if (!entry.live()) continue;
      entry.status = Removes(*entry.file) ? EntryStatus::kDeleted : EntryStatus::kExisting;
      if (!entry.live()) entry.snapshot_id = snapshot_.id;
      group.carried.push_back(std::move(entry));
    }
  }

  void MergeSmallManifests(Group& group) const {
    const auto small = [&](const ManifestFile& manifest) {
      return manifest.bytes < target_bytes_ / kSmallManifestDivisor;
    };
    const Properties& properties = metadata_.properties;
    if (!FlagProperty(properties, "commit.manifest-merge.enabled", true) ||
        std::ranges::count_if(group.untouched, small) <
            NumberProperty(properties, "commit.manifest.min-count-to-merge",
                           kDefaultMinCountToMerge)) {
      return;
    }
    for (const ManifestFile& manifest : group.untouched) {
      if (small(manifest)) Carry(*table_.manifests().Entries(manifest, metadata_), group);
    }
    std::erase_if(group.untouched, small);
  }

  void WriteManifests(GroupKey key, std::vector<ManifestEntry> entries) {
    std::ranges::stable_sort(entries, [](const ManifestEntry& left, const ManifestEntry& right) {
      return left.file->partition < right.file->partition;
    });
    for (std::span<const ManifestEntry> rest = entries; !rest.empty();) {
      ManifestFile manifest{.spec_id = key.second,
                            .holds_deletes = key.first,
                            .sequence_number = snapshot_.sequence_number,
                            .added_snapshot_id = snapshot_.id};
      const EncodedManifest encoded = EncodeManifest(rest, manifest, metadata_, target_bytes_);
      const auto held = rest.first(encoded.entries);
      rest = rest.subspan(encoded.entries);
      manifest.path =
          WriteFile(fmt::format("{}-m{}.avro", file_prefix_, manifests_.size()), encoded.bytes);
      manifest.bytes = std::ssize(encoded.bytes);
      Summarize(held, metadata_, manifest);
      table_.manifests().Remember(
          manifest.path, std::make_shared<std::vector<ManifestEntry>>(held.begin(), held.end()));
      manifests_.push_back(std::move(manifest));
    }
  }

  std::string WriteFile(std::string_view name, std::string_view bytes) {
    std::string path = fmt::format("{}/{}", MetadataFolder(metadata_), name);
    written_.Add(path);
    table_.storage().WriteAll(path, bytes);
    return path;
  }

  Properties Summary() const {
    Properties summary = change_.summary;
    summary["operation"] = kOperationNames.at(std::to_underlying(change_.operation));
    const std::initializer_list<std::pair<std::string, std::int64_t>> counts = {
        {"added-data-files", added_.data_files},
        {"added-records", added_.rows},
        {"added-delete-files", added_.delete_files},
        {"added-position-delete-files", added_.delete_files},
        {"added-position-deletes", added_.position_deletes},
        {"added-files-size", added_.bytes},
        {"deleted-data-files", removed_.data_files},
        {"deleted-records", removed_.rows},
        {"removed-delete-files", removed_.delete_files},
        {"removed-position-delete-files", removed_.delete_files},
        {"removed-position-deletes", removed_.position_deletes},
        {"removed-files-size", removed_.bytes},
        {"total-data-files", total_.data_files},
        {"total-records", total_.rows},
        {"total-delete-files", total_.delete_files},
        {"total-position-deletes", total_.position_deletes},
        {"total-equality-deletes", total_.equality_deletes},
        {"total-files-size", total_.bytes}};
    for (const auto& [key, count] : counts) {
      summary.erase(key);
      if (count != 0 || key.starts_with("total-")) summary[key] = std::to_string(count);
    }
    return summary;
  }

  const Table& table_;
  const TableMetadata& metadata_;
  const SnapshotChange& change_;
  const Runtime& runtime_;
  io::UncommittedFiles& written_;
  std::string file_prefix_;
  std::int64_t target_bytes_;

  Snapshot snapshot_;
  std::unordered_set<std::string_view> added_paths_;
  std::unordered_map<std::string_view, bool> was_live_;  // For each path to remove.
  std::map<GroupKey, Group> groups_;
  std::vector<ManifestFile> manifests_;
  Tally added_;
  Tally removed_;
  Tally total_;
};

}  // namespace

std::int64_t ManifestTargetBytes(const TableMetadata& metadata) {
  return std::max<std::int64_t>(
      1, NumberProperty(metadata.properties, "commit.manifest.target-size-bytes",
                        kDefaultTargetBytes));
}

Snapshot WriteSnapshot(const Table& table, const TableMetadata& metadata,
                       const SnapshotChange& change, Timestamp time, const Runtime& runtime,
                       io::UncommittedFiles& written) {
  return SnapshotWriter(table, metadata, change, runtime, written).Write(time);
}

}  // namespace mwhist::iceberg
