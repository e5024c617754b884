#pragma once

// Gives a table another location, with all of its snapshots, branches and tags. Whatever holds a
// path is written anew: the metadata file, manifest lists, manifests and delete files. Data files
// are copied unless they are there already. The names follow from the old paths and the location,
// so a second attempt writes over what a killed one left.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "base/runtime.h"
#include "iceberg/actions/reachable_files.h"
#include "iceberg/table/table.h"

namespace mwhist::iceberg {

class TableRelocation {
 public:
  // Reads all of the table's manifests. `storage` is where the files will be written.
  TableRelocation(Table table, std::string location, io::Storage& storage, const Runtime& runtime);

  const Table& table() const { return table_; }
  const std::string& location() const { return location_; }
  // That of the version which Write returns.
  std::string MetadataPath() const;

  // Any file at the location that is not this relocation's. May be empty.
  std::string FindOccupant() const;

  // Writes the files, and returns the version for a catalog to point at.
  TableVersion Write();
  std::int64_t files_copied() const { return files_copied_; }
  std::int64_t files_rewritten() const;

  // The files at the location that only the old version needs.
  std::vector<std::string> SupersededFiles() const;

 private:
  // By how many bytes the delete files of a manifest have grown.
  struct Growth {
    std::int64_t live = 0;
    std::int64_t added = 0;
    std::int64_t removed = 0;
  };
  struct NewManifest {
    ManifestFile file;
    Growth growth;
  };

  // The new paths of a file that is kept as it is, and of those written anew.
  std::string KeptPath(const std::string& path) const;
  std::string DeletesPath(const std::string& path) const;
  std::string AvroPath(const std::string& path) const;
  std::string ListPath(const Snapshot& snapshot) const;
  std::string NameFor(std::string_view old_path) const;

  void Replace(const std::string& path, std::string_view bytes) const;
  void CopyKeptFiles();
  DataFile RewriteDeletes(const DataFile& old) const;
  DataFilePtr Relocated(const DataFile& old) const;
  NewManifest RewriteManifest(const ManifestFile& old) const;
  void RewriteList(Snapshot& snapshot) const;

  Table table_;
  std::string old_location_;  // Normalized.
  std::string location_;
  io::Storage& storage_;
  const Runtime& runtime_;

  // Each by its old path.
  ManifestSet manifests_;
  std::map<std::string, std::optional<std::int64_t>> kept_bytes_;
  std::map<std::string, DataFile> deletes_;
  std::map<std::string, DataFile> new_deletes_;
  std::map<std::string, NewManifest> new_manifests_;
  std::int64_t files_copied_ = 0;
};

}  // namespace mwhist::iceberg
