#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "base/error.h"
#include "iceberg/spec/avro.h"
#include "iceberg/spec/manifest.h"
#include "iceberg/spec/manifest_checksum.h"
#include "iceberg/spec/manifest_fields.h"
#include "iceberg/spec/metadata_json.h"

namespace mwhist::iceberg {
namespace {

using avro::Encoder;
using enum manifest_field::Id;

constexpr std::string_view kBoolean = R"("boolean")";
constexpr std::string_view kInt = R"("int")";
constexpr std::string_view kLong = R"("long")";
constexpr std::string_view kString = R"("string")";
constexpr std::string_view kBytes = R"("bytes")";
// Format 1 requires this field, and nothing reads it.
constexpr std::int64_t kUnusedBlockSize = 64 << 20;

// Builds a record's Avro schema. Old Java binds classes by record name, so the names are Java's.
class Record {
 public:
  explicit Record(std::string name) : name_(std::move(name)) {}

  Record& Required(int id, std::string_view name, std::string_view type) {
    fields_.push_back(fmt::format(R"({{"name":"{}","type":{},"field-id":{}}})", name, type, id));
    return *this;
  }
  Record& Optional(int id, std::string_view name, std::string_view type) {
    fields_.push_back(fmt::format(
        R"({{"name":"{}","type":["null",{}],"default":null,"field-id":{}}})", name, type, id));
    return *this;
  }
  std::string Json() const {
    return fmt::format(R"({{"type":"record","name":"{}","fields":[{}]}})", name_,
                       fmt::join(fields_, ","));
  }

 private:
  std::string name_;
  std::vector<std::string> fields_;
};

std::string ListOf(int element_id, std::string_view type) {
  return fmt::format(R"({{"type":"array","items":{},"element-id":{}}})", type, element_id);
}

// The value's id follows the key's.
std::string MapOf(int key_id, std::string_view type) {
  return fmt::format(R"({{"type":"array","logicalType":"map","items":{}}})",
                     Record(fmt::format("k{}_v{}", key_id, key_id + 1))
                         .Required(key_id, "key", kInt)
                         .Required(key_id + 1, "value", type)
                         .Json());
}

// The size of the Avro `fixed` that holds a decimal, a UUID or a fixed.
int FixedSize(const Type& type) {
  if (type.id == TypeId::kUuid) return 16;
  if (type.id == TypeId::kFixed) return type.width;
  return static_cast<int>(std::ceil(((type.width * std::log2(10.0)) + 1) / 8));
}

std::string AvroType(const Type& type, int field_id) {
  const auto fixed = [&](std::string_view attributes) {
    return fmt::format(R"({{"type":"fixed","name":"fixed_{}","size":{}{}}})", field_id,
                       FixedSize(type), attributes);
  };
  switch (type.id) {
    case TypeId::kDate:
      return R"({"type":"int","logicalType":"date"})";
    case TypeId::kTime:
      return R"({"type":"long","logicalType":"time-micros"})";
    case TypeId::kTimestamp:
    case TypeId::kTimestampTz:
      return fmt::format(R"({{"type":"long","logicalType":"timestamp-micros","adjust-to-utc":{}}})",
                         type.id == TypeId::kTimestampTz);
    case TypeId::kDecimal:
      return fixed(fmt::format(R"(,"logicalType":"decimal","precision":{},"scale":{})", type.width,
                               type.scale));
    case TypeId::kUuid:
      return fixed(R"(,"logicalType":"uuid")");
    case TypeId::kFixed:
      return fixed("");
    case TypeId::kBinary:
      return std::string(kBytes);
    default:
      return fmt::format(R"("{}")", ToString(type));
  }
}

// Avro's names have only letters, digits and underscores, and no digit first.
std::string AvroName(std::string_view name) {
  std::string safe = name.empty() || (name[0] >= '0' && name[0] <= '9') ? "_" : "";
  for (const unsigned char byte : name) {
    const bool letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
    if (letter || (byte >= '0' && byte <= '9') || byte == '_') {
      safe += static_cast<char>(byte);
    } else {
      safe += fmt::format("_x{:X}", byte);
    }
  }
  return safe;
}

std::string EntrySchema(bool v2, const PartitionSpec& spec, const std::vector<Type>& types) {
  Record partition("r102");
  for (std::size_t i = 0; i < types.size(); ++i) {
    const PartitionField& field = spec.fields[i];
    partition.Optional(field.field_id, AvroName(field.name), AvroType(types[i], field.field_id));
  }
  Record file("r2");
  if (v2) file.Required(kFileContent, "content", kInt);
  file.Required(kFilePath, "file_path", kString)
      .Required(kFileFormat, "file_format", kString)
      .Required(kPartition, "partition", partition.Json())
      .Required(kRecordCount, "record_count", kLong)
      .Required(kFileSize, "file_size_in_bytes", kLong);
  if (!v2) file.Required(kBlockSize, "block_size_in_bytes", kLong);
  file.Optional(kColumnSizes, "column_sizes", MapOf(117, kLong))
      .Optional(kValueCounts, "value_counts", MapOf(119, kLong))
      .Optional(kNullCounts, "null_value_counts", MapOf(121, kLong))
      .Optional(kNanCounts, "nan_value_counts", MapOf(138, kLong))
      .Optional(kLowerBounds, "lower_bounds", MapOf(126, kBytes))
      .Optional(kUpperBounds, "upper_bounds", MapOf(129, kBytes))
      .Optional(kKeyMetadata, "key_metadata", kBytes)
      .Optional(kSplitOffsets, "split_offsets", ListOf(133, kLong));
  if (v2) file.Optional(kEqualityIds, "equality_ids", ListOf(136, kInt));
  file.Optional(kSortOrderId, "sort_order_id", kInt);
  if (v2) file.Optional(kReferencedDataFile, "referenced_data_file", kString);

  Record entry("manifest_entry");
  entry.Required(kStatus, "status", kInt);
  if (v2) {
    entry.Optional(kSnapshotId, "snapshot_id", kLong)
        .Optional(kDataSequenceNumber, "sequence_number", kLong)
        .Optional(kFileSequenceNumber, "file_sequence_number", kLong);
  } else {
    entry.Required(kSnapshotId, "snapshot_id", kLong);
  }
  return entry.Required(kDataFile, "data_file", file.Json()).Json();
}

std::string ListSchema(bool v2) {
  Record summary("r508");
  summary.Required(kContainsNull, "contains_null", kBoolean)
      .Optional(kContainsNan, "contains_nan", kBoolean)
      .Optional(kLowerBound, "lower_bound", kBytes)
      .Optional(kUpperBound, "upper_bound", kBytes);
  Record manifest("manifest_file");
  manifest.Required(kManifestPath, "manifest_path", kString)
      .Required(kManifestLength, "manifest_length", kLong)
      .Required(kSpecId, "partition_spec_id", kInt);
  if (v2) {
    manifest.Required(kManifestContent, "content", kInt)
        .Required(kSequenceNumber, "sequence_number", kLong)
        .Required(kMinSequenceNumber, "min_sequence_number", kLong);
  }
  return manifest.Required(kAddedSnapshotId, "added_snapshot_id", kLong)
      .Required(kAddedFiles, "added_files_count", kInt)
      .Required(kExistingFiles, "existing_files_count", kInt)
      .Required(kDeletedFiles, "deleted_files_count", kInt)
      .Required(kAddedRows, "added_rows_count", kLong)
      .Required(kExistingRows, "existing_rows_count", kLong)
      .Required(kDeletedRows, "deleted_rows_count", kLong)
      .Optional(kPartitions, "partitions", ListOf(kPartitionSummary, summary.Json()))
      .Json();
}

void Write(Encoder& out, std::int64_t number) { out.Long(number); }
void Write(Encoder& out, std::string_view bytes) { out.Bytes(bytes); }

template <typename T>
void WriteOptional(Encoder& out, const std::optional<T>& value) {
  if (out.Present(value.has_value())) Write(out, *value);
}

void WritePartitionValue(Encoder& out, const Type& type, const Value& value) {
  if (!out.Present(!std::holds_alternative<std::monostate>(value))) return;
  std::string bytes = EncodeValue(type, value);
  switch (type.id) {
    case TypeId::kBoolean:
    case TypeId::kFloat:
    case TypeId::kDouble:
      return out.Raw(bytes);
    case TypeId::kString:
    case TypeId::kBinary:
      return out.Bytes(bytes);
    case TypeId::kDecimal:
    case TypeId::kUuid:
    case TypeId::kFixed:
      while (type.id == TypeId::kDecimal && std::ssize(bytes) < FixedSize(type)) {
        bytes.insert(bytes.begin(), std::get<Int128>(value) < 0 ? '\xff' : '\0');
      }
      if (std::ssize(bytes) != FixedSize(type)) {
        throw Failure("a partition value does not fit the type {}", ToString(type));
      }
      return out.Raw(bytes);
    default:
      return out.Long(std::get<std::int64_t>(value));
  }
}

template <typename Metric>
void WriteMetrics(Encoder& out, const DataFile& file,
                  std::optional<Metric> ColumnMetrics::* metric) {
  const auto count = std::ranges::count_if(
      file.metrics, [&](const ColumnMetrics& column) { return (column.*metric).has_value(); });
  if (!out.Present(count > 0)) return;
  out.Long(count);
  for (const ColumnMetrics& column : file.metrics) {
    if (!(column.*metric)) continue;
    out.Long(column.field_id);
    Write(out, *(column.*metric));
  }
  out.Long(0);
}

void WriteFile(Encoder& out, bool v2, const DataFile& file, const std::vector<Type>& types) {
  if (file.content == Content::kEqualityDeletes) {
    throw Unsupported("{} holds equality deletes, which are not supported", file.path);
  }
  if (v2) out.Long(std::to_underlying(file.content));
  out.Bytes(file.path);
  out.Bytes(file.format);
  for (std::size_t i = 0; i < types.size(); ++i) {
    WritePartitionValue(out, types[i], file.partition.at(i));
  }
  out.Long(file.rows);
  out.Long(file.bytes);
  if (!v2) out.Long(kUnusedBlockSize);
  for (const auto count : {&ColumnMetrics::bytes, &ColumnMetrics::values, &ColumnMetrics::nulls,
                           &ColumnMetrics::nans}) {
    WriteMetrics(out, file, count);
  }
  WriteMetrics(out, file, &ColumnMetrics::lower);
  WriteMetrics(out, file, &ColumnMetrics::upper);
  out.Present(false);  // key_metadata
  if (out.Present(!file.split_offsets.empty())) {
    out.Long(std::ssize(file.split_offsets));
    for (const std::int64_t offset : file.split_offsets) out.Long(offset);
    out.Long(0);
  }
  if (v2) out.Present(false);  // equality_ids
  WriteOptional(out, file.sort_order_id);
  if (v2) WriteOptional(out, file.referenced_data_file);
}

PartitionSummary SummarizeField(std::span<const ManifestEntry> entries, std::size_t field,
                                const Type& type) {
  PartitionSummary summary{.contains_nan = false};
  const Value* lower = nullptr;
  const Value* upper = nullptr;
  for (const ManifestEntry& entry : entries) {
    const Value& value = entry.file->partition.at(field);
    if (std::holds_alternative<std::monostate>(value)) {
      summary.contains_null = true;
    } else if (std::holds_alternative<double>(value) && std::isnan(std::get<double>(value))) {
      summary.contains_nan = true;
    } else {
      if (lower == nullptr || value < *lower) lower = &value;
      if (upper == nullptr || value > *upper) upper = &value;
    }
  }
  if (lower != nullptr) {
    // Java holds -0.0 to be less than 0.0.
    summary.lower = EncodeValue(type, *lower == Value(0.0) ? Value(-0.0) : *lower);
    summary.upper = EncodeValue(type, *upper == Value(0.0) ? Value(0.0) : *upper);
  }
  return summary;
}

}  // namespace

void Summarize(std::span<const ManifestEntry> entries, const TableMetadata& table,
               ManifestFile& manifest) {
  manifest.added = manifest.existing = manifest.deleted = {.files = 0, .rows = 0};
  manifest.min_sequence_number = manifest.sequence_number;
  for (const ManifestEntry& entry : entries) {
    FileCount* count = &manifest.deleted;
    if (entry.live()) {
      count = entry.status == EntryStatus::kAdded ? &manifest.added : &manifest.existing;
      manifest.min_sequence_number =
          std::min(manifest.min_sequence_number, entry.file->sequence_number.value());
    }
    *count->files += 1;
    *count->rows += entry.file->rows;
  }
  manifest.partitions.clear();
  for (const Type& type : table.PartitionTypes(table.spec(manifest.spec_id))) {
    manifest.partitions.push_back(SummarizeField(entries, manifest.partitions.size(), type));
  }
}

EncodedManifest EncodeManifest(std::span<const ManifestEntry> entries, const ManifestFile& manifest,
                               const TableMetadata& table, std::int64_t target_bytes) {
  const bool v2 = table.format_version > 1;
  const PartitionSpec& spec = table.spec(manifest.spec_id);
  const std::vector<Type> types = table.PartitionTypes(spec);
  // Java binds the spec to the header's schema, so that must still have the spec's columns.
  const auto fits = [&](const Schema& schema) {
    return std::ranges::all_of(spec.fields, [&](const PartitionField& field) {
      return schema.Find(field.source_id) != nullptr;
    });
  };
  const auto older = std::ranges::find_if(table.schemas.rbegin(), table.schemas.rend(), fits);
  const Schema& schema =
      fits(table.schema()) || older == table.schemas.rend() ? table.schema() : *older;
  avro::FileWriter writer(EntrySchema(v2, spec, types),
                          {{"schema", ToJson(schema)},
                           {"schema-id", std::to_string(schema.id)},
                           {"partition-spec", FieldsToJson(spec)},
                           {"partition-spec-id", std::to_string(spec.id)},
                           {"format-version", std::to_string(table.format_version)},
                           {"content", manifest.holds_deletes ? "deletes" : "data"}});
  std::size_t written = 0;
  while (written < entries.size() && (written == 0 || writer.size() < target_bytes)) {
    const ManifestEntry& entry = entries[written++];
    Assert(entry.file->spec_id == manifest.spec_id &&
               (entry.file->content != Content::kData) == manifest.holds_deletes,
           "a manifest's files are of its spec and its content");
    Encoder& out = writer.NewRecord();
    out.Long(std::to_underlying(entry.status));
    if (v2) out.Present(true);
    out.Long(entry.snapshot_id);
    if (v2) {
      for (const auto& number : {entry.file->sequence_number, entry.file_sequence_number}) {
        const bool inherited =
            entry.status == EntryStatus::kAdded && number == manifest.sequence_number;
        WriteOptional(out, inherited ? std::nullopt : number);
      }
    }
    WriteFile(out, v2, *entry.file, types);
  }
  return {.bytes = WithChecksum(std::move(writer).Finish()), .entries = written};
}

std::string EncodeManifestList(std::span<const ManifestFile> manifests, const Snapshot& snapshot,
                               int format_version) {
  const bool v2 = format_version > 1;
  avro::Header header = {
      {"snapshot-id", std::to_string(snapshot.id)},
      {"parent-snapshot-id", snapshot.parent_id ? std::to_string(*snapshot.parent_id) : "null"},
      {"format-version", std::to_string(format_version)}};
  if (v2) header["sequence-number"] = std::to_string(snapshot.sequence_number);
  avro::FileWriter writer(ListSchema(v2), std::move(header));
  for (const ManifestFile& manifest : manifests) {
    Encoder& out = writer.NewRecord();
    out.Bytes(manifest.path);
    out.Long(manifest.bytes);
    out.Long(manifest.spec_id);
    if (v2) {
      out.Long(manifest.holds_deletes ? 1 : 0);
      out.Long(manifest.sequence_number);
      out.Long(manifest.min_sequence_number);
    }
    out.Long(manifest.added_snapshot_id);
    for (const auto unit : {&FileCount::files, &FileCount::rows}) {
      for (const FileCount& count : {manifest.added, manifest.existing, manifest.deleted}) {
        out.Long((count.*unit).value());
      }
    }
    out.Present(true);
    if (!manifest.partitions.empty()) out.Long(std::ssize(manifest.partitions));
    for (const PartitionSummary& summary : manifest.partitions) {
      out.Boolean(summary.contains_null);
      if (out.Present(summary.contains_nan.has_value())) out.Boolean(*summary.contains_nan);
      WriteOptional(out, summary.lower);
      WriteOptional(out, summary.upper);
    }
    out.Long(0);
  }
  return WithChecksum(std::move(writer).Finish());
}

}  // namespace mwhist::iceberg
