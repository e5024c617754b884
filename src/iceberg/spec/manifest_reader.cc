#include <algorithm>
#include <utility>

#include "base/error.h"
#include "iceberg/spec/avro.h"
#include "iceberg/spec/manifest.h"
#include "iceberg/spec/manifest_fields.h"

namespace mwhist::iceberg {
namespace {

using avro::Decoder;
using avro::Node;
using enum manifest_field::Id;

// Sums over millions of files must not overflow.
constexpr std::int64_t kMaxCount = std::int64_t{1} << 50;

std::int64_t ReadCount(Decoder& in, const Node& type) {
  const std::int64_t count = in.Long(type);
  if (count < 0 || count > kMaxCount) avro::ThrowDamaged("a count is out of range");
  return count;
}

template <typename Enum>
Enum ReadEnum(Decoder& in, const Node& type, Enum last) {
  const std::int64_t code = in.Long(type);
  if (code < 0 || code > static_cast<int>(last)) avro::ThrowDamaged("a status or kind is unknown");
  return static_cast<Enum>(code);
}

PartitionSummary ReadPartitionSummary(Decoder& in, const Node& record) {
  PartitionSummary summary;
  in.Fields(record, [&](int id, const Node& type) {
    // clang-format off
    switch (id) {
      case kContainsNull: summary.contains_null = in.Boolean(type); break;
      case kContainsNan: summary.contains_nan = in.Boolean(type); break;
      case kLowerBound: summary.lower = in.Bytes(type); break;
      case kUpperBound: summary.upper = in.Bytes(type); break;
      default: in.Skip(type);
    }
    // clang-format on
  });
  return summary;
}

ManifestFile ReadManifestFile(Decoder& in, const Node& record) {
  ManifestFile manifest;
  in.Fields(record, [&](int id, const Node& type) {
    // clang-format off
    switch (id) {
      case kManifestPath: manifest.path = in.Bytes(type); break;
      case kManifestLength: manifest.bytes = ReadCount(in, type); break;
      case kSpecId: manifest.spec_id = in.Int(type); break;
      case kManifestContent: manifest.holds_deletes = ReadEnum(in, type, true); break;
      case kSequenceNumber: manifest.sequence_number = in.Long(type); break;
      case kMinSequenceNumber: manifest.min_sequence_number = in.Long(type); break;
      case kAddedSnapshotId: manifest.added_snapshot_id = in.Long(type); break;
      case kAddedFiles: manifest.added.files = ReadCount(in, type); break;
      case kExistingFiles: manifest.existing.files = ReadCount(in, type); break;
      case kDeletedFiles: manifest.deleted.files = ReadCount(in, type); break;
      case kAddedRows: manifest.added.rows = ReadCount(in, type); break;
      case kExistingRows: manifest.existing.rows = ReadCount(in, type); break;
      case kDeletedRows: manifest.deleted.rows = ReadCount(in, type); break;
      case kPartitions:
        in.Items(type, [&](const Node& item) {
          manifest.partitions.push_back(ReadPartitionSummary(in, item));
        });
        break;
      default: in.Skip(type);
    }
    // clang-format on
  });
  if (manifest.path.empty()) avro::ThrowDamaged("a manifest has no path");
  return manifest;
}

Value ReadValue(Decoder& in, const Node& node, const Type& type) {
  switch (type.id) {
    case TypeId::kBoolean:
      return in.Boolean(node);
    case TypeId::kFloat:
    case TypeId::kDouble:
      return in.Double(node);
    case TypeId::kDecimal:
    case TypeId::kString:
    case TypeId::kUuid:
    case TypeId::kFixed:
    case TypeId::kBinary:
      return DecodeValue(type, in.Bytes(node));
    case TypeId::kInt:
    case TypeId::kDate:
      return std::int64_t{in.Int(node)};
    default:
      return in.Long(node);
  }
}

class EntryReader {
 public:
  EntryReader(const ManifestFile& manifest, const TableMetadata& table)
      : manifest_(manifest),
        spec_(table.spec(manifest.spec_id)),
        partition_types_(table.PartitionTypes(spec_)) {}

  ManifestEntry Read(Decoder& in, const Node& record) {
    ManifestEntry entry{.snapshot_id = manifest_.added_snapshot_id};
    auto file = std::make_shared<DataFile>();
    in.Fields(record, [&](int id, const Node& type) {
      // clang-format off
      switch (id) {
        case kStatus: entry.status = ReadEnum(in, type, EntryStatus::kDeleted); break;
        case kSnapshotId: entry.snapshot_id = in.Long(type); break;
        case kDataSequenceNumber: file->sequence_number = in.Long(type); break;
        case kFileSequenceNumber: entry.file_sequence_number = in.Long(type); break;
        case kDataFile: ReadFile(in, type, *file); break;
        default: in.Skip(type);
      }
      // clang-format on
    });
    // Only added entries inherit, except that all that format 1 wrote has the number 0.
    if (entry.status == EntryStatus::kAdded || manifest_.sequence_number == 0) {
      if (!file->sequence_number) file->sequence_number = manifest_.sequence_number;
      if (!entry.file_sequence_number) entry.file_sequence_number = manifest_.sequence_number;
    }
    if (file->path.empty() || file->partition.size() != spec_.fields.size() ||
        (file->content != Content::kData) != manifest_.holds_deletes ||
        (entry.live() && !file->sequence_number)) {
      avro::ThrowDamaged("an entry lacks its path, partition or sequence number, or is misfiled");
    }
    entry.file = std::move(file);
    return entry;
  }

 private:
  void ReadFile(Decoder& in, const Node& record, DataFile& file) {
    file.spec_id = spec_.id;
    in.Fields(record, [&](int id, const Node& type) {
      // clang-format off
      switch (id) {
        case kFileContent: file.content = ReadEnum(in, type, Content::kEqualityDeletes); break;
        case kFilePath: file.path = in.Bytes(type); break;
        case kFileFormat: file.format = in.Bytes(type); break;
        case kPartition: file.partition = ReadPartition(in, type); break;
        case kRecordCount: file.rows = ReadCount(in, type); break;
        case kFileSize: file.bytes = ReadCount(in, type); break;
        case kColumnSizes: ReadMetrics(in, type, &ColumnMetrics::bytes); break;
        case kValueCounts: ReadMetrics(in, type, &ColumnMetrics::values); break;
        case kNullCounts: ReadMetrics(in, type, &ColumnMetrics::nulls); break;
        case kNanCounts: ReadMetrics(in, type, &ColumnMetrics::nans); break;
        case kLowerBounds: ReadMetrics(in, type, &ColumnMetrics::lower); break;
        case kUpperBounds: ReadMetrics(in, type, &ColumnMetrics::upper); break;
        case kSortOrderId: file.sort_order_id = in.Int(type); break;
        case kReferencedDataFile: file.referenced_data_file = in.Bytes(type); break;
        case kSplitOffsets:
          in.Items(type, [&](const Node& item) { file.split_offsets.push_back(in.Long(item)); });
          break;
        case kKeyMetadata:
          if (!in.Bytes(type).empty()) throw Unsupported("encrypted files are not supported");
          break;
        default: in.Skip(type);
      }
      // clang-format on
    });
    file.metrics.assign(std::move_iterator(metrics_.begin()), std::move_iterator(metrics_.end()));
    metrics_.clear();
    // Some writers have recorded another file's offsets.
    const auto& offsets = file.split_offsets;
    if (!offsets.empty() &&
        (!std::ranges::is_sorted(offsets) || offsets.front() < 0 || offsets.back() >= file.bytes)) {
      file.split_offsets.clear();
    }
  }

  Partition ReadPartition(Decoder& in, const Node& record) const {
    for (const PartitionField& field : spec_.fields) {
      if (!std::ranges::contains(record.children, field.field_id, &Node::field_id)) {
        avro::ThrowDamaged(fmt::format("the partition field `{}` is missing", field.name));
      }
    }
    Partition partition(spec_.fields.size());
    in.Fields(record, [&](int id, const Node& type) {
      const auto field = std::ranges::find(spec_.fields, id, &PartitionField::field_id);
      if (field == spec_.fields.end()) return in.Skip(type);
      const auto i = field - spec_.fields.begin();
      partition[i] = ReadValue(in, type, partition_types_[i]);
    });
    return partition;
  }

  // A map from field id to one metric: an array of records of a key and a value.
  template <typename Metric>
  void ReadMetrics(Decoder& in, const Node& map, std::optional<Metric> ColumnMetrics::* metric) {
    std::size_t next = 0;
    in.Items(map, [&](const Node& pair) {
      if (pair.kind != avro::Kind::kRecord || pair.children.size() != 2) {
        avro::ThrowDamaged("a map of metrics was expected");
      }
      const std::size_t column = Place(in.Int(pair.children[0]), next);
      next = column + 1;
      const Node* value = in.Present(pair.children[1]);
      if (value == nullptr) return;
      if constexpr (std::is_same_v<Metric, std::string>) {
        (metrics_[column].*metric).emplace(in.Bytes(*value));
      } else {
        metrics_[column].*metric = in.Long(*value);
      }
    });
  }

  // The column's index in `metrics_`. Maps mostly come in order, so it is mostly `guess`.
  std::size_t Place(int field_id, std::size_t guess) {
    if (guess < metrics_.size() && metrics_[guess].field_id == field_id) return guess;
    auto place = metrics_.end();
    if (!metrics_.empty() && metrics_.back().field_id >= field_id) {
      place = std::ranges::lower_bound(metrics_, field_id, {}, &ColumnMetrics::field_id);
    }
    if (place == metrics_.end() || place->field_id != field_id) {
      place = metrics_.emplace(place);
      place->field_id = field_id;
    }
    return place - metrics_.begin();
  }

  const ManifestFile& manifest_;
  const PartitionSpec& spec_;
  std::vector<Type> partition_types_;
  std::vector<ColumnMetrics> metrics_;  // Of the file being read.
};

}  // namespace

std::vector<ManifestFile> ParseManifestList(std::string_view bytes) {
  std::vector<ManifestFile> manifests;
  avro::FileReader(bytes).ForEachRecord(
      [&](Decoder& in, const Node& record) { manifests.push_back(ReadManifestFile(in, record)); });
  return manifests;
}

std::vector<ManifestEntry> ParseManifest(std::string_view bytes, const ManifestFile& manifest,
                                         const TableMetadata& table) {
  std::vector<ManifestEntry> entries;
  EntryReader reader(manifest, table);
  avro::FileReader(bytes).ForEachRecord(
      [&](Decoder& in, const Node& record) { entries.push_back(reader.Read(in, record)); });
  // An Avro file that is cut between two blocks looks whole.
  const std::int64_t listed =
      manifest.added.files.value_or(0) + manifest.existing.files.value_or(0);
  if (const auto found = std::ranges::count_if(entries, &ManifestEntry::live); found < listed) {
    throw Corrupt("it has {} live entries of the {} that its list counts", found, listed);
  }
  return entries;
}

ManifestFile DescribeUnlistedManifest(std::string_view bytes) {
  const avro::FileReader file(bytes);
  return {.bytes = std::ssize(bytes),
          .spec_id = static_cast<int>(NumberProperty(file.header(), "partition-spec-id", 0))};
}

}  // namespace mwhist::iceberg
