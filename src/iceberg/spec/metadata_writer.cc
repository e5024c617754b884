#include "base/error.h"
#include "iceberg/spec/json.h"
#include "iceberg/spec/metadata_json.h"

namespace mwhist::iceberg {
namespace {

std::int64_t Millis(Timestamp time) { return ToMicros(time) / 1000; }

// The known keys, and those that were read with them.
Json With(const UnknownKeys& unknown, Json known = Json::object()) {
  if (!unknown.json.empty()) known.update(ParseJson(unknown.json));
  return known;
}

template <typename Item, typename Write>
Json List(const std::vector<Item>& items, Write write) {
  Json list = Json::array();
  for (const Item& item : items) list.push_back(write(item));
  return list;
}

template <typename T>
void SetIfPresent(Json& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

Json WriteType(const Type& type);

Json WriteField(const Field& field) {
  Json json = With(field.unknown);
  json["id"] = field.id;
  json["name"] = field.name;
  json["required"] = field.required;
  json["type"] = WriteType(field.type);
  if (!field.doc.empty()) json["doc"] = field.doc;
  if (!field.initial_default.empty()) json["initial-default"] = ParseJson(field.initial_default);
  if (!field.write_default.empty()) json["write-default"] = ParseJson(field.write_default);
  return json;
}

Json WriteType(const Type& type) {
  if (!type.nested()) return ToString(type);
  Json json = With(type.unknown);
  const auto add_child = [&](const std::string& name, const Field& child) {
    json[name + "-id"] = child.id;
    json[name] = WriteType(child.type);
    if (name != "key") json[name + "-required"] = child.required;
  };
  if (type.id == TypeId::kStruct) {
    json["type"] = "struct";
    json["fields"] = List(type.children, WriteField);
  } else if (type.id == TypeId::kList) {
    json["type"] = "list";
    add_child("element", type.children.at(0));
  } else {
    json["type"] = "map";
    add_child("key", type.children.at(0));
    add_child("value", type.children.at(1));
  }
  return json;
}

Json WriteSchema(const Schema& schema) {
  Json json = With(schema.unknown);
  json["type"] = "struct";
  json["schema-id"] = schema.id;
  json["fields"] = List(schema.fields, WriteField);
  if (!schema.identifier_field_ids.empty()) {
    json["identifier-field-ids"] = schema.identifier_field_ids;
  }
  return json;
}

Json WritePartitionField(const PartitionField& field) {
  return With(field.unknown, {{"name", field.name},
                              {"transform", field.transform.ToString()},
                              {"source-id", field.source_id},
                              {"field-id", field.field_id}});
}

Json WriteSpec(const PartitionSpec& spec) {
  return With(spec.unknown,
              {{"spec-id", spec.id}, {"fields", List(spec.fields, WritePartitionField)}});
}

Json WriteSortField(const SortField& field) {
  return With(field.unknown, {{"transform", field.transform.ToString()},
                              {"source-id", field.source_id},
                              {"direction", field.descending ? "desc" : "asc"},
                              {"null-order", field.nulls_first ? "nulls-first" : "nulls-last"}});
}

Json WriteSortOrder(const SortOrder& order) {
  return With(order.unknown,
              {{"order-id", order.id}, {"fields", List(order.fields, WriteSortField)}});
}

Json WriteSnapshot(const Snapshot& snapshot, int format_version) {
  Json json = With(snapshot.unknown);
  json["snapshot-id"] = snapshot.id;
  SetIfPresent(json, "parent-snapshot-id", snapshot.parent_id);
  if (format_version > 1) json["sequence-number"] = snapshot.sequence_number;
  json["timestamp-ms"] = Millis(snapshot.time);
  if (snapshot.manifest_list.empty()) {
    json["manifests"] = snapshot.manifests;
  } else {
    json["manifest-list"] = snapshot.manifest_list;
  }
  if (!snapshot.summary.empty()) json["summary"] = snapshot.summary;
  SetIfPresent(json, "schema-id", snapshot.schema_id);
  return json;
}

Json WriteRef(const Ref& ref) {
  Json json = With(ref.unknown);
  json["snapshot-id"] = ref.snapshot_id;
  json["type"] = ref.is_tag ? "tag" : "branch";
  SetIfPresent(json, "min-snapshots-to-keep", ref.min_snapshots_to_keep);
  SetIfPresent(json, "max-snapshot-age-ms", ref.max_snapshot_age_ms);
  SetIfPresent(json, "max-ref-age-ms", ref.max_ref_age_ms);
  return json;
}

Json WriteStatisticsFile(const StatisticsFile& file) { return ParseJson(file.json); }

std::string Dump(const Json& json) {
  try {
    return json.dump();
  } catch (const Json::exception& error) {
    throw Failure("a table's names, paths and properties must be UTF-8: {}", error.what());
  }
}

}  // namespace

std::string ToJson(const TableMetadata& metadata) {
  Json json = With(metadata.unknown);
  json["format-version"] = metadata.format_version;
  if (!metadata.uuid.empty()) json["table-uuid"] = metadata.uuid;
  json["location"] = metadata.location;
  json["last-updated-ms"] = Millis(metadata.last_updated);
  json["last-column-id"] = metadata.last_column_id;
  if (metadata.format_version == 1) {
    json["schema"] = WriteSchema(metadata.schema());
    json["partition-spec"] = List(metadata.spec().fields, WritePartitionField);
  } else {
    json["last-sequence-number"] = metadata.last_sequence_number;
  }
  json["schemas"] = List(metadata.schemas, WriteSchema);
  json["current-schema-id"] = metadata.current_schema_id;
  json["partition-specs"] = List(metadata.specs, WriteSpec);
  json["default-spec-id"] = metadata.default_spec_id;
  json["last-partition-id"] = metadata.last_partition_id;
  json["sort-orders"] = List(metadata.sort_orders, WriteSortOrder);
  json["default-sort-order-id"] = metadata.default_sort_order_id;
  // Java before 1.4 fails without these three, even when they are empty.
  json["properties"] = metadata.properties;
  json["current-snapshot-id"] = metadata.HeadId().value_or(-1);
  json["snapshots"] = List(metadata.snapshots, [&](const Snapshot& snapshot) {
    return WriteSnapshot(snapshot, metadata.format_version);
  });
  json["refs"] = Json::object();
  for (const auto& [name, ref] : metadata.refs) json["refs"][name] = WriteRef(ref);
  json["snapshot-log"] = List(metadata.snapshot_log, [](const SnapshotLogEntry& entry) {
    return With(entry.unknown,
                {{"timestamp-ms", Millis(entry.time)}, {"snapshot-id", entry.snapshot_id}});
  });
  json["metadata-log"] = List(metadata.metadata_log, [](const MetadataLogEntry& entry) {
    return With(entry.unknown,
                {{"timestamp-ms", Millis(entry.time)}, {"metadata-file", entry.path}});
  });
  json["statistics"] = List(metadata.statistics, WriteStatisticsFile);
  json["partition-statistics"] = List(metadata.partition_statistics, WriteStatisticsFile);
  return Dump(json);
}

std::string ToJson(const Schema& schema) { return Dump(WriteSchema(schema)); }

std::string FieldsToJson(const PartitionSpec& spec) {
  return Dump(List(spec.fields, WritePartitionField));
}

}  // namespace mwhist::iceberg
