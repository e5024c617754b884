#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/runtime.h"
#include "iceberg/actions/verify/findings.h"
#include "iceberg/spec/manifest.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

// Which files each of a table's snapshots needs. Taking it checks the manifests, and that every
// file is there at its size.
class Inventory {
 public:
  // The table and the findings must outlive the inventory.
  Inventory(const Table& table, Findings& findings, const Runtime& runtime);

  // Checks the snapshot's totals, and that it lists each file once. Returns whether its files can
  // be listed for a scan.
  bool CheckSnapshot(const Snapshot& snapshot);

  // For each snapshot, the files with findings so far that it needs.
  std::map<SnapshotId, std::set<std::string_view>> Damage() const;

 private:
  using Totals = std::map<std::string_view, std::int64_t>;  // By their keys in a summary.

  struct Manifest {
    ManifestFile listed;
    bool read = false;
    Totals totals;
    std::vector<const std::string*> live_files;
    const std::string* equality_deletes = nullptr;
  };

  bool CheckPresent(const std::string& path, std::optional<std::int64_t> bytes);
  void ReadList(const Snapshot& snapshot);
  void ReadManifest(Manifest& manifest);

  const Table* table_;
  Findings* findings_;
  std::mutex mutex_;
  std::map<SnapshotId, std::vector<const Manifest*>> lists_;  // Only those that could be read.
  std::map<std::string, Manifest> manifests_;
  std::map<std::string, std::optional<std::int64_t>> file_bytes_;
};

}  // namespace mwhist::iceberg
