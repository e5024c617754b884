// Accepted metadata must be fit to walk, and must survive being written and read again.

#include "fuzzer.h"
#include "iceberg/spec/metadata_json.h"

namespace mwhist::fuzz {

void Try(std::string_view input) {
  const iceberg::TableMetadata table = iceberg::ParseTableMetadata(input);
  const std::string written = ToJson(table);
  Require(Succeeds([&] { Require(ToJson(iceberg::ParseTableMetadata(written)) == written); }));
  for (const iceberg::Snapshot& snapshot : table.snapshots) {
    Require(table.Ancestry(snapshot.id).size() <= table.snapshots.size());
    FormatTimestamp(snapshot.time);
    table.SnapshotAsOf(snapshot.time);
  }
  for (const iceberg::PartitionSpec& spec : table.specs) table.PartitionTypes(spec);
}

}  // namespace mwhist::fuzz
