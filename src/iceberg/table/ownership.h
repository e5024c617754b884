#pragma once

// Iceberg stores whole paths, and maintenance deletes what it does not know in a table's folder. So
// a table must be the only user of that folder, and be reached only through its own catalog.

#include <string>

#include "iceberg/table/table.h"

namespace mwhist::iceberg {

// Whether its files are not where its metadata says. Such a table can only be read.
bool IsMoved(const Table& table);
void RefuseMovedTable(const Table& table);

// Any file in the folder but those that a crashed or racing creation of a table leaves. May be
// empty.
std::string FindOccupant(io::Storage& storage, const std::string& location);

}  // namespace mwhist::iceberg
