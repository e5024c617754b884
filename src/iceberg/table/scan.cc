#include "iceberg/table/scan.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "base/parallel.h"
#include "iceberg/table/manifest_cache.h"

namespace mwhist::iceberg {
namespace {

// What a filter says about the partitions of one spec.
class PartitionFilter {
 public:
  PartitionFilter(const PartitionSpec& spec, const Filter& filter) {
    for (std::size_t field = 0; field < spec.fields.size(); ++field) {
      for (const Predicate& predicate : filter) {
        if (predicate.field_id != spec.fields[field].source_id) continue;
        if (auto projected = predicate.Project(spec.fields[field].transform)) {
          tests_.push_back({.field = field, .predicate = *std::move(projected)});
        }
      }
    }
  }

  bool MayMatch(const ManifestFile& manifest) const {
    return std::ranges::all_of(tests_, [&](const Test& test) {
      if (test.field >= manifest.partitions.size()) return true;
      const PartitionSummary& range = manifest.partitions[test.field];
      return !range.lower || !range.upper ||
             test.predicate.MayMatch(DecodeValue(test.predicate.type, *range.lower),
                                     DecodeValue(test.predicate.type, *range.upper));
    });
  }

  bool MayMatch(const Partition& partition) const {
    return std::ranges::all_of(tests_, [&](const Test& test) {
      const Value& value = partition[test.field];
      return !std::holds_alternative<std::monostate>(value) &&
             test.predicate.MayMatch(value, value);
    });
  }

 private:
  struct Test {
    std::size_t field = 0;
    Predicate predicate;
  };
  std::vector<Test> tests_;
};

LiveFiles FindFiles(const Table& table, std::optional<SnapshotId> snapshot, const Filter& filter,
                    int threads) {
  if (!snapshot) return {};
  const TableMetadata& metadata = table.metadata();
  std::map<int, PartitionFilter> by_spec;
  std::vector<ManifestFile> manifests = table.manifests().List(metadata.snapshot(*snapshot));
  std::erase_if(manifests, [&](const ManifestFile& manifest) {
    const auto partitions =
        by_spec.try_emplace(manifest.spec_id, metadata.spec(manifest.spec_id), filter).first;
    return !manifest.MayHoldLiveFiles() || !partitions->second.MayMatch(manifest);
  });

  std::vector<std::vector<DataFilePtr>> found(manifests.size());
  ParallelFor(threads, manifests.size(), [&](std::size_t i) {
    const PartitionFilter& partitions = by_spec.at(manifests[i].spec_id);
    const ManifestEntries entries = table.manifests().Entries(manifests[i], metadata);
    for (const ManifestEntry& entry : *entries) {
      const DataFile& file = *entry.file;
      if (!entry.live() || !partitions.MayMatch(file.partition)) continue;
      if (file.content == Content::kEqualityDeletes) {
        throw Unsupported(
            "the table {} has equality deletes, which are not supported; fold them in with the "
            "engine that wrote them, such as by Spark's rewrite_data_files",
            table.name().ToString());
      }
      if (file.content != Content::kData || MayMatch(file, filter)) found[i].push_back(entry.file);
    }
  });

  LiveFiles files;
  for (std::size_t i = 0; i < manifests.size(); ++i) {
    auto& into = manifests[i].holds_deletes ? files.deletes : files.data;
    into.insert(into.end(), found[i].begin(), found[i].end());
  }
  return files;
}

// Finds the position delete files that apply to a data file.
class DeleteIndex {
 public:
  explicit DeleteIndex(const std::vector<DataFilePtr>& deletes) {
    for (const DataFilePtr& file : deletes) {
      const auto target = SoleTarget(*file);
      (target ? by_target_[*target] : by_partition_[PartitionKey(*file)]).push_back(file);
    }
  }

  std::vector<DataFilePtr> For(const DataFile& data) const {
    std::vector<DataFilePtr> found;
    const auto collect = [&](const auto& index, const auto& key) {
      const auto candidates = index.find(key);
      if (candidates == index.end()) return;
      for (const DataFilePtr& deletes : candidates->second) {
        if (deletes->sequence_number >= data.sequence_number && InBounds(*deletes, data.path)) {
          found.push_back(deletes);
        }
      }
    };
    collect(by_target_, data.path);
    if (!by_partition_.empty()) collect(by_partition_, PartitionKey(data));
    return found;
  }

 private:
  static bool InBounds(const DataFile& deletes, const std::string& path) {
    const ColumnMetrics* paths = deletes.Metrics(kDeletePathFieldId);
    return paths == nullptr ||
           ((!paths->lower || *paths->lower <= path) && (!paths->upper || path <= *paths->upper));
  }

  std::unordered_map<std::string_view, std::vector<DataFilePtr>> by_target_;
  std::unordered_map<std::string, std::vector<DataFilePtr>> by_partition_;
};

std::vector<ScanTask> TasksOf(const LiveFiles& files) {
  const DeleteIndex deletes(files.deletes);
  std::vector<ScanTask> tasks;
  tasks.reserve(files.data.size());
  for (const DataFilePtr& file : files.data) tasks.push_back({file, deletes.For(*file)});
  return tasks;
}

}  // namespace

std::vector<ScanTask> Scan(const Table& table, std::optional<SnapshotId> snapshot,
                           const Filter& filter, int threads) {
  return TasksOf(FindFiles(table, snapshot, filter, threads));
}

LiveFiles ListLiveFiles(const Table& table, std::optional<SnapshotId> snapshot, int threads) {
  LiveFiles files = FindFiles(table, snapshot, {}, threads);
  files.tasks = TasksOf(files);
  std::unordered_set<DataFilePtr> applied;
  for (const ScanTask& task : files.tasks) applied.insert_range(task.deletes);
  files.dangling = files.deletes;
  std::erase_if(files.dangling, [&](const DataFilePtr& file) { return applied.contains(file); });
  return files;
}

std::optional<std::string_view> SoleTarget(const DataFile& deletes) {
  if (deletes.content != Content::kPositionDeletes) return std::nullopt;
  if (deletes.referenced_data_file) return *deletes.referenced_data_file;
  const ColumnMetrics* paths = deletes.Metrics(kDeletePathFieldId);
  if (paths == nullptr || !paths->lower || paths->lower != paths->upper) return std::nullopt;
  return *paths->lower;
}

std::string PartitionKey(const DataFile& file) {
  std::string key = std::to_string(file.spec_id);
  for (const Value& value : file.partition) {
    key += std::visit(
        [](const auto& held) -> std::string {
          using Held = std::decay_t<decltype(held)>;
          if constexpr (std::is_same_v<Held, std::monostate>) {
            return "/";
          } else if constexpr (std::is_same_v<Held, std::string>) {
            return fmt::format("/{}:{}", held.size(), held);
          } else {
            return fmt::format("/{}", held);
          }
        },
        value);
  }
  return key;
}

}  // namespace mwhist::iceberg
