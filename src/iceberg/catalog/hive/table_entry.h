#pragma once

// How an Iceberg table looks in a Hive Metastore. It follows Iceberg's own HiveCatalog.

#include <metastore_types.h>

#include <string>

#include "iceberg/table/catalog.h"

namespace mwhist::iceberg::hive {

// Throws if the entry is not an Iceberg table's.
std::string MetadataPathOf(const metastore::Table& entry);

// The server would take a bare path for one of its own default file system.
inline std::string WithScheme(const std::string& path) {
  return path.starts_with('/') ? "file:" + path : path;
}

metastore::Table NewEntry(const TableName& name);

// Makes the entry point at `next`, and mirror its columns, properties and totals.
void UpdateEntry(metastore::Table& entry, const TableVersion* base, const TableVersion& next);

}  // namespace mwhist::iceberg::hive
