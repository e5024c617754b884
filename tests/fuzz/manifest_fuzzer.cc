// A manifest or a manifest list, whole or as its one record after an M or an L. What is read must
// be fit to print and to write again.

#include <algorithm>
#include <array>

#include "fuzzer.h"
#include "iceberg/spec/avro.h"
#include "sample_table.h"

namespace mwhist::fuzz {
namespace {

std::string WithRecord(std::string_view model_file, std::string_view record) {
  const iceberg::avro::Header header = iceberg::avro::FileReader(model_file).header();
  iceberg::avro::FileWriter file(header.at("avro.schema"), {});
  file.NewRecord().Raw(record);
  return std::move(file).Finish();
}

void TryManifest(std::string_view bytes, const SampleTable& table) {
  const auto entries = ParseManifest(bytes, table.manifest, table.metadata);
  if (entries.empty()) return;
  for (const iceberg::ManifestEntry& entry : entries) {
    PartitionPath(table.metadata.schema(), table.metadata.spec(), entry.file->partition);
  }
  iceberg::ManifestFile summary = table.manifest;
  Summarize(entries, table.metadata, summary);
  const std::string again = EncodeManifest(entries, table.manifest, table.metadata, 1 << 30).bytes;
  Require(Succeeds([&] {
    const auto read = ParseManifest(again, summary, table.metadata);
    Require(read.size() == entries.size() && read[0].file->path == entries[0].file->path);
  }));
}

void TryList(std::string_view bytes, const SampleTable& table) {
  auto manifests = iceberg::ParseManifestList(bytes);
  // A commit fills in the counts that an old list lacks before it writes a new one.
  std::erase_if(manifests, [](const iceberg::ManifestFile& manifest) {
    return std::ranges::any_of(
        std::array{manifest.added, manifest.existing, manifest.deleted},
        [](iceberg::FileCount count) { return !count.files || !count.rows; });
  });
  const std::string again = EncodeManifestList(manifests, table.metadata.snapshot(1), 2);
  Require(Succeeds([&] { Require(iceberg::ParseManifestList(again).size() == manifests.size()); }));
}

}  // namespace

void Try(std::string_view input) {
  static const SampleTable table;
  if (input.starts_with('M'))
    return TryManifest(WithRecord(table.manifest_bytes, input.substr(1)), table);
  if (input.starts_with('L')) return TryList(WithRecord(table.list_bytes, input.substr(1)), table);
  if (!Succeeds([&] { TryList(input, table); })) {
    iceberg::DescribeUnlistedManifest(input);
    TryManifest(input, table);
  }
}

}  // namespace mwhist::fuzz
