#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/error.h"
#include "base/runtime.h"
#include "iceberg/spec/data_file.h"
#include "iceberg/spec/table_metadata.h"
#include "iceberg/table/catalog.h"
#include "io/storage.h"

namespace mwhist::iceberg {

class ManifestCache;

struct TableDefinition {
  Schema schema;       // With its ids assigned: see WithFreshIds.
  PartitionSpec spec;  // Field ids left at 0 are numbered from 1000.
  SortOrder sort_order;
  Properties properties;
  int format_version = 2;
  std::string location;  // Empty for the catalog's default.
};

// The catalog could not say whether a commit landed. It may yet, so delete none of its files.
class CommitStateUnknown : public Error {
 public:
  explicit CommitStateUnknown(const std::string& message) : Error(ErrorKind::kFailed, message) {}
};

// A table, as of the version last seen. Copies are cheap, keep their own version, and share one
// cache of parsed manifests. Const members are safe to call from several threads.
class Table {
 public:
  // Nothing if the catalog has no such table.
  static std::optional<Table> Load(std::shared_ptr<Catalog> catalog, const TableName& name);
  // Throws if the catalog has no such table.
  static Table Open(const std::shared_ptr<Catalog>& catalog, const TableName& name);
  // Returns the table of that name, whatever its definition, creating it if there is none.
  static Table OpenOrCreate(std::shared_ptr<Catalog> catalog, const TableName& name,
                            const TableDefinition& definition, const Runtime& runtime);

  const TableName& name() const { return name_; }
  // References into the metadata END at the next Refresh or commit. To keep them, copy the Table.
  const TableMetadata& metadata() const { return *version_.metadata; }
  const std::string& metadata_path() const { return version_.metadata_path; }
  const std::shared_ptr<Catalog>& catalog() const { return catalog_; }
  io::Storage& storage() const { return *catalog_->storage(); }
  ManifestCache& manifests() const { return *manifests_; }

  // Moves to the catalog's current version. Returns whether that is another one.
  bool Refresh();

  // An unused path for a Parquet data or delete file.
  std::string NewDataPath(const PartitionSpec& spec, const Partition& partition,
                          const Runtime& runtime, Content content = Content::kData) const;

 private:
  friend class Transaction;

  Table(std::shared_ptr<Catalog> catalog, TableName name, TableVersion version);

  std::shared_ptr<Catalog> catalog_;
  TableName name_;
  TableVersion version_;
  std::shared_ptr<ManifestCache> manifests_;
};

}  // namespace mwhist::iceberg
