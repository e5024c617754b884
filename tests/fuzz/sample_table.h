#pragma once

// A table with every kind of type, transform and metadata, and its files as our writers make them.

#include <memory>
#include <string>
#include <vector>

#include "iceberg/spec/manifest.h"
#include "iceberg/spec/metadata_json.h"

namespace mwhist::fuzz {

inline constexpr std::string_view kSampleMetadata = R"json({
"format-version":2,"table-uuid":"u","location":"/t","last-sequence-number":2,"last-updated-ms":9,
"last-column-id":14,"current-schema-id":0,"default-spec-id":0,"last-partition-id":1008,
"schemas":[{"type":"struct","schema-id":0,"fields":[
 {"id":1,"name":"t","required":true,"type":"timestamptz","doc":"d"},
 {"id":2,"name":"s","required":false,"type":"string"},
 {"id":3,"name":"n","required":false,"type":"long"},
 {"id":4,"name":"d","required":false,"type":"decimal(9, 2)"},
 {"id":5,"name":"f","required":false,"type":"double"},
 {"id":6,"name":"b","required":false,"type":"boolean"},
 {"id":7,"name":"x","required":false,"type":"fixed[2]"},
 {"id":8,"name":"l","required":false,
  "type":{"type":"list","element-id":9,"element":"uuid","element-required":false}},
 {"id":10,"name":"m","required":false,"type":{"type":"map","key-id":11,"key":"date","value-id":12,
  "value":{"type":"struct","fields":[{"id":13,"name":"i","required":true,"type":"int"}]},
  "value-required":true}},
 {"id":14,"name":"c","required":false,"type":"time"}]}],
"partition-specs":[{"spec-id":0,"fields":[
 {"source-id":1,"field-id":1000,"name":"t_month","transform":"month"},
 {"source-id":2,"field-id":1001,"name":"s_cut","transform":"truncate[2]"},
 {"source-id":3,"field-id":1002,"name":"n_bucket","transform":"bucket[8]"},
 {"source-id":4,"field-id":1003,"name":"d","transform":"identity"},
 {"source-id":5,"field-id":1004,"name":"f","transform":"identity"},
 {"source-id":6,"field-id":1005,"name":"b","transform":"identity"},
 {"source-id":7,"field-id":1006,"name":"x","transform":"identity"},
 {"source-id":1,"field-id":1007,"name":"t","transform":"identity"},
 {"source-id":14,"field-id":1008,"name":"c","transform":"identity"}]}],
"default-sort-order-id":1,"sort-orders":[{"order-id":1,"fields":[
 {"source-id":2,"transform":"identity","direction":"desc","null-order":"nulls-last"}]}],
"properties":{"k":"1"},"current-snapshot-id":2,"extra":[1],
"snapshots":[
 {"snapshot-id":1,"sequence-number":1,"timestamp-ms":5,"manifest-list":"/t/1","schema-id":0,
  "summary":{"operation":"append"}},
 {"snapshot-id":2,"parent-snapshot-id":1,"sequence-number":2,"timestamp-ms":7,
  "manifest-list":"/t/2","summary":{"operation":"overwrite"}}],
"refs":{"main":{"snapshot-id":2,"type":"branch","min-snapshots-to-keep":1},
 "v":{"snapshot-id":1,"type":"tag","max-ref-age-ms":5}},
"snapshot-log":[{"timestamp-ms":5,"snapshot-id":1},{"timestamp-ms":7,"snapshot-id":2}],
"metadata-log":[{"timestamp-ms":5,"metadata-file":"/t/0"}],
"statistics":[{"snapshot-id":1,"statistics-path":"/t/s"}]})json";

struct SampleTable {
  SampleTable() {
    auto file = std::make_shared<iceberg::DataFile>();
    *file = {
        .path = "/t/a.parquet",
        .partition = {std::int64_t{674}, std::string("ab"), std::int64_t{3}, iceberg::Int128{125},
                      0.5, true, std::string("xy"), std::int64_t{1}, std::int64_t{2}},
        .rows = 5,
        .bytes = 900,
        .metrics = {{2, 40, 5, 1, 0, "a", "b"}, {3, 40, 5, 5}},
        .split_offsets = {4},
        .sort_order_id = 1,
        .sequence_number = 1};
    const std::vector<iceberg::ManifestEntry> entries = {{.snapshot_id = 1, .file = file}};
    manifest_bytes = EncodeManifest(entries, manifest, metadata, 1 << 20).bytes;
    iceberg::ManifestFile listed = manifest;
    Summarize(entries, metadata, listed);
    list_bytes = iceberg::EncodeManifestList({&listed, 1}, metadata.snapshot(1), 2);
  }

  iceberg::TableMetadata metadata = iceberg::ParseTableMetadata(kSampleMetadata);
  iceberg::ManifestFile manifest = {
      .path = "/t/m.avro", .sequence_number = 1, .added_snapshot_id = 1};
  std::string manifest_bytes;
  std::string list_bytes;
};

}  // namespace mwhist::fuzz
